#include <algorithm>
#include <array>
#include <span>
#include <string_view>

#include "tests/faults/layer/state.hpp"

namespace cnocl::fault_layer {
namespace {

/// Their addresses are the handles of the played platforms, which the driver never sees.
std::array<char, 16> platform_handles;

struct Pocl {
    cl_platform_id platform = nullptr;
    std::vector<cl_device_id> devices;
};

Pocl find_pocl() {
    const cl_icd_dispatch& driver = *state().driver;
    std::array<cl_platform_id, 16> platforms{};
    cl_uint count = 0;
    driver.clGetPlatformIDs(platforms.size(), platforms.data(), &count);
    for (cl_platform_id platform : std::span{platforms}.first(count)) {
        std::array<char, 256> name{};
        driver.clGetPlatformInfo(platform, CL_PLATFORM_NAME, name.size(), name.data(), nullptr);
        if (std::string_view{name.data()} != "Portable Computing Language") continue;
        std::array<cl_device_id, 16> devices{};
        driver.clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, devices.size(), devices.data(), &count);
        return {platform, {devices.begin(), devices.begin() + count}};
    }
    return {};
}

const Pocl& pocl() {
    static const auto* const found = new Pocl{find_pocl()};
    return *found;
}

Script script() {
    const std::scoped_lock lock{state().mutex};
    return state().script;
}

cl_platform_id handle_of(std::size_t platform) {
    return reinterpret_cast<cl_platform_id>(&platform_handles.at(platform));
}

template <typename Handle>
cl_int list(const std::vector<Handle>& all, cl_uint capacity, Handle* handles, cl_uint* count) {
    if (handles != nullptr) std::copy_n(all.begin(), std::min<std::size_t>(capacity, all.size()), handles);
    if (count != nullptr) *count = static_cast<cl_uint>(all.size());
    return CL_SUCCESS;
}

cl_int get_platform_ids(cl_uint capacity, cl_platform_id* platforms, cl_uint* count) {
    std::vector<cl_platform_id> played(script().platforms.size());
    if (played.empty()) return state().driver->clGetPlatformIDs(capacity, platforms, count);
    for (std::size_t i = 0; i < played.size(); ++i) played[i] = handle_of(i);
    return list(played, capacity, platforms, count);
}

cl_int get_platform_info(cl_platform_id platform, cl_uint query, size_t capacity, void* value, size_t* size) {
    const std::vector<Answers> played = script().platforms;
    for (std::size_t i = 0; i < played.size(); ++i) {
        if (platform != handle_of(i)) continue;
        if (played[i].contains(query)) return answer(played[i].at(query), capacity, value, size);
        platform = pocl().platform;
    }
    return state().driver->clGetPlatformInfo(platform, query, capacity, value, size);
}

cl_int get_device_ids(cl_platform_id platform, cl_device_type type, cl_uint capacity, cl_device_id* devices,
                      cl_uint* count) {
    const std::vector<PlayedDevice> played = script().devices;
    std::vector<cl_device_id> own;
    for (std::size_t i = 0; i < std::min(played.size(), pocl().devices.size()); ++i) {
        if (handle_of(played[i].platform) == platform) own.push_back(pocl().devices[i]);
    }
    if (const auto fault = strike({"clGetDeviceIDs", own.empty() ? -1 : position_of(own.front())})) return fault->code;
    if (played.empty()) return state().driver->clGetDeviceIDs(platform, type, capacity, devices, count);
    return own.empty() ? CL_DEVICE_NOT_FOUND : list(own, capacity, devices, count);
}

/// AMD's answer: the KiB that are free now, in all and in the largest block.
std::string free_memory_answer(std::uint64_t bytes) {
    const std::scoped_lock lock{state().mutex};
    for (const auto& [handle, object] : state().objects) bytes -= std::min(bytes, object.bytes);
    return bytes_of(std::array<std::size_t, 2>{bytes / 1024, bytes / 1024});
}

cl_int get_device_info(cl_device_id device, cl_uint query, size_t capacity, void* value, size_t* size) {
    // The bindings ask for the platform whenever they wrap a device, so that one always works.
    if (query != CL_DEVICE_PLATFORM) {
        if (const auto fault = strike({"clGetDeviceInfo", position_of(device)})) return fault->code;
    }
    const std::vector<PlayedDevice> played = script().devices;
    const auto position = static_cast<std::size_t>(position_of(device));
    if (position < played.size() && played[position].answers.contains(query)) {
        return answer(played[position].answers.at(query), capacity, value, size);
    }
    if (position < played.size() && played[position].free_mem != 0 && query == 0x4039) {
        return answer(free_memory_answer(played[position].free_mem), capacity, value, size);
    }
    return state().driver->clGetDeviceInfo(device, query, capacity, value, size);
}

}  // namespace

int position_of(cl_device_id device) {
    const auto found = std::ranges::find(pocl().devices, device);
    return found == pocl().devices.end() ? -1 : static_cast<int>(found - pocl().devices.begin());
}

void play_devices(cl_icd_dispatch& table) {
    table.clGetPlatformIDs = get_platform_ids;
    table.clGetPlatformInfo = get_platform_info;
    table.clGetDeviceIDs = get_device_ids;
    table.clGetDeviceInfo = get_device_info;
}

}  // namespace cnocl::fault_layer
