#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "backend/config/json_editor.hpp"
#include "opencl/runtime/description.hpp"

/// What `cnocl setup` finds out about the miner's program and its libraries. It never starts the miner, which might
/// connect to a pool.
namespace cnocl::cli {

struct MinerBuild {
    bool loads_plugins = false;
    bool knows_cn_gpu = false;
};

/// Throws Error (bad_input) if the file is no program.
[[nodiscard]] MinerBuild inspect_miner(const std::filesystem::path& miner);

/// The given miner, else the one beside the config, else a name to look for on the PATH.
[[nodiscard]] std::filesystem::path find_miner(const std::optional<std::filesystem::path>& given,
                                               const std::filesystem::path& config);

/// Whether the plugin that this config names is cnocl's library, perhaps under xmrig-cuda's name.
[[nodiscard]] bool loads_cnocl(const JsonEditor& config, const std::filesystem::path& miner);

/// Whether XMRig can read the sensors of all these cards, which it does only through NVIDIA's NVML.
[[nodiscard]] bool reads_sensors(const JsonEditor& config, const std::vector<opencl::Description>& cards);

}  // namespace cnocl::cli
