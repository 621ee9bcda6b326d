#include "autotune/search/tuning_run.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "backend/plan/tuned.hpp"

namespace cnocl::autotune {
namespace {

/// Only the knobs that were searched or pinned are saved. Driver workarounds and time limits then keep coming from the
/// profile, also when the file is copied to another rig.
KnobValues tuned_values(const Settings& settings, const Pins& pins) {
    KnobValues values = values_of(settings);
    for (const Knob& knob : knobs()) {
        if (knob.candidates.empty() && knob.key != "intensity" && !pins.contains(knob.key)) values.erase(knob.key);
    }
    return values;
}

bool tried_only_the_default(const Space& space, std::span<const Trial> trials) {
    const auto is_other = [&](const Candidate& each) { return space.identity(each) != space.identity(space.start()); };
    const auto offers_other = [&](const Axis& axis) {
        return std::ranges::any_of(axis.values, [&](std::uint32_t value) {
            return is_other(space.with(space.start(), axis, value).value_or(space.start()));
        });
    };
    const auto settles_other = [&](const Trial& trial) {
        return is_other(trial.candidate) && (trial.stage != TrialStage::screen || trial.status != TrialStatus::ok);
    };
    return std::ranges::any_of(space.axes(), offers_other) && std::ranges::none_of(trials, settles_other);
}

bool saved_result_is_faster(const Space& space, const RankedCandidate& winner) {
    const std::optional<Tuning> saved = find_tuning(load_tuned(), space.device(), space.algorithm());
    if (!saved) return false;
    const Candidate earlier{with_values(space.start().settings, saved->values), saved->streams};
    if (earlier == space.start() || earlier == winner.candidate) return false;
    return saved->hashes_per_s * useful_share(earlier.hashes(), saved->hashes_per_s) >
           winner.rate.mean * useful_share(winner.candidate.hashes(), winner.rate.mean);
}

}  // namespace

Candidate candidate_of(const Plan& plan) {
    const auto intensity = [](const StreamPlan& stream) { return stream.settings.intensity; };
    return {std::ranges::min(plan.streams, {}, intensity).settings, static_cast<std::uint32_t>(plan.streams.size())};
}

std::string setup_of(const opencl::Description& device, std::string_view flags, const Pins& pins) {
    std::string text = fmt::format("driver {}, kernels {}{}", device.driver_version, kernels_fingerprint(), flags);
    for (const auto& [key, values] : pins) text += fmt::format(", {} {}", key, fmt::join(values, "/"));
    return text;
}

TuningRun open_run(const Space& space, const Journal& journal, const std::string& setup, bool resume) {
    TuningRun run{space.device(), std::string{space.algorithm().name}, setup, space.start()};
    const std::vector<TuningRun> runs = journal.read();
    const bool same_setup = resume && !runs.empty() && runs.back().setup == setup;
    // A decided run has saved its winner, which is now the default, so its old default cannot be compared.
    if (same_setup && runs.back().state == TuningRun::State::decided) return runs.back();
    if (same_setup && runs.back().state == TuningRun::State::open && runs.back().usual == run.usual) {
        run = runs.back();
        // Some drivers refuse memory with the code of any other failure.
        std::erase_if(run.trials, [](const Trial& trial) {
            return trial.status == TrialStatus::out_of_memory || trial.status == TrialStatus::failed;
        });
    } else {
        journal.begin(run);
    }

    run.fatal.clear();
    for (const TuningRun& earlier : runs) {
        if (earlier.device.driver_version != run.device.driver_version) continue;
        run.fatal.insert(run.fatal.end(), earlier.fatal.begin(), earlier.fatal.end());
    }
    return run;
}

double spent_seconds(const TuningRun& run, double budget_s, double most_share) {
    double spent_s = 0;
    for (const Trial& trial : run.trials) spent_s += trial.seconds;
    return std::min(spent_s, most_share * budget_s);
}

Saving save_winner(const Space& space, std::span<const Trial> trials, const RankedCandidate& winner, const Pins& pins) {
    if (tried_only_the_default(space, trials)) return Saving::too_short;
    if (saved_result_is_faster(space, winner)) return Saving::faster_exists;
    save_tuning(space.device(), space.algorithm(),
                {winner.candidate.streams, tuned_values(winner.candidate.settings, pins), winner.rate.mean});
    return Saving::saved;
}

}  // namespace cnocl::autotune
