#pragma once

#include <filesystem>
#include <optional>

namespace cnocl::cli {

struct SetupOptions {
    bool json = false;
    bool dry_run = false;
    bool undo = false;
    bool force = false;
    std::filesystem::path config;
    std::optional<std::filesystem::path> miner;
    std::optional<std::filesystem::path> library;
};

/// `cnocl setup`: brings an XMRig config up to date for cnocl and the cards that are there, or takes that back.
void run_setup(const SetupOptions& options);

}  // namespace cnocl::cli
