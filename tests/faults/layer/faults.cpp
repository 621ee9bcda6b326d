#include <algorithm>
#include <atomic>
#include <cstring>

#include "tests/faults/layer/state.hpp"

namespace cnocl::fault_layer {
namespace {

using Table = cl_icd_dispatch;

const Table& driver() {
    return *state().driver;
}

Object known(const void* handle) {
    const std::scoped_lock lock{state().mutex};
    const auto found = state().objects.find(handle);
    return found == state().objects.end() ? Object{} : found->second;
}

template <typename Change>
void update(const void* handle, Change change) {
    const std::scoped_lock lock{state().mutex};
    if (const auto found = state().objects.find(handle); found != state().objects.end()) change(found->second);
}

template <typename Handle>
Handle born(Handle handle, Object object) {
    const std::scoped_lock lock{state().mutex};
    if (handle != nullptr) state().objects[handle] = std::move(object);
    return handle;
}

template <auto Entry, typename Handle>
cl_int retain(Handle handle) {
    update(handle, [](Object& object) { ++object.references; });
    return (driver().*Entry)(handle);
}

template <auto Entry, typename Handle>
cl_int release(Handle handle) {
    update(handle, [&](Object& object) {
        if (--object.references == 0) state().objects.erase(handle);
    });
    return (driver().*Entry)(handle);
}

std::optional<Fault> strike_on(const char* call, const void* handle) {
    const Object object = known(handle);
    return strike({call, object.device, object.kernel});
}

std::nullptr_t refuse(cl_int code, cl_int* error) {
    if (error != nullptr) *error = code;
    return nullptr;
}

cl_context create_context(const cl_context_properties* properties, cl_uint count, const cl_device_id* devices,
                          void (*notify)(const char*, const void*, size_t, void*), void* user, cl_int* error) {
    const int device = position_of(devices[0]);
    if (const auto fault = strike({"clCreateContext", device})) return refuse(fault->code, error);
    return born(driver().clCreateContext(properties, count, devices, notify, user, error), {"contexts", 1, device});
}

cl_command_queue create_queue(cl_context context, cl_device_id device, cl_bitfield properties, cl_int* error) {
    if (const auto fault = strike_on("clCreateCommandQueue", context)) return refuse(fault->code, error);
    return born(
        driver().clCreateCommandQueue(context, device, properties, error),
        {.kind = "queues", .device = position_of(device), .profiled = (properties & CL_QUEUE_PROFILING_ENABLE) != 0});
}

cl_mem create_buffer(cl_context context, cl_mem_flags flags, size_t bytes, void* host, cl_int* error) {
    if (const auto fault = strike({.call = "clCreateBuffer", .device = known(context).device, .new_bytes = bytes})) {
        return refuse(fault->code, error);
    }
    return born(driver().clCreateBuffer(context, flags, bytes, host, error), {.kind = "buffers", .bytes = bytes});
}

/// A binary would bypass a replacement, or carry it into the cache.
bool binaries_work() {
    const std::scoped_lock lock{state().mutex};
    return std::ranges::count(state().script.faults, "clCreateProgramWithSource", &Fault::call) == 0;
}

cl_program from_source(cl_context context, cl_uint count, const char** texts, const size_t* lengths, cl_int* error) {
    Site site{"clCreateProgramWithSource", known(context).device};
    for (cl_uint i = 0; i < count; ++i) {
        site.source.append(texts[i], lengths != nullptr && lengths[i] > 0 ? lengths[i] : std::strlen(texts[i]));
    }
    if (const auto fault = strike(site)) {
        if (fault->effect == "fail") return refuse(fault->code, error);
        const std::size_t at = site.source.find(fault->text);
        const std::size_t end = fault->effect == "cut" ? site.source.find('\n', at) + 1 : at + fault->text.size();
        if (at != std::string::npos) site.source.replace(at, end - at, fault->with);
    }
    const char* text = site.source.c_str();
    return born(driver().clCreateProgramWithSource(context, 1, &text, nullptr, error), {"programs", 1, site.device});
}

cl_program from_binary(cl_context context, cl_uint count, const cl_device_id* devices, const size_t* lengths,
                       const unsigned char** binaries, cl_int* statuses, cl_int* error) {
    if (strike_on("clCreateProgramWithBinary", context) || !binaries_work()) return refuse(CL_INVALID_BINARY, error);
    return born(driver().clCreateProgramWithBinary(context, count, devices, lengths, binaries, statuses, error),
                {"programs", 1, known(context).device});
}

cl_int get_program_info(cl_program program, cl_uint query, size_t capacity, void* value, size_t* size) {
    if (query == CL_PROGRAM_BINARY_SIZES && !binaries_work()) return CL_INVALID_PROGRAM_EXECUTABLE;
    return driver().clGetProgramInfo(program, query, capacity, value, size);
}

cl_int build_program(cl_program program, cl_uint count, const cl_device_id* devices, const char* options,
                     void (*notify)(cl_program, void*), void* user) {
    if (const auto fault = strike({.call = "clBuildProgram", .device = known(program).device, .source = options})) {
        return fault->code;
    }
    update(program, [](Object& own) { own.builder = std::this_thread::get_id(); });
    return driver().clBuildProgram(program, count, devices, options, notify, user);
}

cl_kernel create_kernel(cl_program program, const char* name, cl_int* error) {
    update(program, [](const Object& own) {
        if (own.builder != std::this_thread::get_id()) ++state().counts["kernels created elsewhere"];
    });
    return born(driver().clCreateKernel(program, name, error), {.kind = "kernels", .kernel = name});
}

cl_int set_argument(cl_kernel kernel, cl_uint index, size_t size, const void* value) {
    if (size == sizeof(cl_uint)) update(kernel, [&](Object& own) { std::memcpy(&own.arguments[index], value, size); });
    return driver().clSetKernelArg(kernel, index, size, value);
}

void block_queue(cl_command_queue queue) {
    cl_context context = nullptr;
    driver().clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof(cl_context), &context, nullptr);
    cl_event gate = driver().clCreateUserEvent(context, nullptr);
    driver().clEnqueueBarrierWithWaitList(queue, 1, &gate, nullptr);
    const std::scoped_lock lock{state().mutex};
    state().gates.push_back(gate);
}

double played_step_ms() {
    const std::scoped_lock lock{state().mutex};
    return state().script.timing.step_ms;
}

/// The difference of the kernel's last two 32-bit arguments.
cl_uint steps_of(const Object& kernel) {
    const auto last = kernel.arguments.rbegin();
    return kernel.arguments.size() < 2 ? 1 : last->second - std::next(last)->second;
}

cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t* offset, const size_t* global,
              const size_t* local, cl_uint waits, const cl_event* wait_list, cl_event* event) {
    const Object launched = known(kernel);
    update(queue, [&](Object& own) { own.kernel = launched.kernel; });
    const Fault fault = strike_on("clEnqueueNDRangeKernel", queue).value_or(Fault{});
    if (fault.effect == "fail") return fault.code;
    if (fault.effect == "hang") block_queue(queue);
    const cl_int code = fault.effect == "skip"
                            ? driver().clEnqueueMarkerWithWaitList(queue, waits, wait_list, event)
                            : driver().clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local, waits,
                                                              wait_list, event);
    if (code != CL_SUCCESS || event == nullptr) return code;
    Object command{
        .kind = "events", .device = known(queue).device, .kernel = launched.kernel, .profiled = known(queue).profiled};
    const double step_ms = fault.effect == "slow" ? fault.step_ms : played_step_ms();
    if (step_ms > 0) command.said_ns = static_cast<cl_ulong>(1e6 * step_ms * steps_of(launched));
    timeline_launch(queue, born(*event, command), steps_of(launched));
    const std::scoped_lock lock{state().mutex};
    long& longest = state().counts["longest launch steps"];
    longest = std::max<long>(longest, steps_of(launched));
    return code;
}

cl_int read_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset, size_t size, void* host,
                   cl_uint waits, const cl_event* wait_list, cl_event* event) {
    const std::optional<Fault> fault = strike_on("clEnqueueReadBuffer", queue);
    if (fault && fault->effect == "fail") return fault->code;
    const cl_int code = driver().clEnqueueReadBuffer(queue, buffer, fault ? CL_TRUE : blocking, offset, size, host,
                                                     waits, wait_list, event);
    static std::atomic<std::size_t> records;
    for (std::size_t at = fault ? fault->first_byte : size; at < size; at += fault->record_bytes) {
        if (++records % fault->one_in == 0) static_cast<unsigned char*>(host)[at] ^= 1U;
    }
    return code;
}

cl_int write_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset, size_t size,
                    const void* host, cl_uint waits, const cl_event* wait_list, cl_event* event) {
    if (const auto fault = strike_on("clEnqueueWriteBuffer", queue)) return fault->code;
    return driver().clEnqueueWriteBuffer(queue, buffer, blocking, offset, size, host, waits, wait_list, event);
}

cl_int flush(cl_command_queue queue) {
    const auto fault = strike_on("clFlush", queue);
    if (fault) return fault->code;
    timeline_flush(queue);
    return driver().clFlush(queue);
}

cl_int get_event_info(cl_event event, cl_uint query, size_t capacity, void* value, size_t* size) {
    if (query == CL_EVENT_COMMAND_EXECUTION_STATUS) {
        if (const auto fault = strike_on("clGetEventInfo", event))
            return answer(bytes_of(fault->code), capacity, value, size);
        if (!timeline_has_ended(event, known(event).profiled))
            return answer(bytes_of<cl_int>(CL_RUNNING), capacity, value, size);
    }
    return driver().clGetEventInfo(event, query, capacity, value, size);
}

cl_int get_event_time(cl_event event, cl_uint query, size_t capacity, void* value, size_t* size) {
    if (const auto said = known(event).said_ns) {
        return answer(bytes_of<cl_ulong>(query == CL_PROFILING_COMMAND_END ? *said : 0), capacity, value, size);
    }
    return driver().clGetEventProfilingInfo(event, query, capacity, value, size);
}

}  // namespace

void inject_faults(Table& table) {
    table.clCreateContext = create_context;
    table.clCreateCommandQueue = create_queue;
    table.clCreateBuffer = create_buffer;
    table.clCreateProgramWithSource = from_source;
    table.clCreateProgramWithBinary = from_binary;
    table.clGetProgramInfo = get_program_info;
    table.clBuildProgram = build_program;
    table.clCreateKernel = create_kernel;
    table.clSetKernelArg = set_argument;
    table.clEnqueueNDRangeKernel = launch;
    table.clEnqueueReadBuffer = read_buffer;
    table.clEnqueueWriteBuffer = write_buffer;
    table.clFlush = flush;
    table.clGetEventInfo = get_event_info;
    table.clGetEventProfilingInfo = get_event_time;
#define COUNT_REFERENCES(Kind)                             \
    table.clRetain##Kind = retain<&Table::clRetain##Kind>; \
    table.clRelease##Kind = release<&Table::clRelease##Kind>
    COUNT_REFERENCES(Context);
    COUNT_REFERENCES(CommandQueue);
    COUNT_REFERENCES(MemObject);
    COUNT_REFERENCES(Program);
    COUNT_REFERENCES(Kernel);
    COUNT_REFERENCES(Event);
#undef COUNT_REFERENCES
}

}  // namespace cnocl::fault_layer
