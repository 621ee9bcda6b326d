#include "backend/xmrig/device_search.hpp"

#include <algorithm>

#include "backend/config/descriptions.hpp"
#include "support/log.hpp"

namespace cnocl::xmrig {
namespace {

constexpr std::chrono::seconds search_period{5};

std::ptrdiff_t count_gpus(const std::vector<opencl::Description>& devices) {
    return std::ranges::count(devices, "GPU", &opencl::Description::device_type);
}

}  // namespace

DeviceSearch::DeviceSearch() : remembered_{remembered_devices()} {}

bool DeviceSearch::refresh() {
    if (result_.problem.empty() || Clock::now() < due_at_) return false;
    Result next;
    try {
        next.found = describe_devices_in_child();
        // Mining on a CPU device meanwhile would start the loader, which never looks for a driver again.
        if (count_gpus(next.found) == 0 && count_gpus(remembered_) > 0) {
            throw Error{Status::no_device,
                        "no GPU is found, though there was one before; if it is gone for good, run cnocl setup"};
        }
    } catch (const Error& error) {
        next = {.gone = remembered_, .problem = error.what()};
    }
    due_at_ = Clock::now() + search_period;
    if (next.problem == result_.problem) return false;

    if (!next.problem.empty()) {
        log::error("{}; trying again every {} s", next.problem, search_period.count());
    } else if (count_gpus(next.found) >= count_gpus(remembered_)) {
        remember_devices(next.found);
    } else {
        std::ranges::copy_if(remembered_, std::back_inserter(next.gone), [&](const opencl::Description& old) {
            return old.device_type == "GPU" &&
                   std::ranges::none_of(next.found, [&](const auto& device) { return is_same_card(device, old); });
        });
    }
    result_ = next;
    return true;
}

}  // namespace cnocl::xmrig
