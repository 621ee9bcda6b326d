// An OpenCL layer under which the device poses as a GPU, and mishandles cn1 at some work-group sizes.

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cstdlib>
#include <string_view>

namespace {

enum Group : std::size_t { skipped = 4, corrupted = 8, crashing = 16, hanging = 32 };

const cl_icd_dispatch* driver = nullptr;
cl_icd_dispatch layer{};
std::atomic<std::size_t> cn1_group = 0;

cl_int describe(cl_device_id device, cl_device_info what, std::size_t size, void* value, std::size_t* written) {
    const cl_int status = driver->clGetDeviceInfo(device, what, size, value, written);
    // It also spoils the variable that brought it in, as CUDA's loader does with its list of drivers.
    if (char* const layers = std::getenv("OPENCL_LAYERS")) *layers = '\0';  // NOLINT(concurrency-mt-unsafe)
    if (what == CL_DEVICE_TYPE && value != nullptr) *static_cast<cl_device_type*>(value) = CL_DEVICE_TYPE_GPU;
    return status;
}

cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const std::size_t* offset,
              const std::size_t* global, const std::size_t* local, cl_uint waits, const cl_event* list,
              cl_event* event) {
    std::array<char, 64> name{};
    driver->clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, name.size(), name.data(), nullptr);
    if (std::string_view{name.data()} == "cn1_mix") {
        cn1_group = *local;
        if (*local == skipped) return driver->clEnqueueMarkerWithWaitList(queue, waits, list, event);
        if (*local == crashing) std::abort();
        while (*local == hanging) pause();
    }
    return driver->clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local, waits, list, event);
}

cl_int read_back(cl_command_queue queue, cl_mem buffer, cl_bool /*blocking*/, std::size_t offset, std::size_t size,
                 void* data, cl_uint waits, const cl_event* list, cl_event* event) {
    const cl_int status = driver->clEnqueueReadBuffer(queue, buffer, CL_TRUE, offset, size, data, waits, list, event);
    if (cn1_group == corrupted) *static_cast<unsigned char*>(data) ^= 1U;
    return status;
}

}  // namespace

extern "C" cl_int clGetLayerInfo(cl_layer_info param_name, std::size_t /*size*/, void* param_value,
                                 std::size_t* param_value_size_ret) {
    if (param_name != CL_LAYER_API_VERSION) return CL_INVALID_VALUE;
    if (param_value != nullptr) *static_cast<cl_layer_api_version*>(param_value) = CL_LAYER_API_VERSION_100;
    if (param_value_size_ret != nullptr) *param_value_size_ret = sizeof(cl_layer_api_version);
    return CL_SUCCESS;
}

extern "C" cl_int clInitLayer(cl_uint /*entries*/, const cl_icd_dispatch* target_dispatch, cl_uint* num_entries_ret,
                              const cl_icd_dispatch** layer_dispatch_ret) {
    driver = target_dispatch;
    layer.clGetDeviceInfo = describe;
    layer.clEnqueueNDRangeKernel = launch;
    layer.clEnqueueReadBuffer = read_back;
    *num_entries_ret = sizeof layer / sizeof(void*);
    *layer_dispatch_ret = &layer;
    return CL_SUCCESS;
}
