#pragma once

#include <string>
#include <vector>

#include "opencl/runtime/description.hpp"
#include "support/clock.hpp"

namespace cnocl::xmrig {

/// Looks for the machine's devices until they are there, without starting a driver in this process. It knows which were
/// there when a miner last started or `cnocl setup` last ran. For use by one thread.
class DeviceSearch {
public:
    struct Result {
        std::vector<opencl::Description> found;
        std::vector<opencl::Description> gone;  ///< Those from last time that none has taken the place of.
        std::string problem;                    ///< Why the search goes on; empty once it is over.
    };

    /// Looks again if that is due, and returns whether the result has changed. Each new problem is logged.
    bool refresh();

    [[nodiscard]] const Result& result() const { return result_; }

private:
    Result result_{.problem = "not searched yet"};
    Clock::time_point due_at_;
};

}  // namespace cnocl::xmrig
