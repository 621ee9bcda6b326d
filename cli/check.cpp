#include "cli/check.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <future>
#include <memory>
#include <nlohmann/json.hpp>

#include "backend/config/json.hpp"
#include "cli/command.hpp"
#include "support/error.hpp"

namespace cnocl::cli {
namespace {

using Result = CheckRow::Result;

struct Options {
    DeviceChoice choice;
    std::vector<std::string> algorithms;
    std::uint32_t seconds = 0;
    bool json = false;
};

struct Report {
    opencl::Description device;
    std::vector<CheckRow> rows;
};

const char* word_for(Result result, const char* fail) {
    if (result == Result::fail) return fail;
    if (result == Result::warn) return "warn";
    return result == Result::pass ? "pass" : "skip";
}

CheckList list_for(const Options& options) {
    CheckList list;
    for (const std::string& name : options.algorithms) list.known_answers.push_back(algorithm_named(name));
    list.under_load = list.known_answers;
    if (options.algorithms.empty()) {
        list.known_answers.assign(algorithms().begin(), algorithms().end());
        // One strains the memory and the other the cores.
        list.under_load = {algorithm_named("cn/2"), algorithm_named("cn/gpu")};
    }
    list.load_time = std::chrono::duration<double>{options.seconds} / list.under_load.size();
    if (options.seconds == 0) list.under_load.clear();
    return list;
}

/// All cards at once, as when mining: a weak power supply shows only then.
std::vector<Report> check_cards(const std::vector<Card>& cards, const CheckList& list) {
    std::vector<std::future<std::vector<CheckRow>>> running;
    running.reserve(cards.size());
    for (const Card& card : cards) running.push_back(std::async(std::launch::async, check_card, card, list));
    std::vector<Report> reports;
    for (std::size_t i = 0; i < cards.size(); ++i) reports.push_back({cards[i].device.description, running[i].get()});
    return reports;
}

void print_json(const std::vector<Report>& reports, bool ok) {
    Json devices = Json::array();
    for (const Report& report : reports) {
        Json& checks = devices.emplace_back(description_to_json(report.device))["checks"];
        for (const CheckRow& row : report.rows) {
            checks.push_back({{"name", row.name},
                              {"result", word_for(row.result, "fail")},
                              {"detail", row.detail},
                              {"points_to", row.points_to}});
        }
    }
    fmt::print("{}", json_text({{"ok", ok}, {"version", CNOCL_VERSION}, {"devices", devices}}));
}

void print_table(const std::vector<Report>& reports) {
    std::string heading = fmt::format("{:<20}", "check");
    for (const Report& report : reports) {
        fmt::print("{}, driver {}\n", label(report.device), report.device.driver_version);
        heading += fmt::format("device {:<4}", report.device.index);
    }
    fmt::print("\n{}a failure points to\n", heading);

    std::string details;
    for (std::size_t i = 0; i < reports.front().rows.size(); ++i) {
        std::string line = fmt::format("{:<20}", reports.front().rows[i].name);
        std::string suspects;
        for (const Report& report : reports) {
            const CheckRow& row = report.rows[i];
            line += fmt::format("{:<11}", word_for(row.result, "FAIL"));
            if (suspects.find(row.points_to) == std::string::npos)
                suspects += (suspects.empty() ? "" : "; ") + row.points_to;
            if (!row.detail.empty())
                details += fmt::format("device {}, {}: {}\n", report.device.index, row.name, row.detail);
        }
        line += suspects;
        fmt::print("{}\n", line.erase(line.find_last_not_of(' ') + 1));
    }
    if (!details.empty()) fmt::print("\n{}", details);
}

void run(const Options& options) {
    const CheckList list = list_for(options);
    const std::vector<Report> reports = check_cards(choose_cards(options.choice), list);
    std::ptrdiff_t failures = 0;
    for (const Report& report : reports) failures += std::ranges::count(report.rows, Result::fail, &CheckRow::result);
    if (options.json) {
        print_json(reports, failures == 0);
    } else {
        print_table(reports);
    }
    if (failures == 0) return;
    std::fflush(stdout);
    throw Error{Status::wrong_result,
                fmt::format("{} of {} checks failed", failures, reports.size() * reports.front().rows.size())};
}

void declare(CLI::App& app) {
    const auto options = std::make_shared<Options>();
    CLI::App& command = add_command(app, "check", "Find out whether each card and its driver compute correctly",
                                    "cnocl check --seconds 600", options->json);
    add_device_options(command, options->choice);
    command
        .add_option("--algo", options->algorithms,
                    "Check only these algorithms, beside the probes; several with commas")
        ->delimiter(',')
        ->allow_extra_args(false);
    command.add_option("--seconds", options->seconds, "Then mine at full load for this long, to qualify an overclock")
        ->transform(whole_number(0, UINT32_MAX));
    command.callback([options] { run(*options); });
}

const Registration registration{80, declare};

}  // namespace
}  // namespace cnocl::cli
