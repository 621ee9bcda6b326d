#include "autotune/search/tuning_run.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace cnocl::autotune {
namespace {

std::string driver_and_kernels(const opencl::Description& device) {
    return fmt::format("driver {}, kernels {}", device.driver_version, kernels_fingerprint());
}

}  // namespace

Candidate candidate_of(const std::vector<StreamPlan>& streams) {
    const auto intensity = [](const StreamPlan& stream) { return stream.settings.intensity; };
    return {std::ranges::min(streams, {}, intensity).settings, static_cast<std::uint32_t>(streams.size())};
}

std::string setup_of(const opencl::Description& device, std::string_view flags, const Pins& pins) {
    // Releases up to 0.3.0 ran no laps of the leader between the challengers', so their runs must not resume.
    std::string text = fmt::format("{}, paired{}", driver_and_kernels(device), flags);
    for (const auto& [key, values] : pins) text += fmt::format(", {} {}", key, fmt::join(values, "/"));
    return text;
}

TuningRun open_run(const Space& space, const Journal& journal, const std::string& setup, bool resume) {
    const TuningRun run{space.device(), std::string{space.algorithm().name}, setup, space.baseline()};
    journal.begin(run, resume);
    const std::vector<TuningRun> runs = journal.read();
    return runs.empty() ? run : runs.back();
}

History read_history(const Space& space, const Journal& journal, Objective objective) {
    std::vector<TuningRun> runs = journal.read();
    if (runs.empty()) return {space, objective};
    const TuningRun last = std::move(runs.back());
    runs.pop_back();
    const auto is_lasting_fault = [](const Trial& trial) {
        return trial.status == TrialStatus::wrong || trial.status == TrialStatus::crashed;
    };
    Earlier earlier{.trials = last.earlier};
    for (const TuningRun& run : runs) {
        if (!run.setup.starts_with(driver_and_kernels(space.device()))) continue;
        std::ranges::copy_if(run.earlier, std::back_inserter(earlier.faults), is_lasting_fault);
        std::ranges::copy_if(run.trials, std::back_inserter(earlier.faults), is_lasting_fault);
    }
    return {space, objective, last.trials, earlier};
}

TuningRun::State state_after(Outcome outcome) {
    return outcome == Outcome::unfinished ? TuningRun::State::unfinished : TuningRun::State::closed;
}

std::optional<Tuning> tuning_of(const History& history, bool is_finished, const Pins& pins,
                                const Conditions& conditions) {
    const std::optional<Standing> winner = history.decide().winner;
    if (!winner || (!is_finished && winner->candidate == history.space().baseline())) return std::nullopt;
    KnobValues values = values_of(winner->candidate.settings);
    for (const Knob& knob : knobs()) {
        if (!is_searched(knob) && !pins.contains(knob.key)) values.erase(knob.key);
    }
    return Tuning{winner->candidate.streams, values, winner->hashes_per_s, conditions, Raced::won, is_finished};
}

}  // namespace cnocl::autotune
