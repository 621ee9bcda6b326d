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

/// An unproved lead this large is worth a word.
constexpr double promising_lead = 1.02;

/// In the figures that the table shows. The ranking also counts the work that is lost at each new job.
std::string gain_text(const Standing& entry, const Standing& baseline) {
    if (entry.status != TrialStatus::ok || baseline.status != TrialStatus::ok || entry.share == 0) return "-";
    return fmt::format("{:+.1f}%", 100 * (entry.share - 1));
}

std::vector<std::string> finalist_row(const Standing& each, const Summary& summary) {
    const Decision& decision = summary.decision;
    std::vector<std::string_view> roles;
    if (each.candidate == decision.winner->candidate) roles.emplace_back("chosen");
    if (each.candidate == decision.baseline.candidate) roles.emplace_back("default");
    if (each.candidate == summary.space.rival()) roles.emplace_back("profile");
    if (each.status != TrialStatus::ok) roles.push_back(name_of(each.status));
    return {fmt::format("{}", fmt::join(roles, ", ")),
            each.status == TrialStatus::ok ? rate_text(each.hashes_per_s) : "-",
            each.runs > 1 ? fmt::format("{:.1f}%", 100 * each.deviation / each.hashes_per_s) : "-",
            std::to_string(each.runs),
            gain_text(each, decision.baseline),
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

std::string_view saving_text(const Summary& summary) {
    switch (summary.saving) {
        case Saving::saved:
            return summary.lines_to_delete.empty() ? "This is saved, and cnocl uses it from now on." : "This is saved.";
        case Saving::faster_exists:
            return "This is not saved, since the saved result is faster; cnocl tuned forget removes that one.";
        case Saving::not_wanted:
        case Saving::unproved:
            break;
    }
    return "This is not saved.";
}

/// What is left for the user to do, in whole lines.
std::string advice_text(const Summary& summary) {
    std::string text;
    if (summary.had_miner) {
        text = "A miner was using the card, so the search is not finished. Stop it, and run this again.\n";
    } else if (!summary.is_finished()) {
        text = "The search is not finished, since it needs more undisturbed time. Run this again to go on with it.\n";
    }
    if (summary.lines_to_delete.empty()) return text;
    return text + fmt::format("The config's values come first. To gain from this, delete in {}:\n  {}\n",
                              printable(summary.config_file), fmt::join(summary.lines_to_delete, "\n  "));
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
                {"finished", summary.is_finished()},
                {"lines_to_delete", summary.lines_to_delete},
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
            "{}: {} in {} over the default{}.", rate, gain_text(best, baseline),
            summary.objective == Objective::speed ? "speed" : "efficiency",
            best.candidate.hashes() < baseline.candidate.hashes() ? ", and less is lost at each new job" : "");
    }
    if (summary.saving == Saving::faster_exists) return rate + "; nothing in this run beat its starting point.";
    if (const Standing& leader = summary.decision.finalists.front(); leader.share > promising_lead) {
        return fmt::format("{}; the default stays, since the runs were too few or too uneven to prove a lead of {}.",
                           rate, gain_text(leader, baseline));
    }
    return rate + (summary.is_finished() ? "; the default stays, since nothing beat it beyond noise."
                                         : "; the default stays, since no gain is proved so far.");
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
    return fmt::format("{}, after {} trials\n\n{}\n{}\n{}{} As a config:\n\n{}\n", title(summary.space),
                       summary.trials.size(), table_text(rows, std::string(rows.front().size() - 1, '>') + '<'),
                       headline(summary), advice_text(summary), saving_text(summary), winner_config(summary));
}

std::string summaries_json(std::span<const Summary> summaries) {
    Json object = summary_json(summaries.front());
    for (const Summary& summary : summaries) object["results"].push_back(summary_json(summary));
    return json_text(object);
}

}  // namespace cnocl::autotune
