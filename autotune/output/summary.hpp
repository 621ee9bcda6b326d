#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "autotune/ranking.hpp"

namespace cnocl::autotune {

/// A finished run. Its verdict has a winner.
struct Result {
    Space space;
    std::vector<opencl::Description> cards;  ///< The one that was measured, and those like it.
    Objective objective = Objective::speed;
    std::vector<Trial> trials;
    std::size_t resumed = 0;  ///< How many of them came from an interrupted run.
    Verdict verdict;
    std::filesystem::path journal;
};

/// "cn/2 on device 0 (NVIDIA H100 80GB HBM3)".
[[nodiscard]] std::string title(const Space& space);

/// A sentence on who won, and by how much.
[[nodiscard]] std::string headline(const Result& result);

/// The table of finalists, headings first.
[[nodiscard]] std::vector<std::vector<std::string>> finalist_rows(const Result& result);

/// The winner as a config, one thread a line.
[[nodiscard]] std::string thread_config(const Result& result);

/// All of those, for a terminal.
[[nodiscard]] std::string result_text(const Result& result);

/// The first result's fields, and all results under "results".
[[nodiscard]] std::string results_json(std::span<const Result> results);

}  // namespace cnocl::autotune
