#include "cli/scan.hpp"

#include <fmt/core.h>

#include <charconv>
#include <memory>
#include <nlohmann/json.hpp>
#include <optional>

#include "backend/config/json.hpp"
#include "backend/core/words.hpp"
#include "backend/engine/worker.hpp"
#include "backend/mining/open_card.hpp"
#include "cli/cards.hpp"
#include "cli/output.hpp"
#include "cli/winner_printer.hpp"
#include "support/error.hpp"
#include "support/log.hpp"
#include "support/process.hpp"

namespace cnocl::cli {
namespace {

std::uint64_t target_of(const ScanOptions& options) {
    if (options.difficulty != 0) return target_for(options.difficulty);
    std::string_view text = options.target;
    if (text.starts_with("0x") || text.starts_with("0X")) text.remove_prefix(2);
    std::uint64_t target = 0;
    const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), target, 16);
    if (error != std::errc{} || stop != text.data() + text.size()) {
        throw Error{Status::bad_input, fmt::format("the target {:?} is not a 64-bit number in hex; give up to 16 "
                                                   "digits, the most significant first, or use --difficulty",
                                                   options.target)};
    }
    // Stratum sends the top half of a target, with its lowest byte first. As a whole target it would find nothing.
    if (options.target.size() == 8 && text.size() == 8 && target != 0) {
        const std::uint32_t difficulty = UINT32_MAX / load<std::uint32_t>(from_hex(text).data());
        throw Error{Status::bad_input,
                    fmt::format("the target {0:?} has 8 digits, as Stratum writes one, and means difficulty {1}; use "
                                "--difficulty {1}, or give all 16 digits with the most significant first",
                                options.target, difficulty)};
    }
    return target;
}

/// What one card did. Its winners stand even if it failed later.
struct CardScan {
    std::uint64_t hashes = 0;
    std::uint64_t winners = 0;
    std::optional<Error> failure;
};

CardScan scan_on(const Card& card, const ScanOptions& options, const Job& job, std::uint64_t target,
                 WinnerPrinter& printer) {
    const Recheck recheck = options.unchecked ? Recheck::off : Recheck::on;
    const std::uint32_t index = card.device.description.index;
    const std::vector<std::string> by_index{std::to_string(index)};
    Worker worker{open_cards({options.choice.config, by_index}, Autotune::off).front().engine, recheck};
    worker.set_job(job);
    CardScan scan;
    const auto next_range = [&](std::uint64_t most) {
        if (os::interrupted()) printer.stop();
        return printer.take(index, worker.ranges_left(), most);
    };
    try {
        worker.scan(next_range, target, [&](const Winner& winner) {
            ++scan.winners;
            printer.add(winner);
        });
    } catch (const Error& error) {
        scan.failure = error;
        printer.stop();  // The other cards stop too.
    }
    printer.leave(index);
    scan.hashes = worker.finished();
    return scan;
}

}  // namespace

void run_scan(const ScanOptions& options) {
    const Job job = options.job.job();
    const std::uint64_t target = target_of(options);
    check_scannable(job);
    check_range(options.range);

    WinnerPrinter printer{options.range, options.json};
    const std::vector<Card> cards = cards_for(choose_cards(options.choice), job.algorithm);
    os::catch_interrupts();
    auto scans = on_each_card(
        cards, [&](const Card& card) { return scan_on(card, options, job, target, printer); },
        [&] { return printer.status(); });

    Json devices = Json::array();
    std::vector<Error> failures;
    for (std::size_t i = 0; i < cards.size(); ++i) {
        const opencl::Description& device = cards[i].device.description;
        const CardScan scan = scans[i].get();
        if (scan.failure) failures.push_back(*scan.failure);
        devices.push_back({{"index", device.index}, {"hashes", scan.hashes}});
        log::info("{}: {} nonces, {} winners", label(device), scan.hashes, scan.winners);
    }
    if (const Range left = printer.left(); left.count > 0 && failures.empty()) {
        failures.emplace_back(Status::cancelled,
                              fmt::format("interrupted; all winners so far are printed, and --start {} "
                                          "--count {} does the rest",
                                          left.first, left.count));
    }
    if (options.json && (failures.empty() || printer.json_list().has_begun())) {
        print_now(printer.json_list().end(",\n  \"devices\": " + json_line(devices)));
    }
    throw_if_any(failures);
}

}  // namespace cnocl::cli
