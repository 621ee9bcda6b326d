#pragma once

#include <filesystem>
#include <optional>

namespace cnocl::cli {

struct SetupOptions {
    bool json = false;
    std::filesystem::path config;
    std::optional<std::filesystem::path> miner;
    std::optional<std::filesystem::path> library;
};

/// `cnocl setup`: makes an XMRig config load cnocl.
void run_setup(const SetupOptions& options);

}  // namespace cnocl::cli
