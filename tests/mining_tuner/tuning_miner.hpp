#pragma once

#include <doctest/doctest.h>

#include <algorithm>
#include <cstdlib>
#include <nlohmann/json.hpp>
#include <set>

#include "autotune/search/journal.hpp"
#include "autotune/search/mining_tuner.hpp"
#include "autotune/search/tuning_run.hpp"
#include "backend/gpus/limits.hpp"
#include "tests/engine/fakes.hpp"
#include "tests/support/scratch.hpp"

namespace cnocl::test {

struct OwnDataFolder {
    OwnDataFolder() { REQUIRE(setenv("XDG_DATA_HOME", folder.path().c_str(), 1) == 0); }
    Scratch folder;
};

/// Its profile is two streams of 16 hashes.
inline opencl::Description tuned_card() {
    opencl::Description card = small_card();
    card.compute_units = 1;
    card.global_mem = card.max_alloc = 1U << 30U;
    return card;
}

inline constexpr Settings untuned{.intensity = 16};

/// Asks for tuning, and sets every knob but these, and the number of streams unless that is among them.
inline ConfigEntry config_leaving_open(const std::set<std::string_view>& open) {
    ConfigEntry entry{.values = values_of(untuned), .options = {{"autotune", 1}, {"autotune_seconds", 150}}};
    std::erase_if(entry.values, [&](const auto& value) { return open.contains(value.first); });
    if (!open.contains("streams")) entry.options["streams"] = 2;
    return entry;
}

/// Whether a search has been finished, and not just some gain saved.
inline bool is_tuned() {
    return std::ranges::any_of(load_tuned(), [](const TunedResult& result) { return result.tuning.is_finished; });
}

/// A process that mines on a card where unroll 4 is the fastest, and the other layouts are slow. It plans as a real
/// one does, from its config and the tuned results. The miners of one test share the data folder.
struct TuningMiner {
    explicit TuningMiner(ConfigEntry entry = config_leaving_open({"unroll", "layout"})) : config{std::move(entry)} {
        device.batch_time = [](const Settings& settings) -> Clock::duration {
            if (settings.layout != Layout::contiguous) return settings.layout == Layout::strided ? 900ms : 550ms;
            return settings.unroll == 4 ? 400ms : settings.unroll == 2 ? 450ms : 500ms;
        };
        follow_settings();
    }

    void follow_settings() const {
        engine.state.plans->set_planner([entry = config, tuned = load_tuned()](const Algorithm& algorithm) {
            return make_plan(tuned_card(), algorithm, {{entry}, tuned});
        });
    }

    /// Mines for a moment, lets the tuner have its turn for at most that long, and takes up what it has saved.
    void tune(Clock::duration longest = 1h) {
        host.mine_for(2s);
        stop_at = engine.clock.now() + longest;
        tuner.tune_if_due(true);
        follow_settings();
        host.mine_for(3s);
    }

    /// Skips the pauses of an unfinished search.
    void tune_to_the_end() {
        for (unsigned turn = 0; turn < 12 && !is_tuned(); ++turn) {
            tune();
            engine.clock.advance(10min * (1U << turn));
        }
    }

    void wait() {
        each_step();
        if (engine.clock.now() >= stop_at) throw Error{Status::cancelled, "the miner stops"};
        host.step();
    }

    [[nodiscard]] autotune::Journal journal() const { return {tuned_card(), job.algorithm}; }
    [[nodiscard]] std::vector<autotune::Trial> trials() const {
        const std::vector<autotune::TuningRun> runs = journal().read();
        return runs.empty() ? std::vector<autotune::Trial>{} : runs.back().trials;
    }
    [[nodiscard]] const Settings& last_started() const { return device.starts.back().settings; }

    /// Every trial that gave a rate gave the true one.
    void check_trials_were_fair() const {
        for (const autotune::Trial& trial : trials()) {
            if (trial.status != autotune::TrialStatus::ok) continue;
            INFO(json_line(autotune::trial_to_json(trial)));
            const std::chrono::duration<double> batch = device.batch_time(trial.candidate.settings);
            const double hashes = trial.candidate.hashes();
            // A lap may lose a slot to a canary, and a few percent to polling.
            CHECK(trial.hashes_per_s == doctest::Approx(hashes / batch.count()).epsilon(0.08 + 1 / hashes));
        }
    }

    void check_winners() {
        const std::vector<Winner> found = host.finish();
        const std::vector<Winner> all = true_winners(job, {0, host.next_nonce}, host.target);
        CHECK(std::includes(all.begin(), all.end(), found.begin(), found.end()));
        CHECK((found.size() == all.size() || host.gave_up_ranges));
    }

    ConfigEntry config;
    FakeEngine engine{{untuned}, tuned_card()};
    FakeDevice& device = engine.device;
    Job job = tiny_job(1);
    FakeHost host{engine, job, 16};
    Clock::time_point stop_at;
    std::function<void()> each_step = [] {};
    autotune::MiningTuner tuner{engine.state, [this](Clock::duration) { wait(); }};
};

}  // namespace cnocl::test
