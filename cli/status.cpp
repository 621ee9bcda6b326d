#include "cli/status.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "backend/config/xmrig/card_choice.hpp"
#include "backend/gpus/limits.hpp"
#include "backend/mining/status_file.hpp"
#include "cli/cards.hpp"
#include "cli/output.hpp"
#include "cli/setup_files.hpp"
#include "support/files.hpp"
#include "support/table.hpp"
#include "support/text.hpp"
#include "support/utf8_path.hpp"

namespace cnocl::cli {
namespace {

using Statuses = std::vector<CardStatus>;

/// As the config that setup last ran on has them now; none if that cannot be read.
std::vector<KnownCard> cards_of_last_setup() {
    try {
        const SetupFiles files{utf8_path(read_file(last_setup_file(), most_document_bytes))};
        return cards_after_edits(files.open(files.read()));
    } catch (const Error&) {
        return {};
    }
}

/// The library cannot tell a card that its owner has left out from one that XMRig's config has yet to learn of.
void mark_left_out(Statuses& cards) {
    if (std::ranges::count(cards, "unused", &CardStatus::state) == 0) return;
    const std::vector<KnownCard> known = cards_of_last_setup();
    for (CardStatus& card : cards) {
        const auto is_left_out = [&](const KnownCard& each) {
            const auto mines_that = [&](const CardStatus& other) {
                return other.pid == card.pid && each.left_out.contains(other.algo);
            };
            return each.pci == card.pci && (!each.pci.empty() || each.index == card.index) &&
                   (each.left_out.size() == algorithms().size() || std::ranges::any_of(cards, mines_that));
        };
        if (card.state != "unused" || std::ranges::none_of(known, is_left_out)) continue;
        card.state = "idle";
        card.problem.clear();
    }
}

std::string index_text(const CardStatus& card) {
    return card.index ? std::to_string(*card.index) : "";
}

std::string status_table(const Statuses& cards) {
    std::vector<TableRow> rows{{"process", "device", "PCI", "name", "algo", "state", "H/s", "MiB", "wrong", "errors"}};
    for (const CardStatus& card : cards) {
        rows.push_back({std::to_string(card.pid), index_text(card), card.pci, card.name, card.algo, card.state,
                        card.hashes_per_s ? rate_text(*card.hashes_per_s) : "",
                        std::to_string(mebibytes_needed(card.memory_bytes)), std::to_string(card.wrong_hashes),
                        std::to_string(card.driver_errors)});
    }
    // A sensor gets a column if any card has it.
    for (const auto& [heading, figure] : {std::pair{"C", &CardStatus::celsius},
                                          {"hot spot C", &CardStatus::hotspot_celsius},
                                          {"memory C", &CardStatus::memory_celsius},
                                          {"W", &CardStatus::watts},
                                          {"H/J", &CardStatus::hashes_per_joule},
                                          {"fan %", &CardStatus::fan_percent},
                                          {"fan rpm", &CardStatus::fan_rpm}}) {
        if (std::ranges::none_of(cards, &std::optional<double>::has_value, figure)) continue;
        rows.front().emplace_back(heading);
        for (std::size_t i = 0; i < cards.size(); ++i) {
            const int decimals = figure == &CardStatus::hashes_per_joule ? 2 : 0;
            rows[i + 1].push_back(cards[i].*figure ? fmt::format("{:.{}f}", *(cards[i].*figure), decimals) : "");
        }
    }
    for (TableRow& row : rows) std::ranges::replace(row, std::string{}, std::string{"-"});
    return table_text(rows, ">><<<<>>>>>>>>>>>");
}

/// Prometheus escapes a backslash and a quote as JSON does, and needs UTF-8 too.
std::string labels_of(const CardStatus& card) {
    const auto quoted = [](const std::string& text) { return json_line(printable(text)); };
    return fmt::format(R"(pid="{}",index="{}",pci={},name={},algo={})", card.pid, index_text(card), quoted(card.pci),
                       quoted(card.name), quoted(card.algo));
}

std::string prometheus_text(const Statuses& cards) {
    std::string text;
    const auto heading = [&](std::string_view metric, std::string_view help) {
        text += fmt::format("# HELP cnocl_{0} {1}\n# TYPE cnocl_{0} {2}\n", metric, help,
                            metric.ends_with("_total") ? "counter" : "gauge");
    };
    const auto add = [&](std::string_view metric, std::string_view help, auto member) {
        heading(metric, help);
        for (const CardStatus& card : cards) {
            if (const std::optional value = card.*member)
                text += fmt::format("cnocl_{}{{{}}} {}\n", metric, labels_of(card), *value);
        }
    };
    heading("devices", "Cards that running miners report.");
    text += fmt::format("cnocl_devices {}\n", cards.size());
    heading("state", "1 for the state that the card is in.");
    for (const CardStatus& card : cards) {
        for (const std::string_view state : status_words) {
            text += fmt::format("cnocl_state{{{},state=\"{}\"}} {:d}\n", labels_of(card), state, state == card.state);
        }
    }
    add("hashes_per_second", "Finished hashes, over the last 20 seconds.", &CardStatus::hashes_per_s);
    add("memory_bytes", "The card's memory that is in use for hashing.", &CardStatus::memory_bytes);
    add("wrong_hashes_total", "Checks that the card has failed.", &CardStatus::wrong_hashes);
    add("driver_errors_total", "Failed driver calls and hangs.", &CardStatus::driver_errors);
    add("temperature_celsius", "Of the card's core.", &CardStatus::celsius);
    add("hotspot_celsius", "Of the hottest spot on the card's chip.", &CardStatus::hotspot_celsius);
    add("memory_celsius", "Of the card's memory.", &CardStatus::memory_celsius);
    add("power_watts", "By the card's own sensor.", &CardStatus::watts);
    add("hashes_per_joule", "That rate over that power.", &CardStatus::hashes_per_joule);
    add("fan_percent", "Of the fan's full speed.", &CardStatus::fan_percent);
    add("fan_rpm", "Turns of the fan in a minute.", &CardStatus::fan_rpm);
    return text;
}

}  // namespace

void run_status(const StatusOptions& options) {
    Statuses cards = read_statuses();
    mark_left_out(cards);
    Json list = Json::array();
    std::vector<Error> failures;
    std::string remarks;
    for (const CardStatus& card : cards) {
        list.push_back(status_to_json(card));
        const std::string subject =
            card.index ? opencl::label({.index = *card.index, .device_name = card.name, .pci = card.pci}) : card.name;
        const std::string line = fmt::format("{} is {}: {}", subject, card.state, card.problem);
        if (card.needs_help()) failures.emplace_back(Status::device_failed, line);
        if (!card.needs_help() && !card.problem.empty()) remarks += printable(line) + '\n';
    }
    if (options.json) {
        print_now(json_text({{"devices", list}}));
    } else if (options.prometheus) {
        print_now(prometheus_text(cards));
    } else if (!cards.empty()) {
        print_now(status_table(cards) + remarks);
    }
    if (cards.empty()) {
        throw Error{Status::no_device, fmt::format("no miner of this user is running: there is no report in {}",
                                                   status_folder().string())};
    }
    throw_if_any(failures);
}

}  // namespace cnocl::cli
