#pragma once

#include <span>
#include <string>
#include <vector>

#include "backend/config/config.hpp"

namespace cnocl {

struct Findings {
    std::vector<std::string> errors;
    std::vector<std::string> warnings;
    std::vector<opencl::Description> mining;  ///< The devices that will mine.
    std::vector<std::string> resting;         ///< For each GPU that will not, why, and how to turn it on.
};

/// What mining these algorithms on these devices would report of the config. Entries that cover several algorithms and
/// fit most of them get a warning for the rest, and so do devices that are absent: the file may be another rig's.
/// A config with which none of the devices mines is an error, unless it names only devices that are absent.
[[nodiscard]] Findings check_config(const Config& config, const std::vector<opencl::Description>& devices,
                                    std::span<const Algorithm> wanted);

}  // namespace cnocl
