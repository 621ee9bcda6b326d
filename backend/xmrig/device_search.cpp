#include "backend/xmrig/device_search.hpp"

#include "backend/config/descriptions.hpp"
#include "support/log.hpp"

namespace cnocl::xmrig {
namespace {

constexpr std::chrono::seconds search_period{5};

}  // namespace

bool DeviceSearch::refresh() {
    if (result_.problem.empty() || Clock::now() < due_at_) return false;
    Result next;
    try {
        next.found = describe_devices_in_child();
        // This throws if only a CPU device is left. Mining on that would start the loader, which never looks for a
        // driver again.
        next.gone = missing_gpus(next.found);
    } catch (const Error& error) {
        next = {.gone = remembered_devices(), .problem = error.what()};
    }
    due_at_ = Clock::now() + search_period;
    if (next.problem == result_.problem) return false;

    if (!next.problem.empty()) {
        log::error("{}; trying again every {} s", next.problem, search_period.count());
    } else if (next.gone.empty()) {
        remember_devices(next.found);
    }
    result_ = next;
    return true;
}

}  // namespace cnocl::xmrig
