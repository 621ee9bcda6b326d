#include "cli/verify.hpp"

#include <fmt/core.h>

#include <atomic>
#include <map>
#include <mutex>
#include <nlohmann/json.hpp>

#include "backend/config/json.hpp"
#include "backend/core/words.hpp"
#include "cli/line_reader.hpp"
#include "cli/output.hpp"
#include "cli/share_pool.hpp"

namespace cnocl::cli {
namespace {

std::string text_of(const Json& request, const char* key) {
    if (request.contains(key) && request.at(key).is_string()) return request.at(key);
    throw Error{Status::bad_input, fmt::format("\"{}\" must be given as a string", key)};
}

Share share_in(const Json& request) {
    const auto has = [&](const char* key) { return request.contains(key) && !request.at(key).is_null(); };
    Share share{.job = {algorithm_named(text_of(request, "algo"))}};
    share.job.blob = from_hex(text_of(request, "blob"), "the blob");
    check_hashable(share.job);
    if (has("height") && request.at("height").is_number_unsigned()) {
        share.job.height = request.at("height");
    } else if (has("height") || share.job.algorithm.quirks.program) {
        throw Error{Status::bad_input, "\"height\" must be the block height as a whole number, which cn/r needs"};
    }
    if (!has("hash")) return share;
    const Bytes claim = from_hex(text_of(request, "hash"), "the hash");
    if (claim.size() != sizeof(Hash)) throw Error{Status::bad_input, "\"hash\" must have 64 hex digits"};
    share.claim = load<Hash>(claim.data());
    return share;
}

/// Keeps each line's id, as JSON text, until its answer is printed. Thread-safe.
class Answers {
public:
    void expect(std::uint64_t line, const Json& id) {
        const std::scoped_lock lock{mutex_};
        ids_[line] = json_line(id);
    }

    void give_hash(const Share& share, const Hash& hash) {
        const std::string verdict = share.claim ? fmt::format(R"(,"valid":{})", share.claim == hash) : "";
        give(share.id, fmt::format(R"("hash":"{}"{})", to_hex(hash), verdict));
    }

    void give_error(std::uint64_t line, const Error& error) {
        if (error.status() != Status::bad_input) ++card_failures;
        give(line, R"("error":)" + json_line(error.what()));
    }

    std::atomic<std::uint64_t> card_failures = 0;

private:
    void give(std::uint64_t line, const std::string& members) {
        std::unique_lock lock{mutex_};
        const auto id = ids_.extract(line);
        lock.unlock();  // Lines must still be read while the output is blocked. stdio keeps each answer whole.
        print_now(fmt::format("{{\"id\":{},{}}}\n", id ? id.mapped() : "null", members));
    }

    std::mutex mutex_;
    std::map<std::uint64_t, std::string> ids_;
};

}  // namespace

void run_verify(const VerifyOptions& options) {
    Answers answers;
    SharePool pool{open_cards(options.choice, Autotune::off),
                   {[&](const Share& share, const Hash& hash) { answers.give_hash(share, hash); },
                    [&](const Share& share, const Error& error) { answers.give_error(share.id, error); }}};
    LineReader reader{"-"};
    for (std::uint64_t number = 0;; ++number) {
        try {
            const std::optional<std::string> line = reader.next();
            if (!line) break;
            const Json request = parse_json(*line);
            if (!request.is_object())
                throw Error{Status::bad_input, "the line is no JSON object; write one on each line"};
            answers.expect(number, request.value("id", Json{}));
            Share share = share_in(request);
            share.id = number;
            pool.add(std::move(share));
        } catch (const Error& error) {
            if (error.status() != Status::bad_input) throw;
            answers.give_error(number, error);
        }
    }
    pool.wait_for_all();
    if (answers.card_failures == 0) return;
    throw Error{Status::device_failed,
                fmt::format("no card could hash {} of the shares; run cnocl check", answers.card_failures.load())};
}

}  // namespace cnocl::cli
