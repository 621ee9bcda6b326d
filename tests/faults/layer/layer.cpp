#include "tests/faults/layer/layer.hpp"

#include <algorithm>
#include <cstdlib>
#include <string_view>
#include <utility>

#include "tests/faults/layer/state.hpp"

namespace cnocl::fault_layer {
namespace {

bool applies(const Fault& fault, const Site& site) {
    if (fault.call != site.call || (fault.device >= 0 && fault.device != site.device)) return false;
    if (!fault.kernel.empty() && fault.kernel != site.kernel) return false;
    if (fault.above_bytes == 0) return site.source.find(fault.source) != std::string::npos;
    std::uint64_t bytes = site.new_bytes;
    for (const auto& [handle, object] : state().objects) bytes += object.bytes;
    return bytes > fault.above_bytes;
}

}  // namespace

State::State() {
    if (const char* const text = std::getenv("CNOCL_FAULTS")) script = read_script(text);
}

State& state() {
    static auto* const only = new State;
    return *only;
}

std::optional<Fault> strike(const Site& site) {
    State& now = state();
    std::unique_lock lock{now.mutex};
    ++now.counts[site.call];
    for (Fault& fault : now.script.faults) {
        if (!applies(fault, site) || fault.after-- > 0 || fault.times-- <= 0) continue;
        ++now.counts["strikes"];
        if (fault.effect == "abort") std::abort();
        if (fault.effect != "hang" || fault.call == "clEnqueueNDRangeKernel") return fault;
        now.new_script.wait(lock, [&, script = now.scripts] { return now.scripts != script; });
        break;
    }
    return std::nullopt;
}

cl_int answer(const std::string& bytes, std::size_t capacity, void* value, std::size_t* size) {
    if (value != nullptr && capacity < bytes.size()) return CL_INVALID_VALUE;
    if (value != nullptr) bytes.copy(static_cast<char*>(value), bytes.size());
    if (size != nullptr) *size = bytes.size();
    return CL_SUCCESS;
}

}  // namespace cnocl::fault_layer

using namespace cnocl::fault_layer;

void fault_layer_play(const char* script) {
    State& now = state();
    std::unique_lock lock{now.mutex};
    now.script = read_script(script);
    now.counts.clear();
    timeline_clear();
    ++now.scripts;
    now.new_script.notify_all();
    const std::vector<cl_event> gates = std::exchange(now.gates, {});
    lock.unlock();
    for (cl_event gate : gates) {
        now.driver->clSetUserEventStatus(gate, CL_COMPLETE);
        now.driver->clReleaseEvent(gate);
    }
}

long fault_layer_count(const char* what) {
    State& now = state();
    const std::scoped_lock lock{now.mutex};
    if (std::string_view{what} == "busy us") return timeline_busy_us();
    return now.counts[what] +
           std::ranges::count_if(now.objects, [&](const auto& entry) { return entry.second.kind == what; });
}

__attribute__((visibility("default"))) cl_int clGetLayerInfo(cl_layer_info param_name, size_t param_value_size,
                                                             void* param_value, size_t* param_value_size_ret) {
    if (param_name != CL_LAYER_API_VERSION) return CL_INVALID_VALUE;
    return answer(bytes_of<cl_layer_api_version>(CL_LAYER_API_VERSION_100), param_value_size, param_value,
                  param_value_size_ret);
}

__attribute__((visibility("default"))) cl_int clInitLayer(cl_uint num_entries, const cl_icd_dispatch* target_dispatch,
                                                          cl_uint* num_entries_ret,
                                                          const cl_icd_dispatch** layer_dispatch_ret) {
    static cl_icd_dispatch table{};  // Null entries pass through.
    state().driver = target_dispatch;
    play_devices(table);
    inject_faults(table);
    *layer_dispatch_ret = &table;
    *num_entries_ret = std::min<cl_uint>(num_entries, sizeof table / sizeof(void*));
    return CL_SUCCESS;
}
