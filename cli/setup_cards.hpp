#pragma once

#include <optional>
#include <string>
#include <vector>

#include "backend/config/config.hpp"
#include "backend/config/xmrig/card_choice.hpp"
#include "cli/setup_options.hpp"

namespace cnocl::cli {

/// This rig as `cnocl setup` finds it.
struct SetupRig : XmrigRig {
    Config config;                             ///< cnocl's own.
    std::vector<opencl::Description> offered;  ///< The devices that the library offers to XMRig.
    bool is_whole = true;                      ///< No card of earlier runs is missing.
};

/// Asks the drivers, which may take long. With `force`, missing cards are forgotten. Throws Error if no card can mine.
[[nodiscard]] SetupRig find_rig(bool force);

/// The lists for the cards that the owner wants, by the file and by --device. The choice goes into the record.
[[nodiscard]] XmrigLists choose_lists(RecordedEdit& config, const SetupRig& rig, const SetupOptions& options);

/// For each card that will not mine these algorithms, or some of them, a sentence with the cause and the cure.
[[nodiscard]] std::vector<std::string> resting_cards(const UndoRecord& record, const SetupRig& rig,
                                                     std::span<const Algorithm> wanted, const SetupOptions& options);

/// The command that turns on the cards that were left out.
[[nodiscard]] std::string command_for_all_cards(const SetupOptions& options);

}  // namespace cnocl::cli
