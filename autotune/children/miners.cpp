#include "autotune/children/miners.hpp"

#include "backend/mining/status_file.hpp"
#include "support/log.hpp"

namespace cnocl::autotune {

bool warn_of_miners(const opencl::Description& device) {
    bool is_held = false;
    for (const CardStatus& status : read_statuses()) {
        const bool same = device.pci.empty() ? status.index == device.index : status.pci == device.pci;
        if (!same || !status.is_held()) continue;
        log::warning("{} is in use by a miner (process {}), which spoils the measurements; stop it first",
                     label(device), status.pid);
        is_held = true;
    }
    return is_held;
}

}  // namespace cnocl::autotune
