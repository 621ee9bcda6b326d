#pragma once

#include <optional>

#include "backend/plan/device_selection.hpp"

namespace cnocl::cli {

struct VerifyOptions {
    DeviceChoice choice;
    std::optional<unsigned> cpu_threads;
    bool json = false;  ///< The answers are JSON in any case.
};

/// `cnocl verify`: answers each share on standard input, until that ends.
void run_verify(const VerifyOptions& options);

}  // namespace cnocl::cli
