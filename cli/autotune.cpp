#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <fstream>
#include <memory>

#include "autotune/measure.hpp"
#include "autotune/report.hpp"
#include "autotune/session.hpp"
#include "cli/command.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "support/process.hpp"
#include "support/text.hpp"

namespace cnocl::cli {
namespace {

constexpr double most_seconds = 1e6;

struct Arguments {
    std::vector<std::string> algos;
    autotune::Options options;
    std::string objective = "speed";
    std::string report;
    DeviceChoice choice;
    bool json = false;
};

std::vector<Algorithm> chosen_algorithms(const std::vector<std::string>& names) {
    std::vector<Algorithm> chosen;
    for (const std::string& name : names) {
        for (const Algorithm& each : lower_case(name) == "all" ? algorithms() : std::span{&algorithm_named(name), 1}) {
            if (std::find(chosen.begin(), chosen.end(), each) == chosen.end()) chosen.push_back(each);
        }
    }
    return chosen;
}

void check_budget(double seconds) {
    if (seconds >= autotune::least_seconds && seconds <= most_seconds) return;
    throw Error{Status::bad_input,
                fmt::format("--seconds {:g} is {}; give from {:g} to {:.0f}", seconds,
                            seconds < autotune::least_seconds ? "too small a budget for one trial" : "out of range",
                            autotune::least_seconds, most_seconds)};
}

/// Better now than after minutes of tuning. An earlier report stays until there is a new one.
void check_writable(const std::filesystem::path& report) {
    std::error_code shows_below;
    const bool existed = std::filesystem::exists(std::filesystem::symlink_status(report, shows_below));
    std::filesystem::create_directories(report.parent_path(), shows_below);
    if (!std::ofstream{report, std::ios::app}) {
        throw Error{Status::bad_input, fmt::format("cannot write the report {}: {}", report.string(),
                                                   std::generic_category().message(errno))};
    }
    if (!existed) std::filesystem::remove(report);
}

void run(Arguments& arguments) {
    const std::vector<Algorithm> chosen = chosen_algorithms(arguments.algos);
    check_budget(arguments.options.goal.seconds);
    if (!arguments.report.empty()) check_writable(arguments.report);
    if (arguments.objective == "efficiency") arguments.options.goal.objective = autotune::Objective::efficiency;

    // CUDA's OpenCL loader cuts OCL_ICD_FILENAMES after its first name, in place; trials would miss the other drivers.
    os::freeze_environment();

    std::vector<autotune::Result> results;
    const auto print_json = [&] {
        if (arguments.json && !results.empty()) fmt::print("{}", autotune::results_json(results));
    };
    try {
        autotune::tune(choose_cards(arguments.choice), chosen, arguments.options, [&](const autotune::Result& result) {
            results.push_back(result);
            if (!arguments.json) fmt::print("{}", autotune::result_text(result));
            std::fflush(stdout);
            if (!arguments.report.empty()) replace_file(arguments.report, autotune::report_html(results));
        });
    } catch (const Error&) {
        print_json();  // Of the runs that did finish.
        throw;
    }
    print_json();
}

/// --fill-tables for the key fill_tables, which works too.
void add_pin(CLI::App& command, const Knob& knob, autotune::Pins& pins) {
    const std::string key = "--" + std::string{knob.key};
    std::string flag = key;
    std::replace(flag.begin(), flag.end(), '_', '-');
    const auto pin = [&pins, &knob, flag](const std::vector<std::string>& texts) {
        for (const std::string& text : texts) {
            const std::optional<std::uint32_t> value = parse_value(knob, text);
            if (!value) throw CLI::ValidationError{flag, fmt::format("{:?} is not {}", text, allowed_values(knob))};
            pins[knob.key].push_back(*value);
        }
    };
    command.add_option_function<std::vector<std::string>>(flag == key ? flag : flag + "," + key, pin)
        ->description(fmt::format("{}\nEach is {}.", knob.help, allowed_values(knob)))
        ->type_name("LIST")
        ->delimiter(',')
        ->allow_extra_args(false)
        ->group("Knobs (one value pins, several with commas narrow)");
}

void declare(CLI::App& app) {
    const auto arguments = std::make_shared<Arguments>();
    autotune::Options& options = arguments->options;
    CLI::App& command = add_command(app, "autotune", "Find and save each card's best settings",
                                    "cnocl autotune --algo cn/gpu --report tuning.html", arguments->json);
    command.add_option("--algo", arguments->algos, "Algorithm, several with commas, or all")
        ->required()
        ->delimiter(',')
        ->allow_extra_args(false);
    command.add_option("--seconds", options.goal.seconds, "Time for each algorithm on each kind of card")
        ->capture_default_str();
    command.add_option("--objective", arguments->objective, "Most hashes per second, or per joule")
        ->transform(CLI::IsMember({"speed", "efficiency"}, CLI::ignore_case))
        ->capture_default_str();
    command.add_option("--report", arguments->report, "Write an HTML page with charts")->type_name("FILE.html");
    command.add_flag("--generic", options.generic, "Start from the generic profile, not from what `cnocl plan` shows");
    command.add_flag("--fresh", options.fresh, "Do not resume an interrupted run");
    command.add_flag("--sweep", options.goal.sweep, "First screen every candidate, however long that takes");
    add_device_options(command, arguments->choice);
    for (const Knob& knob : autotune::candidate_knobs()) add_pin(command, knob, options.pins);
    command.callback([arguments] { run(*arguments); });

    app.add_subcommand(autotune::child_command)
        ->group("")
        ->add_option_function<std::string>("request", autotune::serve)
        ->required();
}

const Registration registration{70, declare};

}  // namespace
}  // namespace cnocl::cli
