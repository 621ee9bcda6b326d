#include "autotune/output/summary.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "autotune/output/progress.hpp"
#include "backend/config/config_file.hpp"
#include "backend/gpus/limits.hpp"
#include "support/text.hpp"

namespace cnocl::autotune {
namespace {

/// An unproved lead this large is worth a longer run.
constexpr double promising_lead = 1.02;

/// In the figures that the table shows. The ranking also counts the work that is lost at each new job.
std::string gain_text(const Standing& entry, const Standing& baseline, Objective objective) {
    const auto figure = [&](const Standing& each) {
        return objective == Objective::speed ? each.hashes_per_s : each.hashes_per_joule();
    };
    if (entry.status != TrialStatus::ok || baseline.status != TrialStatus::ok || figure(baseline) == 0) return "-";
    return fmt::format("{:+.1f}%", 100 * (figure(entry) / figure(baseline) - 1));
}

std::vector<std::string> finalist_row(const Standing& each, const Summary& summary) {
    const Decision& decision = summary.decision;
    std::vector<std::string_view> roles;
    if (each.candidate == decision.winner->candidate) roles.emplace_back("chosen");
    if (each.candidate == decision.baseline.candidate) roles.emplace_back("default");
    if (each.status != TrialStatus::ok) roles.push_back(name_of(each.status));
    return {fmt::format("{}", fmt::join(roles, ", ")),
            each.status == TrialStatus::ok ? rate_text(each.hashes_per_s) : "-",
            each.runs > 1 ? fmt::format("{:.1f}%", 100 * each.deviation / each.hashes_per_s) : "-",
            std::to_string(each.runs),
            gain_text(each, decision.baseline, summary.objective),
            std::to_string(mebibytes_needed(each.bytes)),
            rate_text(each.watts),
            rate_text(each.hashes_per_joule()),
            describe(each.candidate, decision.baseline.candidate)};
}

/// An entry for each card, with the winner's values.
Json card_entries(const Summary& summary, const Json& after_algo) {
    const Candidate& best = summary.decision.winner->candidate;
    const Algorithm& algorithm = summary.space.algorithm();
    KnobValues values = values_of(best.settings);
    for (const Knob& knob : knobs()) {
        if (!knob.matters(algorithm, best.settings)) values.erase(knob.key);
    }
    Json entries = Json::array();
    for (const opencl::Description& card : summary.cards) {
        Json& entry = entries.emplace_back(
            Json{{"device", card.pci.empty() ? Json(card.index) : Json(card.pci)}, {"algo", algorithm.name}});
        entry.update(after_algo);
        entry.update(values_to_json(values));
    }
    return entries;
}

Json devices_json(const Summary& summary) {
    return card_entries(summary, {{"streams", summary.decision.winner->candidate.streams}});
}

Json threads_json(const Summary& summary) {
    Json threads = Json::array();
    for (const Json& entry : card_entries(summary, Json::object())) {
        threads.insert(threads.end(), summary.decision.winner->candidate.streams, entry);
    }
    return threads;
}

std::string_view saving_text(Saving saving) {
    switch (saving) {
        case Saving::saved:
            return "This is saved, and cnocl uses it from now on.";
        case Saving::faster_exists:
            return "This is not saved, since the saved result is faster; cnocl tuned forget removes that one.";
        case Saving::not_wanted:
        case Saving::too_short:
            break;
    }
    return "This is not saved.";
}

Json ranked_json(const Standing& entry) {
    const bool ok = entry.status == TrialStatus::ok;
    Json object{{"status", name_of(entry.status)},
                {"hashes_per_s", ok ? entry.hashes_per_s : 0},
                {"deviation", entry.runs > 1 ? Json(entry.deviation) : Json()},
                {"runs", entry.runs},
                {"memory_bytes", entry.bytes},
                {"watts", or_null(entry.watts)},
                {"hashes_per_joule", or_null(entry.hashes_per_joule())}};
    object.update(candidate_to_json(entry.candidate));
    return object;
}

Json summary_json(const Summary& summary) {
    Json object{{"algo", summary.space.algorithm().name},
                {"device", description_to_json(summary.space.device())},
                {"objective", summary.objective == Objective::speed ? "speed" : "efficiency"},
                {"best", ranked_json(*summary.decision.winner)},
                {"default", ranked_json(summary.decision.baseline)},
                {"threads", threads_json(summary)},
                {"devices", devices_json(summary)},
                {"saved", summary.saving == Saving::saved},
                {"journal", summary.journal.string()},
                {"resumed_trials", summary.resumed}};
    for (const Standing& each : summary.decision.finalists) object["finalists"].push_back(ranked_json(each));
    for (const Trial& trial : summary.trials) object["trials"].push_back(trial_to_json(trial));
    return object;
}

}  // namespace

std::string title(const Space& space) {
    return printable(fmt::format("{} on {}", space.algorithm().name, label(space.device())));
}

std::string headline(const Summary& summary) {
    const Standing& best = *summary.decision.winner;
    const Standing& baseline = summary.decision.baseline;
    std::string rate = rate_text(best.hashes_per_s) + " H/s";
    if (best.watts > 0) rate += fmt::format(" and {} H/J", rate_text(best.hashes_per_joule()));
    if (baseline.status != TrialStatus::ok)
        return fmt::format("{}; the default did not work ({}).", rate, name_of(baseline.status));
    if (best.candidate != baseline.candidate) {
        return fmt::format(
            "{}: {} in {} over the default{}.", rate, gain_text(best, baseline, summary.objective),
            summary.objective == Objective::speed ? "speed" : "efficiency",
            best.candidate.hashes() < baseline.candidate.hashes() ? ", and less is lost at each new job" : "");
    }
    if (summary.saving == Saving::too_short) {
        return rate + "; there was time to measure only the default. Run it again with more --seconds.";
    }
    if (summary.saving == Saving::faster_exists) return rate + "; nothing in this run beat its starting point.";
    if (baseline.runs < 2) return rate + "; the default stays, since time ran out before the finals. Raise --seconds.";
    const Standing& leader = summary.decision.finalists.front();
    if (leader.score > promising_lead * baseline.score) {
        return fmt::format(
            "{}; the default stays, since the runs were too few or too uneven to prove a lead of {}. "
            "Stop other work on the card, or raise --seconds.",
            rate, gain_text(leader, baseline, summary.objective));
    }
    return rate + "; the default stays, since nothing beat it beyond noise.";
}

std::vector<std::vector<std::string>> finalist_rows(const Summary& summary) {
    std::vector<std::vector<std::string>> rows{{"", "H/s", "spread", "runs", "gain", "MiB", "W", "H/J",
                                                "streams x intensity, and what differs from the default"}};
    for (const Standing& each : summary.decision.finalists) rows.push_back(finalist_row(each, summary));
    if (summary.decision.winner->watts == 0) {
        for (auto& row : rows) row.erase(row.end() - 3, row.end() - 1);  // No power figures.
    }
    return rows;
}

std::string winner_config(const Summary& summary) {
    return json_text({{"version", config_version}, {"devices", devices_json(summary)}}, 2);
}

std::string summary_text(const Summary& summary) {
    const std::vector<std::vector<std::string>> rows = finalist_rows(summary);
    return fmt::format("{}, after {} trials\n\n{}\n{}\n{} As a config:\n\n{}\n", title(summary.space),
                       summary.trials.size(), table_text(rows, std::string(rows.front().size() - 1, '>') + '<'),
                       headline(summary), saving_text(summary.saving), winner_config(summary));
}

std::string summaries_json(std::span<const Summary> summaries) {
    Json object = summary_json(summaries.front());
    for (const Summary& summary : summaries) object["results"].push_back(summary_json(summary));
    return json_text(object);
}

}  // namespace cnocl::autotune
