#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "backend/config/xmrig/pools.hpp"

namespace cnocl::cli {

struct SetupOptions {
    bool json = false;
    bool dry_run = false;
    bool undo = false;
    bool force = false;
    std::filesystem::path config;
    std::optional<std::filesystem::path> miner;
    std::optional<std::filesystem::path> library;
    std::optional<NewPool> pool;
    std::vector<std::string> devices;
};

}  // namespace cnocl::cli
