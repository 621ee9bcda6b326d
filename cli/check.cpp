#include "cli/check.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "autotune/children/miners.hpp"
#include "backend/config/json.hpp"
#include "cli/cards.hpp"
#include "support/error.hpp"

namespace cnocl::cli {
namespace {

struct CheckReport {
    opencl::Description device;
    std::vector<CheckRow> rows;
};

const char* word_for(CheckResult result, const char* fail) {
    if (result == CheckResult::fail) return fail;
    if (result == CheckResult::warn) return "warn";
    return result == CheckResult::pass ? "pass" : "skip";
}

CheckList list_for(const CheckOptions& options) {
    CheckList list;
    list.known_answers = chosen_algorithms(options.algorithms);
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
std::vector<CheckReport> check_cards(const std::vector<Card>& cards, const CheckList& list) {
    auto rows = on_each_card(cards, [&](const Card& card) { return check_card(card, list); });
    std::vector<CheckReport> reports;
    for (std::size_t i = 0; i < cards.size(); ++i) reports.push_back({cards[i].device.description, rows[i].get()});
    return reports;
}

void print_json(const std::vector<CheckReport>& reports, bool ok) {
    Json devices = Json::array();
    for (const CheckReport& report : reports) {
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

void print_table(const std::vector<CheckReport>& reports) {
    std::string heading = fmt::format("{:<20}", "check");
    for (const CheckReport& report : reports) {
        fmt::print("{}, driver {}\n", label(report.device), report.device.driver_version);
        heading += fmt::format("device {:<4}", report.device.index);
    }
    fmt::print("\n{}a failure points to\n", heading);

    std::string details;
    for (std::size_t i = 0; i < reports.front().rows.size(); ++i) {
        std::string line = fmt::format("{:<20}", reports.front().rows[i].name);
        std::string suspects;
        for (const CheckReport& report : reports) {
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

void print_verdicts(const std::vector<CheckReport>& reports, std::uint32_t load_seconds) {
    fmt::print("\n");
    for (const CheckReport& report : reports) {
        const auto failures = std::ranges::count(report.rows, CheckResult::fail, &CheckRow::result);
        std::string verdict = "computes correctly; to try an overclock, add --seconds 600";
        if (load_seconds > 0) verdict = fmt::format("is stable: no wrong hash in {} s at full load", load_seconds);
        if (std::ranges::any_of(report.rows, &CheckRow::was_too_hot))
            verdict = "gave no wrong hash, but is too hot for full load; cool it better, and check it again";
        if (failures > 0)
            verdict =
                fmt::format("FAILED {} of {} checks; do not mine with it like this", failures, report.rows.size());
        fmt::print("Verdict: {} {}\n", label(report.device), verdict);
    }
}

}  // namespace

void run_check(const CheckOptions& options) {
    const CheckList list = list_for(options);
    const std::vector<Card> cards = choose_cards(options.choice);
    if (options.seconds > 0) {
        for (const Card& card : cards) autotune::warn_of_miners(card.device.description);
    }
    const std::vector<CheckReport> reports = check_cards(cards, list);
    std::ptrdiff_t failures = 0;
    for (const CheckReport& report : reports)
        failures += std::ranges::count(report.rows, CheckResult::fail, &CheckRow::result);
    if (options.json) {
        print_json(reports, failures == 0);
    } else {
        print_table(reports);
        print_verdicts(reports, options.seconds);
    }
    if (failures == 0) return;
    throw Error{Status::wrong_result,
                fmt::format("{} of {} checks failed", failures, reports.size() * reports.front().rows.size())};
}

}  // namespace cnocl::cli
