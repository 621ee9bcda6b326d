#include "cli/tuned.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "autotune/search/journal.hpp"
#include "backend/config/config.hpp"
#include "backend/config/descriptions.hpp"
#include "backend/config/json.hpp"
#include "backend/plan/tuned.hpp"
#include "cli/cards.hpp"
#include "cli/output.hpp"
#include "support/log.hpp"
#include "support/table.hpp"
#include "support/text.hpp"

namespace cnocl::cli {
namespace {

/// Which results the options mean. The file may be another rig's, so no card need be here.
class TunedFilter {
public:
    explicit TunedFilter(const TunedOptions& options)
        : selectors_{options.devices},
          algorithms_{chosen_algorithms(options.algos)},
          here_{describe_devices_if_any()} {}

    [[nodiscard]] bool operator()(const TunedResult& result) const {
        const auto means = [&](const std::string& selector) {
            return lower_case(selector) == "all" || lower_case(selector) == result.key.chip ||
                   std::ranges::any_of(cards_of(result), [&](const auto& card) { return selects(selector, card); });
        };
        return (algorithms_.empty() || std::ranges::count(algorithms_, result.key.algo, &Algorithm::name) > 0) &&
               (selectors_.empty() || std::ranges::any_of(selectors_, means));
    }

    [[nodiscard]] std::vector<opencl::Description> cards_of(const TunedResult& result) const {
        std::vector<opencl::Description> cards = here_;
        std::erase_if(cards, [&](const opencl::Description& card) { return !is_for(result, card); });
        return cards;
    }

private:
    std::vector<std::string> selectors_;
    std::vector<Algorithm> algorithms_;
    std::vector<opencl::Description> here_;
};

std::string remark_on(const Tuning& tuning) {
    std::vector<std::string> remarks;
    if (tuning.raced == Raced::lost) remarks.emplace_back("not used, since the profile is faster");
    if (!tuning.is_finished) remarks.emplace_back("its search is not finished");
    if (!tuning.conditions.empty()) remarks.push_back(fmt::format("only with {}", fmt::join(tuning.conditions, ", ")));
    return fmt::format("{}", fmt::join(remarks, "; "));
}

void print_results(const std::vector<TunedResult>& results, const TunedFilter& filter, bool json) {
    Json list = Json::array();
    std::vector<TableRow> rows{{"chip", "units", "MiB", "algo", "H/s", "streams", "intensity", "devices here", ""}};
    for (const TunedResult& result : results) {
        const auto& [chip, units, memory_mib, algo] = result.key;
        const Tuning& tuning = result.tuning;
        Json indexes = Json::array();
        std::string here;
        for (const opencl::Description& card : filter.cards_of(result)) {
            indexes.push_back(card.index);
            here += fmt::format("{} ", card.index);
        }
        list.emplace_back(result_to_json(result))["devices"] = indexes;
        rows.push_back({chip, std::to_string(units), std::to_string(memory_mib), algo, rate_text(tuning.hashes_per_s),
                        std::to_string(tuning.streams),
                        tuning.values.contains("intensity") ? std::to_string(tuning.values.at("intensity")) : "-",
                        here.empty() ? "none" : here, remark_on(tuning)});
    }
    if (json) return print_now(json_text({{"file", tuned_file().string()}, {"results", list}}));
    print_now(results.empty() ? printable(fmt::format("No tuned results to show from {}", tuned_file().string())) + "\n"
                              : table_text(rows, "<>><>>><<"));
}

}  // namespace

void run_tuned_list(const TunedOptions& options) {
    const TunedFilter filter{options};
    std::vector<TunedResult> results = load_tuned();
    std::erase_if(results, [&](const TunedResult& result) { return !filter(result); });
    print_results(results, filter, options.json);
}

void run_tuned_forget(const TunedOptions& options) {
    if (!options.all && options.algos.empty() && options.devices.empty()) {
        throw Error{Status::bad_input, "say which results to forget, with --algo, --device or both, or give --all"};
    }
    const TunedFilter filter{options};
    const std::vector<TunedResult> forgotten = forget_tunings(filter);
    for (const autotune::Journal& journal : autotune::all_journals()) {
        const std::vector<autotune::TuningRun> runs = journal.read();
        const Algorithm* const algorithm = runs.empty() ? nullptr : find_algorithm(runs.back().algo);
        if (algorithm == nullptr || !filter({tuned_key(runs.back().device, *algorithm)})) continue;
        if (const auto lock = journal.try_lock()) {
            std::filesystem::remove(journal.file());
        } else {
            log::warning("{} is kept, since a tuner is using it", journal.file().string());
        }
    }
    if (!options.json && !forgotten.empty()) print_now("Forgotten:\n");
    print_results(forgotten, filter, options.json);
}

}  // namespace cnocl::cli
