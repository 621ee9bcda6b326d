#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "autotune/search/search.hpp"

namespace cnocl::autotune {

/// What became of a winner.
enum class Saving {
    saved,
    not_wanted,
    unproved,       ///< The search is not finished, and has proved no gain.
    faster_exists,  ///< The saved result is faster, and this run did not measure it.
};

/// A run that has ended. Its decision has a winner.
struct Summary {
    Space space;
    std::vector<opencl::Description> cards;  ///< The one that was measured, and those like it.
    Objective objective = Objective::speed;
    std::vector<Trial> trials;
    std::size_t resumed = 0;  ///< How many of them came from an interrupted run.
    Decision decision;
    std::filesystem::path journal;
    Saving saving = Saving::saved;
    Outcome outcome = Outcome::finished;
    bool had_miner = false;  ///< One was running on the card.
    std::string config_file;
    std::vector<std::string> lines_to_delete;  ///< From that file, which keeps the winner from being used.

    /// Whether the card counts as tuned.
    [[nodiscard]] bool is_finished() const { return outcome == Outcome::finished && !had_miner; }
};

/// "cn/2 on device 0 (NVIDIA H100 80GB HBM3)".
[[nodiscard]] std::string title(const Space& space);

/// A sentence on who won, and by how much.
[[nodiscard]] std::string headline(const Summary& summary);

/// The table of finalists, headings first.
[[nodiscard]] std::vector<std::vector<std::string>> finalist_rows(const Summary& summary);

/// The winner as a config, which leaves all other cards and algorithms as they are.
[[nodiscard]] std::string winner_config(const Summary& summary);

/// The title, the table, the headline and the config, for a terminal.
[[nodiscard]] std::string summary_text(const Summary& summary);

/// The first result's fields, and all results under "results".
[[nodiscard]] std::string summaries_json(std::span<const Summary> summaries);

}  // namespace cnocl::autotune
