#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "cli/output.hpp"

namespace cnocl::cli {

struct ConfigOptions {
    bool json = false;
    std::optional<std::filesystem::path> file;
    std::vector<std::string> imports;
    std::optional<std::string> algo;
    std::optional<std::filesystem::path> describe;
    OutputFile output;
};

/// `cnocl config check`: says what is wrong with a config.
void run_config_check(const ConfigOptions& options);

/// `cnocl config import`: prints other miners' configs as one for cnocl.
void run_config_import(const ConfigOptions& options);

/// `cnocl config schema`.
void run_config_schema(const ConfigOptions& options);

}  // namespace cnocl::cli
