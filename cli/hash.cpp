#include "cli/hash.hpp"

#include <fmt/core.h>

#include <memory>

#include "backend/engine/worker.hpp"
#include "backend/reference/hash.hpp"
#include "cli/blob_reader.hpp"
#include "cli/cards.hpp"
#include "cli/json_list.hpp"
#include "cli/output.hpp"

namespace cnocl::cli {
namespace {

std::shared_ptr<Engine> engine_for(const DeviceChoice& choice, const Algorithm& algorithm) {
    return std::make_shared<Engine>(cards_for(choose_cards(choice), algorithm).front());
}

void hash_one(const HashOptions& options) {
    const Job job = options.job.job();
    check_hashable(job);
    std::optional<Worker> worker;
    if (!options.cpu) worker.emplace(engine_for(options.choice, job.algorithm)).set_job(job);
    const std::string hash = to_hex(worker ? worker->hash() : reference::hash(job));
    fmt::print("{}\n", options.json ? fmt::format(R"({{"hash": "{}"}})", hash) : hash);
}

/// Prints each hash as soon as all before it are known.
void hash_lines(const std::vector<BlobReader::Line>& lines, const Algorithm& algorithm, Worker* worker,
                JsonList* json) {
    std::vector<std::optional<Hash>> hashes(lines.size());
    std::size_t printed = 0;
    const auto on_hash = [&](std::size_t position, const Hash& hash) {
        hashes[position] = hash;
        std::string text;
        for (; printed < hashes.size() && hashes[printed]; ++printed) {
            const std::string hex = to_hex(*hashes[printed]);
            text += json != nullptr ? json->item('"' + hex + '"') : hex + '\n';
        }
        if (!text.empty()) print_now(text);
    };
    if (worker != nullptr) {
        const auto blob_at = [&](std::size_t i) { return Worker::Blob{lines[i].blob, lines[i].height}; };
        return worker->hash_many(algorithm, lines.size(), blob_at, on_hash);
    }
    for (std::size_t i = 0; i < lines.size(); ++i)
        on_hash(i, reference::hash({algorithm, lines[i].blob, lines[i].height}));
}

void hash_file(const HashOptions& options) {
    constexpr std::size_t most_at_once = 1U << 18U;  // Enough to keep the fastest card busy for a second.
    const Algorithm& algorithm = algorithm_named(options.job.algorithm);
    BlobReader reader{*options.file, algorithm, options.job.height};
    std::optional<Worker> worker;
    JsonList json{"hashes"};
    try {
        for (auto lines = reader.read(most_at_once); !lines.empty(); lines = reader.read(most_at_once)) {
            if (!worker && !options.cpu) worker.emplace(engine_for(options.choice, algorithm));
            hash_lines(lines, algorithm, worker ? &*worker : nullptr, options.json ? &json : nullptr);
        }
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
