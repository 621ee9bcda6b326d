#include "cli/check.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "autotune/children/miners.hpp"
#include "backend/config/json.hpp"
#include "cli/cards.hpp"
#include "cli/check_card.hpp"
#include "support/error.hpp"
#include "support/process.hpp"

namespace cnocl::cli {
namespace {

struct CheckReport {
    opencl::Description device;
    std::vector<CheckRow> rows;
};

std::vector<CheckStep> steps_for(const CheckOptions& options) {
    const bool has_choice = !options.algorithms.empty();
    // One strains the memory and the other the cores.
    const auto under_load =
        chosen_algorithms(has_choice ? options.algorithms : std::vector<std::string>{"cn/2", "cn/gpu"});
    return check_steps(has_choice ? under_load : algorithms(), under_load,
                       options.seconds / static_cast<double>(under_load.size()));
}

/// All cards at once, as when mining: a weak power supply shows only then.
std::vector<CheckReport> check_cards(const std::vector<Card>& cards, const std::vector<CheckStep>& steps) {
    auto checked = on_each_card(cards, [&](const Card& card) {
        CheckReport report{card.device.description};
        CardChecker checker{card};
        for (const CheckStep& step : steps) report.rows.push_back(checker.run(step));
        return report;
    });
    std::vector<CheckReport> reports;
    std::ranges::transform(checked, std::back_inserter(reports), &std::future<CheckReport>::get);
    return reports;
}

void print_json(const std::vector<CheckReport>& reports, bool ok) {
    Json devices = Json::array();
    for (const CheckReport& report : reports) {
        Json& checks = devices.emplace_back(description_to_json(report.device))["checks"];
        for (const CheckRow& row : report.rows) checks.push_back(row_to_json(row));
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
            line += fmt::format("{:<11}", row.result == CheckResult::fail ? "FAIL" : name_of(row.result));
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

std::string verdict_on(const CheckReport& report, std::uint32_t load_seconds) {
    std::size_t failures = 0;
    bool is_minable = true;
    std::set<std::string> cures;
    for (const CheckRow& row : report.rows) {
        if (row.result != CheckResult::fail) continue;
        ++failures;
        is_minable = is_minable && row.is_plainest_right;
        if (!row.cure.empty()) cures.insert(row.cure);
    }
    const std::string failed = fmt::format("FAILED {} of {} checks", failures, report.rows.size());
    if (!is_minable) return failed + "; do not mine with it like this";
    if (failures > 0) {
        const std::string advice =
            fmt::format(". For more speed, put {} into the card's entry in cnocl's config, and check again",
                        fmt::join(cures, " and "));
        return failed + ", but the fault is its driver's, and mining falls back to a slower kernel by itself" +
               (cures.empty() ? "" : advice);
    }
    if (os::interrupted()) return "has failed nothing so far, but was not checked to the end";
    if (std::ranges::any_of(report.rows, &CheckRow::was_too_hot))
        return "gave no wrong hash, but is too hot for full load; cool it better, and check it again";
    if (load_seconds > 0) return fmt::format("is stable: no wrong hash in {} s at full load", load_seconds);
    return "computes correctly; to try an overclock, add --seconds 600";
}

}  // namespace

void run_check(const CheckOptions& options) {
    const std::vector<CheckStep> steps = steps_for(options);
    const std::vector<Card> cards = choose_cards(options.choice);
    if (options.seconds > 0) {
        for (const Card& card : cards) autotune::warn_of_miners(card.device.description);
    }
    os::catch_interrupts();
    const std::vector<CheckReport> reports = check_cards(cards, steps);
    std::ptrdiff_t failures = 0;
    for (const CheckReport& report : reports)
        failures += std::ranges::count(report.rows, CheckResult::fail, &CheckRow::result);
    if (options.json) {
        print_json(reports, failures == 0 && !os::interrupted());
    } else {
        print_table(reports);
        fmt::print("\n");
        for (const CheckReport& report : reports)
            fmt::print("Verdict: {} {}\n", label(report.device), verdict_on(report, options.seconds));
    }
    if (failures == 0 && os::interrupted()) throw Error{Status::cancelled, "interrupted; the rows so far are printed"};
    if (failures == 0) return;
    throw Error{Status::wrong_result,
                fmt::format("{} of {} checks failed", failures, reports.size() * reports.front().rows.size())};
}

}  // namespace cnocl::cli
