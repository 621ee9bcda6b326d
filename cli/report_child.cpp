#include "cli/report_child.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "cli/check_card.hpp"
#include "cli/output.hpp"
#include "support/process.hpp"

namespace cnocl::cli {
namespace {

constexpr std::string_view row_mark = "\ncnocl-row ";

}  // namespace

ChildRow check_in_child(const DeviceChoice& card, const CheckStep& step, std::chrono::seconds limit) {
    constexpr std::size_t most_log = 2000;
    std::vector<std::string> arguments{report_child_command, "--subject=" + step.subject,
                                       fmt::format("--seconds={}", step.load_seconds),
                                       "--device=" + card.devices.at(0)};
    if (card.config) arguments.push_back("--config=" + card.config->string());
    os::Child child{os::own_executable(), arguments};
    std::optional<int> status;
    const Clock::time_point end = Clock::now() + limit;
    while (!status && Clock::now() < end && !os::interrupted()) status = child.wait(std::chrono::milliseconds{200});

    const std::string& output = child.output();
    const std::size_t mark = std::min(output.rfind(row_mark), output.size());
    // The log begins with a whole line, since half of a name would not be recognised as one.
    const std::size_t start = mark > most_log ? std::min(output.find('\n', mark - most_log), mark) : 0;
    ChildRow result{.log = output.substr(start, mark - start)};
    if (mark < output.size()) result.row = output.substr(mark + row_mark.size());
    result.row = result.row.substr(0, result.row.find('\n'));
    if (parse_json(result.row).is_object()) return result;

    CheckRow row{step.name(), CheckResult::fail, "", "the driver, or an unstable card"};
    result.has_hung = !status && !os::interrupted();
    if (status) row.detail = fmt::format("the process that ran it ended with status {}", *status);
    if (result.has_hung) row.detail = fmt::format("it hung, and was stopped after {} s", limit.count());
    if (row.detail.empty()) row = {step.name(), CheckResult::skip, "interrupted"};
    result.row = json_line(row_to_json(row));
    return result;
}

void serve_report_row(const DeviceChoice& card, const CheckStep& step) {
    const std::vector<Card> cards = choose_cards(card);
    CardChecker checker{cards.front()};
    print_now(fmt::format("{}{}\n", row_mark, json_line(row_to_json(checker.run(step)))));
    os::exit_at_once(0);
}

}  // namespace cnocl::cli
