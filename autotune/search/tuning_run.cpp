#include "autotune/search/tuning_run.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace cnocl::autotune {

Candidate candidate_of(const std::vector<StreamPlan>& streams) {
    const auto intensity = [](const StreamPlan& stream) { return stream.settings.intensity; };
    return {std::ranges::min(streams, {}, intensity).settings, static_cast<std::uint32_t>(streams.size())};
}

std::string setup_of(const opencl::Description& device, std::string_view flags, const Pins& pins) {
    std::string text = fmt::format("driver {}, kernels {}{}", device.driver_version, kernels_fingerprint(), flags);
    for (const auto& [key, values] : pins) text += fmt::format(", {} {}", key, fmt::join(values, "/"));
    return text;
}

TuningRun open_run(const Space& space, const Journal& journal, const std::string& setup, bool resume) {
    if (const std::vector<TuningRun> runs = journal.read(); resume && !runs.empty() && runs.back().setup == setup) {
        const TuningRun& last = runs.back();
        // A decided run has saved its winner, which is now the baseline, so its old baseline cannot be compared.
        if (last.state == TuningRun::State::decided) return last;
        if (last.state == TuningRun::State::open && last.baseline == space.baseline()) return last;
    }
    TuningRun run{space.device(), std::string{space.algorithm().name}, setup, space.baseline()};
    journal.begin(run);
    return run;
}

History read_history(const Space& space, const Journal& journal, Objective objective) {
    std::vector<TuningRun> runs = journal.read();
    if (runs.empty()) return {space, objective};
    const std::vector<Trial> trials = runs.back().trials;
    runs.pop_back();
    std::vector<Trial> faults;
    for (const TuningRun& run : runs) {
        if (!run.setup.starts_with(setup_of(space.device(), "", {}))) continue;
        std::ranges::copy_if(run.trials, std::back_inserter(faults), [](const Trial& trial) {
            return trial.status == TrialStatus::wrong || trial.status == TrialStatus::crashed;
        });
    }
    return {space, objective, trials, faults};
}

Tuning tuning_of(const Standing& winner, const Pins& pins, const Conditions& conditions, Raced raced) {
    KnobValues values = values_of(winner.candidate.settings);
    for (const Knob& knob : knobs()) {
        if (knob.candidates.empty() && knob.key != "intensity" && !pins.contains(knob.key)) values.erase(knob.key);
    }
    return {winner.candidate.streams, values, winner.hashes_per_s, conditions, raced};
}

bool was_too_short(const History& history) {
    const Space& space = history.space();
    const auto can_move = [&](const Group& group) {
        return space.moved(space.baseline(), group, 1) || space.moved(space.baseline(), group, -1);
    };
    const auto is_other = [&](const Trial& trial) { return trial.candidate != space.baseline(); };
    return std::ranges::any_of(space.groups(), can_move) && std::ranges::none_of(history.trials(), is_other);
}

}  // namespace cnocl::autotune
