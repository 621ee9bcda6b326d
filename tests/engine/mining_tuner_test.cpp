// Tuning while mining, on a fake card whose speed depends on its settings.

#include "autotune/search/mining_tuner.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <set>
#include <utility>

#include "autotune/search/journal.hpp"
#include "backend/plan/tuned.hpp"
#include "support/files.hpp"
#include "tests/engine/fakes.hpp"
#include "tests/support/scratch.hpp"

namespace cnocl::test {
namespace {

constexpr Settings untuned{.intensity = 48};

/// One stream of 48 hashes, in which only the given knobs are left open.
Plan open_plan(const std::set<std::string_view>& open = {"unroll", "layout"}) {
    Plan plan = plan_of({untuned});
    plan.tuning = {.seconds = 200, .streams_are_set = true};
    for (const Knob& knob : knobs()) {
        if (!open.contains(knob.key)) plan.streams.front().origins[knob.key] = Origin::config;
    }
    return plan;
}

/// With the usual budget, and more candidates than fit into it.
Plan wide_plan() {
    Plan plan = open_plan({"unroll", "layout", "tables", "fill_tables", "aes_order", "fill_worksize"});
    plan.tuning.seconds = TuningTerms::default_seconds;
    return plan;
}

struct OwnDataFolder {
    OwnDataFolder() { REQUIRE(setenv("XDG_DATA_HOME", folder.path().c_str(), 1) == 0); }
    Scratch folder;
};

/// A process that mines on a card where unroll 4 is the fastest, and the other layouts are slow. Processes and cards of
/// one test share the data folder.
struct TuningMiner {
    TuningMiner() {
        engine.device.batch_time = [](const Settings& settings) -> Clock::duration {
            if (settings.layout != Layout::contiguous) return settings.layout == Layout::strided ? 900ms : 550ms;
            return settings.unroll == 4 ? 400ms : settings.unroll == 2 ? 450ms : 500ms;
        };
        engine.state.plans.set(job.algorithm, open_plan());
        host.mine_for(2s);
    }

    /// Lets the tuner have its turn, for at most that long.
    void tune(Clock::duration longest = 1h) {
        stop_at = engine.clock.now() + longest;
        tuner.tune_if_due();
    }

    void wait() {
        if (engine.clock.now() >= stop_at) throw Error{Status::cancelled, "the miner stops"};
        each_step();
        host.step();
    }

    [[nodiscard]] Settings in_use() { return engine.state.plans.get(job.algorithm)->streams.at(0).settings; }
    [[nodiscard]] autotune::Journal journal() const { return {small_card(), job.algorithm}; }
    [[nodiscard]] std::vector<autotune::Trial> trials() const { return journal().read().back().trials; }

    FakeEngine engine{{untuned}};
    Job job = tiny_job(1);
    FakeHost host{engine, job, 48};
    Clock::time_point stop_at;
    std::function<void()> each_step = [] {};
    autotune::MiningTuner tuner{engine.state, [](const Plan&) { return true; }, [this](Clock::duration) { wait(); }};
};

TEST_CASE_FIXTURE(OwnDataFolder,
                  "the search ends by itself with the best settings saved and in use, and costs no winner") {
    TuningMiner miner;
    const Clock::time_point start = miner.engine.clock.now();
    miner.tune();
    CHECK(miner.engine.clock.now() - start <= 215s);
    CHECK(miner.in_use() == Settings{.intensity = 48, .unroll = 4});
    CHECK(load_tuned().at(0).tuning.values.at("unroll") == 4);
    for (const FakeDevice::Start& batch : miner.engine.device.starts) REQUIRE(batch.settings.worksize == 8);
    const std::vector<Winner> found = miner.host.finish();
    CHECK(found == true_winners(miner.job, {0, miner.host.next_nonce}, miner.host.target));

    TuningMiner after_a_restart;
    after_a_restart.tune();
    CHECK(after_a_restart.journal().read().size() == 1);
}

TEST_CASE_FIXTURE(OwnDataFolder, "where every candidate is slower than the default, the search costs under a tenth") {
    TuningMiner miner;
    miner.engine.device.batch_time = [](const Settings& settings) { return settings == untuned ? 500ms : 700ms; };
    const auto rate_while = [&](const std::function<void()>& work) {
        const Clock::time_point start = miner.engine.clock.now();
        const std::uint64_t before = miner.engine.state.snapshot().hashes;
        work();
        const auto hashes = static_cast<double>(miner.engine.state.snapshot().hashes - before);
        return hashes / seconds_between(start, miner.engine.clock.now());
    };
    const double usual = rate_while([&] { miner.host.mine_for(60s); });
    CHECK(rate_while([&] { miner.tune(); }) > 0.9 * usual);
    CHECK(miner.in_use() == untuned);
}

TEST_CASE_FIXTURE(OwnDataFolder, "after the first third of the search, the card mines at nearly the best rate so far") {
    TuningMiner miner;
    miner.engine.state.plans.set(miner.job.algorithm, wide_plan());
    constexpr Settings best{.intensity = 48, .fill_worksize = 32};  // The first to be tried.
    miner.engine.device.batch_time = [&](const Settings& settings) {
        return settings == best ? 500ms : settings == untuned ? 1000ms : 800ms;
    };
    const Clock::time_point start = miner.engine.clock.now();
    std::uint64_t hashes_at_2_min = 0;
    miner.each_step = [&] {
        if (miner.engine.clock.now() - start <= 2min) hashes_at_2_min = miner.engine.state.snapshot().hashes;
    };
    miner.tune(4min);
    CHECK(miner.trials().back().stage == autotune::TrialStage::full);
    const double rate = static_cast<double>(miner.engine.state.snapshot().hashes - hashes_at_2_min) / 120;
    CHECK(rate > 0.93 * miner.trials().at(1).hashes_per_s);
}

TEST_CASE_FIXTURE(OwnDataFolder, "a card with very long rounds still has the time to prove a gain") {
    TuningMiner miner;
    miner.engine.state.plans.set(miner.job.algorithm, wide_plan());
    miner.engine.device.batch_time = [](const Settings& settings) {
        if (settings.fill_worksize != 32) return 12000ms;
        return settings.fill_tables == untuned.fill_tables ? 10700ms : 10900ms;
    };
    miner.tune();
    CHECK(miner.in_use().fill_worksize == 32);
}

TEST_CASE_FIXTURE(OwnDataFolder, "a search that is interrupted every minute gets to its end") {
    TuningMiner miner;
    miner.engine.state.plans.set(miner.job.algorithm, wide_plan());
    miner.engine.device.batch_time = [](const Settings& settings) { return settings == untuned ? 3000ms : 3050ms; };
    for (int turn = 0; turn < 30 && load_tuned().empty(); ++turn) {
        miner.tune(1min);
        miner.host.mine_for(8s);
    }
    CHECK_FALSE(load_tuned().empty());
}

TEST_CASE("one transient fault under the default counts against the card, and does not rule the default out") {
    for (const std::chrono::seconds fault_at : {20s, 70s, 120s, 190s}) {
        INFO("a fault after ", fault_at.count(), " s");
        const OwnDataFolder folder;
        TuningMiner miner;
        FakeDevice& device = miner.engine.device;
        device.batch_time = [](const Settings& settings) { return settings == untuned ? 500ms : 650ms; };
        const Clock::time_point due = miner.engine.clock.now() + fault_at;
        miner.each_step = [&] {
            const bool runs_default = device.starts.back().settings == untuned;
            device.lost = miner.engine.clock.now() >= due && runs_default && device.resets == 0;
        };
        miner.tune();
        REQUIRE(device.resets == 1);
        CHECK(miner.engine.state.snapshot().errors == 1);
        CHECK(miner.in_use() == untuned);
    }
}

TEST_CASE_FIXTURE(OwnDataFolder, "a default that keeps failing now and then gives way to settings that work") {
    TuningMiner miner;
    FakeDevice& device = miner.engine.device;
    device.batch_time = [](const Settings& settings) { return settings == untuned ? 500ms : 520ms; };
    const Clock::time_point warm_at = miner.engine.clock.now() + 10s;
    unsigned resets_before = 0;
    std::size_t batches_before = 0;
    miner.each_step = [&] {
        if (std::exchange(resets_before, device.resets) != device.resets) batches_before = device.starts.size();
        const bool is_due = miner.engine.clock.now() >= warm_at && device.starts.size() >= batches_before + 3;
        device.lost = is_due && device.starts.back().settings == untuned;
    };
    miner.tune();
    CHECK(miner.in_use() != untuned);
}

TEST_CASE_FIXTURE(OwnDataFolder, "a trial too slow to make up for within the budget does not end the search") {
    TuningMiner miner;
    miner.job = tiny_job(1, "cn/r");  // Its slow candidates are never cut short.
    miner.host.set_job(miner.job);
    miner.engine.state.plans.set(miner.job.algorithm, wide_plan());
    miner.engine.device.batch_time = [](const Settings& settings) {
        if (settings.layout == Layout::strided) return 12000ms;
        return settings.aes_order == AesOrder::table ? 1800ms : 2000ms;
    };
    miner.host.mine_for(10s);
    miner.tune();
    CHECK(std::ranges::count(miner.trials(), autotune::TrialStage::final, &autotune::Trial::stage) >= 4);
}

TEST_CASE("a trial ends a round sooner if its first round shows a clear difference") {
    const auto rounds_of_trial = [](std::chrono::milliseconds batch_time) {
        const OwnDataFolder folder;
        TuningMiner miner;
        miner.engine.device.batch_time = [&](const Settings& settings) {
            return settings == untuned ? 1s : batch_time;
        };
        miner.tune(15s);
        const autotune::Trial trial = miner.trials().at(1);
        const double batch_s = std::chrono::duration<double>{batch_time}.count();
        CHECK(trial.hashes_per_s == doctest::Approx(48 / batch_s).epsilon(0.05));
        return std::lround(trial.seconds / batch_s);
    };
    CHECK(rounds_of_trial(1000ms) == 3);
    CHECK(rounds_of_trial(1300ms) == 2);
    CHECK(rounds_of_trial(800ms) == 2);
}

TEST_CASE_FIXTURE(OwnDataFolder, "a candidate that is far slower gets no second batch") {
    TuningMiner miner;
    miner.engine.device.batch_time = [](const Settings& settings) { return settings == untuned ? 1s : 3s; };
    miner.tune(20s);
    const autotune::Trial trial = miner.trials().at(1);
    CHECK(trial.status == autotune::TrialStatus::timeout);
    CHECK(std::ranges::count(miner.engine.device.starts, trial.candidate.settings, &FakeDevice::Start::settings) == 1);
    const std::vector<Winner> found = miner.host.finish();
    CHECK(found == true_winners(miner.job, {0, miner.host.next_nonce}, miner.host.target));
}

TEST_CASE_FIXTURE(OwnDataFolder, "a leader that goes wrong while the card mines with it between trials cannot win") {
    TuningMiner miner;
    constexpr Settings best{.intensity = 48, .aes_order = AesOrder::table};
    miner.engine.state.plans.set(miner.job.algorithm, open_plan({"aes_order", "unroll"}));
    miner.engine.device.batch_time = [&](const Settings& settings) {
        return settings == best ? 450ms : settings == untuned ? 500ms : 3000ms;
    };
    // It is wrong only from its return after the first slow trial until the engine notices.
    const std::vector<FakeDevice::Start>& starts = miner.engine.device.starts;
    miner.engine.device.is_wrong = [&](const Job&, const Settings& settings) {
        const auto is_slow = [](const FakeDevice::Start& batch) { return batch.settings.unroll != 1; };
        return settings == best && miner.engine.device.resets == 0 && std::ranges::any_of(starts, is_slow);
    };
    miner.tune();
    REQUIRE(miner.engine.device.resets == 1);
    CHECK(miner.in_use() == untuned);
}

TEST_CASE_FIXTURE(OwnDataFolder, "a wrong candidate is dropped without counting against the card") {
    TuningMiner miner;
    miner.engine.device.is_wrong = [](const Job&, const Settings& settings) { return settings.unroll == 4; };
    miner.tune();
    CHECK(miner.in_use().unroll == 2);
    CHECK(miner.engine.state.snapshot().errors == 0);
    CHECK(std::ranges::count(miner.trials(), autotune::TrialStatus::wrong, &autotune::Trial::status) > 0);
    const std::vector<Winner> found = miner.host.finish();
    CHECK(found == true_winners(miner.job, {0, miner.host.next_nonce}, miner.host.target));
}

TEST_CASE_FIXTURE(OwnDataFolder, "job changes, pauses, heat and a lost card spoil no trial") {
    TuningMiner miner;
    unsigned steps = 0;
    miner.each_step = [&] {
        const unsigned phase = ++steps % 1500;
        if (steps % 370 == 0) miner.host.set_job(tiny_job(static_cast<std::uint8_t>(steps)));
        for (int step = 0; phase == 500 && step < 200; ++step) miner.engine.step();
        miner.engine.state.too_hot = phase >= 900 && phase < 950;
        miner.engine.device.lost = steps >= 1200 && steps < 1400;
    };
    miner.tune();
    REQUIRE(miner.trials().size() > 8);
    for (const autotune::Trial& trial : miner.trials()) {
        const std::chrono::duration<double> batch = miner.engine.device.batch_time(trial.candidate.settings);
        CHECK(trial.hashes_per_s == doctest::Approx(48 / batch.count()).epsilon(0.08));
    }
    CHECK(miner.in_use().unroll == 4);
}

TEST_CASE_FIXTURE(OwnDataFolder,
                  "the search goes on after a restart, but never with the candidate that ended the process") {
    std::string journal_at_death;
    std::size_t trials_at_death = 0;
    {
        TuningMiner miner;
        miner.each_step = [&] {
            if (miner.engine.device.starts.back().settings.unroll != 4) return;
            journal_at_death = read_file(miner.journal().file(), SIZE_MAX);
            trials_at_death = miner.trials().size();
            miner.stop_at = {};
        };
        miner.tune();
        CHECK(miner.in_use() == untuned);
        CHECK(miner.journal().read().back().fatal.empty());  // This was an orderly stop.
        replace_file(miner.journal().file(), journal_at_death);
    }
    TuningMiner miner;
    miner.tune();
    REQUIRE(miner.journal().read().size() == 1);
    CHECK(miner.trials().at(trials_at_death).status == autotune::TrialStatus::crashed);
    const Settings fatal = miner.trials().at(trials_at_death).candidate.settings;
    CHECK(std::ranges::count(miner.engine.device.starts, fatal, &FakeDevice::Start::settings) == 0);
    CHECK_FALSE(load_tuned().empty());
}

TEST_CASE_FIXTURE(OwnDataFolder, "a second card of the same kind leaves the search to the first") {
    TuningMiner first;
    TuningMiner second;
    first.each_step = [&] { second.tune(); };
    first.tune(60s);
    CHECK(first.trials().size() > 2);
    for (const FakeDevice::Start& batch : second.engine.device.starts) CHECK(batch.settings == untuned);
}

}  // namespace
}  // namespace cnocl::test
