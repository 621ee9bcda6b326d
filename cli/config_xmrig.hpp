#pragma once

#include <filesystem>
#include <optional>

#include "backend/config/xmrig/lists.hpp"
#include "backend/plan/device_selection.hpp"
#include "cli/output.hpp"

namespace cnocl::cli {

struct ConfigXmrigOptions {
    bool json = false;
    DeviceChoice choice;
    std::optional<std::filesystem::path> library;
    OutputFile output;
};

/// The absolute path of the given library, or else of the one that was installed with this command. Throws Error.
[[nodiscard]] std::filesystem::path find_library(const std::optional<std::filesystem::path>& given);

/// The chosen cards, planned as if no other program held their memory, since XMRig's config keeps the lists.
[[nodiscard]] std::vector<Card> cards_for_lists(const DeviceChoice& choice);

/// XMRig's threads for these cards. Throws Error (bad_input) if none of them mines any algorithm.
[[nodiscard]] XmrigLists xmrig_lists(const std::vector<Card>& cards);

/// `cnocl config xmrig`: prints the section that makes XMRig load cnocl.
void run_config_xmrig(const ConfigXmrigOptions& options);

}  // namespace cnocl::cli
