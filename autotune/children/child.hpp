#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "autotune/search/search.hpp"
#include "backend/plan/plan.hpp"

/// The command runs its search in a child process, so that a candidate can crash or hang the driver and the search
/// still go on. The child mines a made-up job, and adds its trials to the journal.
namespace cnocl::autotune {

/// The hidden command that calls serve() with its one argument.
inline constexpr const char* child_command = "autotune-child";

/// What a child needs to know, beside the journal's last run.
struct ChildTask {
    opencl::Description device;
    Algorithm algorithm;
    Candidate baseline;
    Pins pins;
    std::uint64_t memory_bytes = 0;
    RunLimits limits;
    Goal goal;  ///< Its seconds are those that are left.
    std::optional<Candidate> rival;
};

/// What a child prints whenever the card has made progress.
struct ChildNews {
    std::uint64_t number = 0;  ///< Counts the lines that the child has printed.
    Trial under_way;           ///< Only its stage and its candidate.
    std::size_t trials = 0;    ///< That this child has added to the journal.
    bool is_cooling = false;
    bool is_done = false;
    std::string failure;  ///< The error that has ended the search, if one has.
};

[[nodiscard]] std::vector<std::string> child_arguments(const ChildTask& task);

void serve(const std::string& argument);

/// The latest news within a child's output.
[[nodiscard]] std::optional<ChildNews> find_news(std::string_view output);

}  // namespace cnocl::autotune
