#include "cli/autotune.hpp"

#include <fmt/core.h>

#include <cstdio>
#include <fstream>

#include "autotune/output/report.hpp"
#include "cli/cards.hpp"
#include "cli/output.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "support/process.hpp"

namespace cnocl::cli {
namespace {

constexpr double most_seconds = 1e6;

void check_budget(double seconds) {
    if (seconds >= autotune::least_seconds && seconds <= most_seconds) return;
    throw Error{Status::bad_input,
                fmt::format("--seconds {:g} is {}; give from {:g} to {:.0f}", seconds,
                            seconds < autotune::least_seconds ? "too small a budget for one trial" : "out of range",
                            autotune::least_seconds, most_seconds)};
}

/// Better now than after minutes of tuning. An earlier report stays until there is a new one.
void check_writable(const std::filesystem::path& report) {
    check_holds_no_wallet(report);
    std::error_code shows_below;
    const bool existed = std::filesystem::exists(std::filesystem::symlink_status(report, shows_below));
    std::filesystem::create_directories(report.parent_path(), shows_below);
    if (!std::ofstream{report, std::ios::app}) {
        throw Error{Status::bad_input, fmt::format("cannot write the report {}: {}", report.string(),
                                                   std::generic_category().message(errno))};
    }
    if (!existed) std::filesystem::remove(report);
}

}  // namespace

void run_autotune(const AutotuneOptions& options) {
    const std::vector<Algorithm> chosen = chosen_algorithms(options.algos);
    check_budget(options.tuning.goal.seconds);
    if (!options.report.empty()) check_writable(options.report);

    // CUDA's OpenCL loader cuts OCL_ICD_FILENAMES after its first name, in place; trials would miss the other drivers.
    os::freeze_environment();

    std::vector<autotune::Summary> summaries;
    const auto print_json = [&] {
        if (options.json && !summaries.empty()) fmt::print("{}", autotune::summaries_json(summaries));
    };
    const SavedSettings settings = load_settings(options.choice);
    try {
        autotune::tune_cards(choose_cards(options.choice, settings), chosen, settings.config, options.tuning,
                             [&](const autotune::Summary& summary) {
                                 summaries.push_back(summary);
                                 if (!options.json) fmt::print("{}", autotune::summary_text(summary));
                                 std::fflush(stdout);
                                 if (!options.report.empty())
                                     replace_file(options.report, autotune::report_html(summaries));
                             });
    } catch (const Error&) {
        print_json();  // Of the runs that did finish.
        throw;
    }
    print_json();
}

}  // namespace cnocl::cli
