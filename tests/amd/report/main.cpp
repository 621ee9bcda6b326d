// The program behind scripts/amd-report, which has the usage text.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <map>
#include <nlohmann/json.hpp>
#include <set>
#include <stdexcept>

#include "backend/core/knob_values.hpp"
#include "tests/amd/harness/budgets.hpp"

namespace cnocl::test {
namespace {

struct Options {
    bool json = false;
    bool full = false;
    std::vector<AmdCard> cards;
    std::vector<std::string> algorithms;  ///< Empty for each card's sample.
};

/// The names in a list with commas, or all the known ones if the list is empty.
std::set<std::string> chosen(const std::string& option, const std::string& list, const std::set<std::string>& known) {
    std::set<std::string> names;
    for (const std::string_view name : split_words(list, ",")) {
        if (!known.contains(*names.emplace(name).first)) {
            throw std::invalid_argument{fmt::format("{} takes {}, not {:?}", option, fmt::join(known, ", "), name)};
        }
    }
    return names.empty() ? known : names;
}

Options parse_options(const std::vector<std::string>& words) {
    Options options;
    std::map<std::string, std::string> lists{{"--target", ""}, {"--division", ""}, {"--algo", ""}};
    for (std::size_t i = 0; i < words.size(); ++i) {
        const auto list = lists.find(words[i]);
        if (words[i] == "--json") {
            options.json = true;
        } else if (words[i] == "--full") {
            options.full = true;
        } else if (list == lists.end()) {
            throw std::invalid_argument{fmt::format("there is no option {:?}; see --help", words[i])};
        } else if (++i == words.size()) {
            throw std::invalid_argument{list->first + " needs a value; see --help"};
        } else {
            list->second = words[i];
        }
    }

    std::set<std::string> targets;
    for (const AmdCard& card : amd_cards()) targets.insert(card.target);
    targets = chosen("--target", lists["--target"], targets);
    const std::set<std::string> divisions = chosen("--division", lists["--division"], {"driver", "mesa"});
    for (const AmdCard& card : amd_cards()) {
        if (targets.contains(card.target) && divisions.contains(card.division())) options.cards.push_back(card);
    }
    if (lists["--algo"] == "all") {
        for (const Algorithm& algorithm : algorithms()) options.algorithms.emplace_back(algorithm.name);
    } else {
        for (const std::string_view name : split_words(lists["--algo"], ",")) {
            options.algorithms.emplace_back(algorithm_named(name).name);
        }
    }
    return options;
}

double in_tenths(double count) {
    return std::round(10 * count) / 10;
}

double slots_per_hash(const Execution& row) {
    return row.mix.step.slots / row.mix.hashes_per_wave;
}

nlohmann::ordered_json as_json(const Execution& row) {
    nlohmann::ordered_json keccak;
    if (row.keccak_slots()) keccak = in_tenths(*row.keccak_slots());
    const auto cycles = [&](Phase phase) { return std::lround(row.cycles[phase]); };
    return {{"target", row.target},
            {"division", row.division},
            {"algo", row.algorithm},
            {"right", row.right},
            {"loop_slots", in_tenths(row.mix.step.slots)},
            {"slots_per_hash", in_tenths(slots_per_hash(row))},
            {"vgprs", row.mix.resources.vgprs},
            {"scratch_bytes", row.scratch_bytes()},
            {"waves_per_simd", row.mix.resources.waves_per_simd},
            {"loop_barriers", row.mix.step.barriers},
            {"fill_slots", in_tenths(row.fill.step.slots)},
            {"fold_slots", in_tenths(row.fold.step.slots)},
            {"keccak_round_slots", keccak},
            {"fold_passes", std::round(100 * row.fold_passes()) / 100},
            {"cycles_per_hash", std::lround(row.cycles_per_hash())},
            {"cycles_by_phase",
             {{"fill", cycles(Phase::cn0)},
              {"loop", cycles(Phase::cn1)},
              {"fold", cycles(Phase::cn2)},
              {"final", cycles(Phase::finalize)}}},
            {"cycle_weights", {{"slot", row.cycles_per_slot}, {"pass", amd::cycles_per_pass}}},
            {"failures", failures_of(row)}};
}

constexpr const char* columns = "{:<10}{:<9}{:<15}{:<6}{:>7}{:>9}{:>9}{:>6}{:>6}{:>8}{:>7}{:>6}{:>7}{:>7}{:>8}  {}\n";

void print_row(const Execution& row) {
    const auto whole = [](double count) { return std::lround(count); };
    const auto thousands = [&](Phase phase) { return whole(row.cycles[phase] / 1000); };
    fmt::print(columns, row.target, row.division, row.algorithm, row.right ? "yes" : "NO", whole(row.mix.step.slots),
               fmt::format("{:.1f}", slots_per_hash(row)), whole(row.mix.step.barriers), row.mix.resources.vgprs,
               row.mix.resources.waves_per_simd, row.scratch_bytes(), whole(row.fill.step.slots),
               whole(row.fold.step.slots), row.keccak_slots() ? std::to_string(whole(*row.keccak_slots())) : "",
               fmt::format("{:.2f}", row.fold_passes()), whole(row.cycles_per_hash() / 1000),
               fmt::format("{} + {} + {} + {}", thousands(Phase::cn0), thousands(Phase::cn1), thousands(Phase::cn2),
                           thousands(Phase::finalize)));
    std::fflush(stdout);
}

int report(const Options& options) {
    if (!options.json) {
        fmt::print(
            "These are counts from clang 19, not speeds: issue slots for one wave and step, passes of local memory "
            "for\n"
            "one of the fold's look-ups, and thousands of cycles of one compute unit for a whole hash. A kernel's "
            "cycles\n"
            "are its slots (weight {} on GCN, {} on RDNA) or its passes (weight {}), whichever come to more.\n\n",
            amd::cycles_per_slot(9), amd::cycles_per_slot(10), amd::cycles_per_pass);
        fmt::print(columns, "target", "division", "algo", "right", "loop", "per hash", "barriers", "vgprs", "waves",
                   "scratch", "fill", "fold", "keccak", "passes", "cycles", "fill + loop + fold + final");
    }
    int status = 0;
    nlohmann::ordered_json rows = nlohmann::ordered_json::array();
    for (const AmdCard& card : options.cards) {
        for (const std::string& name : options.algorithms.empty() ? sampled_algorithms(card) : options.algorithms) {
            const Algorithm& algorithm = algorithm_named(name);
            const Execution row =
                execute(compile_job(card, options.full ? sample_job(algorithm) : brief_job(algorithm)));
            rows.push_back(as_json(row));
            if (!options.json) print_row(row);
            for (const std::string& failure : failures_of(row)) {
                fmt::print(stderr, "amd-report: {} {} {}: {}\n", row.target, row.division, name, failure);
                status = 1;
            }
        }
    }
    if (options.json) fmt::print("{}\n", rows.dump(2));
    return status;
}

}  // namespace
}  // namespace cnocl::test

int main(int argc, char** argv) {
    int status_on_error = 2;
    try {
        const cnocl::test::Options options = cnocl::test::parse_options({argv + 1, argv + argc});
        status_on_error = 1;
        return cnocl::test::report(options);
    } catch (const std::exception& error) {
        fmt::print(stderr, "amd-report: {}\n", error.what());
        return status_on_error;
    }
}
