#pragma once

#include <string>
#include <vector>

namespace cnocl::cli {

struct TunedOptions {
    bool json = false;
    std::vector<std::string> algos;    ///< Without any, all.
    std::vector<std::string> devices;  ///< Cards of this machine, or the chips of results.
    bool all = false;
};

/// `cnocl tuned list` and `cnocl tuned forget`.
void run_tuned_list(const TunedOptions& options);
void run_tuned_forget(const TunedOptions& options);

}  // namespace cnocl::cli
