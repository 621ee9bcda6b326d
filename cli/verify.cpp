#include "cli/verify.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <map>
#include <mutex>
#include <nlohmann/json.hpp>

#include "backend/config/json.hpp"
#include "cli/line_reader.hpp"
#include "cli/output.hpp"
#include "cli/share_line.hpp"
#include "cli/share_service.hpp"
#include "support/log.hpp"

namespace cnocl::cli {
namespace {

/// Keeps each line's id, as JSON text, until its answer is printed. Thread-safe.
class AnswerPrinter {
public:
    void expect(std::uint64_t line, std::string id) {
        const std::scoped_lock lock{mutex_};
        ids_[line] = std::move(id);
    }

    void print(const std::vector<SharePool::Answer>& answers) {
        std::string text;
        for (const auto& [share, hash, error] : answers) {
            text += fmt::format(R"({{"id":{},)", take_id(share.id));
            text += error ? R"("error":)" + json_line(error->what()) : fmt::format(R"("hash":"{}")", to_hex(hash));
            if (!error && (share.claim || share.target)) text += fmt::format(R"(,"valid":{})", share.is_valid(hash));
            text += "}\n";
            if (error && error->status() != Status::bad_input) ++card_failures;
        }
        print_now(text);
    }

    std::atomic<std::uint64_t> card_failures = 0;

private:
    std::string take_id(std::uint64_t line) {
        const std::scoped_lock lock{mutex_};
        return std::move(ids_.extract(line).mapped());
    }

    std::mutex mutex_;
    std::map<std::uint64_t, std::string> ids_;
};

/// Where the CPU hashes too, cards are optional. An OpenCL device that is no GPU would only take cores from it.
std::vector<OpenCard> cards_to_verify_on(const DeviceChoice& choice, unsigned cpu_threads) {
    if (cpu_threads == 0 || !choice.devices.empty()) return open_cards(choice, Autotune::off);
    std::ignore = load_settings(choice);  // A broken config is an error even with no card.
    try {
        const auto is_gpu = [](const opencl::Device& device) { return device.description.device_type == "GPU"; };
        if (std::ranges::any_of(opencl::find_devices(), is_gpu)) return open_cards(choice, Autotune::off);
        log::info("there is no GPU, so the CPU hashes every share");
    } catch (const Error& error) {
        log::warning("the CPU hashes every share, for want of a card: {}", error.what());
    }
    return {};
}

}  // namespace

void run_verify(const VerifyOptions& options) {
    const unsigned cpu_threads = options.cpu_threads.value_or(CpuWorkers::usual_threads());
    AnswerPrinter printer;
    ShareService service{cards_to_verify_on(options.choice, cpu_threads), cpu_threads,
                         std::bind_front(&AnswerPrinter::print, &printer)};
    LineReader reader{"-"};
    while (true) {
        std::string id = "null";
        try {
            const std::optional<std::string> line = reader.next();
            if (!line) break;
            if (line->find_first_not_of(" \t") == std::string::npos) continue;
            Share share = read_share(*line, id);
            printer.expect(share.id = reader.line_number(), id);
            service.add(std::move(share));
        } catch (const Error& error) {
            if (error.status() != Status::bad_input) throw;
            printer.expect(reader.line_number(), id);
            service.refuse(reader.line_number(), error);
        }
    }
    service.finish();
    if (printer.card_failures == 0) return;
    throw Error{Status::device_failed,
                fmt::format("no card could hash {} of the shares; run cnocl check", printer.card_failures.load())};
}

}  // namespace cnocl::cli
