#include "autotune/output/summary.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "autotune/output/progress.hpp"
#include "backend/gpus/limits.hpp"
#include "support/text.hpp"

namespace cnocl::autotune {
namespace {

/// An unproved lead this large is worth a longer run.
constexpr double promising_lead = 1.02;

std::string gain_text(const Standing& standing, const Standing& usual) {
    if (standing.status != Outcome::ok || usual.status != Outcome::ok || usual.score.mean == 0) return "-";
    return fmt::format("{:+.1f}%", 100 * (standing.score.mean / usual.score.mean - 1));
}

std::vector<std::string> finalist_row(const Standing& each, const Verdict& verdict) {
    std::vector<std::string_view> roles;
    if (each.candidate == verdict.winner->candidate) roles.emplace_back("chosen");
    if (each.candidate == verdict.usual.candidate) roles.emplace_back("default");
    if (each.status != Outcome::ok) roles.push_back(name_of(each.status));
    return {fmt::format("{}", fmt::join(roles, ", ")),
            each.status == Outcome::ok ? rate_text(each.rate.mean) : "-",
            each.rate.count > 1 ? fmt::format("{:.1f}%", 100 * each.rate.deviation / each.rate.mean) : "-",
            std::to_string(each.rate.count),
            gain_text(each, verdict.usual),
            std::to_string(mebibytes_needed(each.bytes)),
            rate_text(each.watts),
            rate_text(each.hashes_per_joule()),
            describe(each.candidate, verdict.usual.candidate)};
}

Json threads_json(const Result& result) {
    const Candidate& best = result.verdict.winner->candidate;
    const Algorithm& algorithm = result.space.algorithm();
    KnobValues values = values_of(best.settings);
    for (const Knob& knob : knobs()) {
        if (!knob.matters(algorithm, best.settings)) values.erase(knob.key);
    }
    Json threads = Json::array();
    for (const opencl::Description& card : result.cards) {
        Json thread{{"device", card.pci.empty() ? Json(card.index) : Json(card.pci)}, {"algo", algorithm.name}};
        thread.update(values_to_json(values));
        threads.insert(threads.end(), best.streams, thread);
    }
    return threads;
}

Json standing_json(const Standing& standing) {
    const bool ok = standing.status == Outcome::ok;
    Json object{{"status", name_of(standing.status)},
                {"hashes_per_s", ok ? standing.rate.mean : 0},
                {"deviation", standing.rate.count > 1 ? Json(standing.rate.deviation) : Json()},
                {"runs", standing.rate.count},
                {"memory_bytes", standing.bytes},
                {"watts", standing.watts > 0 ? Json(standing.watts) : Json()},
                {"hashes_per_joule", standing.watts > 0 ? Json(standing.hashes_per_joule()) : Json()}};
    object.update(candidate_to_json(standing.candidate));
    return object;
}

Json result_json(const Result& result) {
    Json object{{"algo", result.space.algorithm().name},
                {"device", description_to_json(result.space.device())},
                {"objective", result.objective == Objective::speed ? "speed" : "efficiency"},
                {"best", standing_json(*result.verdict.winner)},
                {"default", standing_json(result.verdict.usual)},
                {"threads", threads_json(result)},
                {"journal", result.journal.string()},
                {"resumed_trials", result.resumed}};
    for (const Standing& each : result.verdict.finalists) object["finalists"].push_back(standing_json(each));
    for (const Trial& trial : result.trials) object["trials"].push_back(trial_to_json(trial));
    return object;
}

}  // namespace

std::string title(const Space& space) {
    return printable(fmt::format("{} on {}", space.algorithm().name, label(space.device())));
}

std::string headline(const Result& result) {
    const Standing& best = *result.verdict.winner;
    const Standing& usual = result.verdict.usual;
    std::string rate = rate_text(best.rate.mean) + " H/s";
    if (best.watts > 0) rate += fmt::format(" and {} H/J", rate_text(best.hashes_per_joule()));
    if (usual.status != Outcome::ok)
        return fmt::format("{}; the default did not work ({}).", rate, name_of(usual.status));
    if (best.candidate != usual.candidate) {
        return fmt::format("{}: {} in {} over the default.", rate, gain_text(best, usual),
                           result.objective == Objective::speed ? "speed" : "efficiency");
    }
    if (usual.rate.count < 2)
        return rate + "; the default stays, since time ran out before the finals. Raise --seconds.";
    const Standing& leader = result.verdict.finalists.front();
    if (leader.score.mean > promising_lead * usual.score.mean) {
        return fmt::format(
            "{}; the default stays, since the runs were too few or too uneven to prove a lead of {}. "
            "Stop other work on the card, or raise --seconds.",
            rate, gain_text(leader, usual));
    }
    return rate + "; the default stays, since nothing beat it beyond noise.";
}

std::vector<std::vector<std::string>> finalist_rows(const Result& result) {
    std::vector<std::vector<std::string>> rows{{"", "H/s", "spread", "runs", "gain", "MiB", "W", "H/J",
                                                "streams x intensity, and what differs from the default"}};
    for (const Standing& each : result.verdict.finalists) rows.push_back(finalist_row(each, result.verdict));
    if (result.verdict.winner->watts == 0) {
        for (auto& row : rows) row.erase(row.end() - 3, row.end() - 1);  // No power figures.
    }
    return rows;
}

std::string thread_config(const Result& result) {
    std::string text;
    for (const Json& thread : threads_json(result)) text += (text.empty() ? "  " : ",\n  ") + json_line(thread);
    return fmt::format("{{\"version\": 1, \"threads\": [\n{}\n]}}\n", text);
}

std::string result_text(const Result& result) {
    const std::vector<std::vector<std::string>> rows = finalist_rows(result);
    std::vector<std::size_t> widths(rows.front().size() - 1);
    for (const auto& row : rows) {
        for (std::size_t i = 0; i < widths.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
    }
    std::string text = fmt::format("{}, after {} trials\n\n", title(result.space), result.trials.size());
    for (const auto& row : rows) {
        for (std::size_t i = 0; i < widths.size(); ++i) text += fmt::format("{:>{}}  ", row[i], widths[i]);
        text += row.back() + "\n";
    }
    return text + fmt::format("\n{}\nThis is saved, and cnocl uses it from its next start. As a config:\n\n{}\n",
                              headline(result), thread_config(result));
}

std::string results_json(std::span<const Result> results) {
    Json object = result_json(results.front());
    for (const Result& result : results) object["results"].push_back(result_json(result));
    return json_text(object);
}

}  // namespace cnocl::autotune
