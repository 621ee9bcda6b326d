#include "cli/hash.hpp"

#include <fmt/core.h>

#include <charconv>
#include <map>
#include <memory>

#include "backend/config/document.hpp"
#include "backend/core/knob_values.hpp"
#include "backend/engine/worker.hpp"
#include "backend/reference/hash.hpp"
#include "cli/cards.hpp"
#include "cli/json_list.hpp"
#include "cli/line_reader.hpp"
#include "cli/output.hpp"
#include "cli/share_service.hpp"

namespace cnocl::cli {
namespace {

void hash_one(const HashOptions& options) {
    const Job job = options.job.job();
    check_hashable(job);
    std::optional<Worker> worker;
    if (!options.cpu) {
        const Card card = cards_for(choose_cards(options.choice), job.algorithm).front();
        worker.emplace(std::make_shared<Engine>(card), options.unchecked ? Recheck::off : Recheck::on).set_job(job);
    }
    const std::string hash = to_hex(worker ? worker->hash() : reference::hash(job));
    fmt::print("{}\n", options.json ? fmt::format(R"({{"hash": "{}"}})", hash) : hash);
}

/// A blob in hex, then perhaps a block height. Nothing for an empty line.
std::optional<Job> job_on_line(std::string_view line, const Algorithm& algorithm, std::optional<std::uint64_t> height) {
    const std::vector<std::string_view> words = split_words(line, " \t");
    if (words.empty()) return std::nullopt;
    if (words.size() > 2) throw Error{Status::bad_input, "there is more on it than a blob and a height"};

    Job job{algorithm, from_hex(words.front(), "the blob"), height.value_or(0)};
    check_hashable(job);
    if (words.size() == 2) {
        const char* const end = words.back().data() + words.back().size();
        const auto [stop, error] = std::from_chars(words.back().data(), end, job.height);
        if (error != std::errc{} || stop != end) {
            throw Error{Status::bad_input,
                        fmt::format("the height {} is not a whole number in decimal", in_quotes(words.back()))};
        }
    } else if (algorithm.quirks.program && !height) {
        throw Error{Status::bad_input, "cn/r needs the block height; put it after the blob, or give --height"};
    }
    return job;
}

/// Prints each hash as soon as all before it are known. Thread-safe.
class OrderedPrinter {
public:
    explicit OrderedPrinter(JsonList* json) : json_{json} {}

    /// Lines must come in rising order.
    void expect(std::uint64_t line) {
        const std::scoped_lock lock{mutex_};
        unprinted_.try_emplace(line);
    }

    /// Throws the first error among the answers.
    void print(const std::vector<SharePool::Answer>& answers) {
        std::unique_lock lock{mutex_};
        for (const auto& [share, hash, error] : answers) {
            if (error) throw Error{*error};
            unprinted_.at(share.id) = hash;
        }
        std::string text;
        for (; !unprinted_.empty() && unprinted_.begin()->second; unprinted_.erase(unprinted_.begin())) {
            const std::string hex = to_hex(*unprinted_.begin()->second);
            text += json_ != nullptr ? json_->item('"' + hex + '"') : hex + '\n';
        }
        lock.unlock();
        if (!text.empty()) print_now(text);
    }

private:
    JsonList* json_;
    std::mutex mutex_;
    std::map<std::uint64_t, std::optional<Hash>> unprinted_;  ///< By line.
};

/// The first card that is on for the algorithm, or all that were named.
std::vector<OpenCard> cards_to_hash_on(DeviceChoice choice, const Algorithm& algorithm) {
    std::vector<Card> cards = cards_for(choose_cards(choice), algorithm);
    if (choice.devices.empty()) cards.resize(1);
    choice.devices.clear();
    for (const Card& card : cards) choice.devices.push_back(std::to_string(card.device.description.index));
    return open_cards(choice, Autotune::off);
}

void hash_lines(const HashOptions& options, JsonList* json) {
    const Algorithm& algorithm = algorithm_named(options.job.algorithm);
    LineReader reader{*options.file};
    OrderedPrinter printer{json};
    std::optional<ShareService> service;
    while (true) {
        // A program that waits for its answers must hear of a card's failure too.
        if (service && !reader.has_more()) service->wait_for_all();
        std::optional<Job> job;
        try {
            const std::optional<std::string> line = reader.next();
            if (!line) break;
            job = job_on_line(*line, algorithm, options.job.height);
        } catch (const Error& error) {
            if (service) service->wait_for_all();
            throw Error{error.status(), fmt::format("{}: {}", reader.place(), error.what())};
        }
        if (!job) continue;
        Share share{.id = reader.line_number(), .job = std::move(*job), .is_checked = !options.unchecked};
        printer.expect(share.id);
        if (options.cpu) {
            printer.print({{share, reference::hash(share.job)}});
            continue;
        }
        if (!service) {
            service.emplace(cards_to_hash_on(options.choice, algorithm), 0,
                            std::bind_front(&OrderedPrinter::print, &printer));
        }
        service->add(std::move(share));
    }
    if (service) service->finish();
}

void hash_file(const HashOptions& options) {
    JsonList json{"hashes"};
    try {
        hash_lines(options, options.json ? &json : nullptr);
    } catch (const Error&) {
        if (json.has_begun()) print_now(json.end());
        throw;
    }
    if (options.json) print_now(json.end());
}

}  // namespace

void run_hash(const HashOptions& options) {
    if (options.has_blob == options.file.has_value())
        throw Error{Status::bad_input, "give either a blob in hex, or --file"};
    return options.file ? hash_file(options) : hash_one(options);
}

}  // namespace cnocl::cli
