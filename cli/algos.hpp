#pragma once

namespace cnocl::cli {

/// `cnocl algos`: lists the algorithms, with their other names and their coins.
void run_algos(bool json);

}  // namespace cnocl::cli
