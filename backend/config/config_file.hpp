#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "backend/config/config.hpp"
#include "backend/config/document.hpp"

namespace cnocl {

inline constexpr std::uint64_t config_version = 1;
inline constexpr std::size_t most_config_threads = 4096;

/// Throws Error (bad_input) with a line for each fault, naming the file, the line, the key and what is allowed.
[[nodiscard]] Config parse_config(const Document& document);

/// config.json in the user's config folder.
[[nodiscard]] std::filesystem::path default_config_file();

/// The chosen file, else the one that CNOCL_CONFIG names, else the default one.
[[nodiscard]] std::filesystem::path config_path(const std::optional<std::filesystem::path>& chosen);

/// Reads that file. Only the default one may be missing.
[[nodiscard]] Config load_config(const std::optional<std::filesystem::path>& chosen);

/// The config as a file, in plain JSON with one entry on each line.
[[nodiscard]] std::string config_text(const Config& config);

/// The JSON Schema of a config, for editors.
[[nodiscard]] std::string config_schema();

}  // namespace cnocl
