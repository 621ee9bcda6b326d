// The tuner's promises, under random faults, edits, twins, stops, kills, restarts, compile times and other programs.

#include <map>
#include <random>

#include "support/files.hpp"
#include "tests/mining_tuner/other_load.hpp"
#include "tests/mining_tuner/tuning_miner.hpp"
#include "tests/support/rounds.hpp"

namespace cnocl::test {
namespace {

/// Cards of one kind take turns at one search, each in a process that soon ends.
class RandomRig {
public:
    explicit RandomRig(unsigned seed) : random_{seed} {
        config_.options["max_memory_mib"] = 1;
        for (const std::uint32_t unroll : {1, 2, 4, 8}) times_[unroll] = 300ms + 60ms * (random_() % 6);
        // On every eighth card more hashes always pay, so that the search runs into the limit.
        if (seed % 8 == 0) crowding_ = {};
        wrong_unroll_ = std::array{0U, 2U, 4U, 8U}.at(random_() % 4);
        if (seed % 2 == 1) load_.emplace(random_, 30 + random_() % 200);
    }

    [[nodiscard]] Clock::duration batch_time(const Settings& settings) const {
        return times_.at(settings.unroll) + 12ms * settings.intensity +
               crowding_ * settings.intensity * settings.intensity;
    }

    [[nodiscard]] double rate(const Settings& settings) const {
        return settings.intensity / std::chrono::duration<double>{batch_time(settings)}.count();
    }

    /// In a calm one, nothing happens any more but what other programs do.
    void run_process(bool is_calm) {
        TuningMiner miner{config_};
        TuningMiner twin{config_};
        twin.host.mine_for(1s);
        const Settings at_start = twin.engine.in_use();
        twin.stop_at = Clock::time_point::max();
        play_card(miner, is_calm);
        std::optional<std::string> journal_at_kill;
        miner.each_step = [&] {
            if (is_calm) return;
            if (one_in(500)) twin.tuner.tune_if_due(true);
            if (kills_ == 0 && one_in(3000)) {
                ++kills_;
                journal_at_kill = read_file(miner.journal().file(), SIZE_MAX);
                miner.stop_at = {};
            }
            disturb(miner);
        };
        miner.host.mine_until([&] { return miner.engine.totals().batches > 0; });
        miner.tune(is_calm ? 1h : 10s * (1 + random_() % 8));
        seconds_before_ = seconds_on(miner);
        if (journal_at_kill) replace_file(miner.journal().file(), *journal_at_kill);

        miner.config.enabled = true;
        miner.device.celsius = 50;
        miner.follow_settings();
        miner.host.mine_for(5s);
        miner.check_winners();
        if (!load_) miner.check_trials_were_fair();
        CHECK(miner.device.most_memory_held <= mebibyte);
        CHECK(rate(miner.engine.in_use()) >= rate(at_start));
        if (is_tuned()) check_no_gain_is_left(miner.engine.in_use());
        CHECK(miner.engine.in_use().unroll != wrong_unroll_);
        CHECK(std::ranges::all_of(twin.device.starts, [&](const auto& batch) { return batch.settings == at_start; }));
        for (const autotune::Trial& trial : miner.trials()) check_blame(trial);
    }

    unsigned wrong_runs = 0;  ///< How often the kernels that are always wrong were set to work.

private:
    bool one_in(unsigned count) { return random_() % count == 0; }

    [[nodiscard]] double seconds_on(const TuningMiner& miner) const {
        return seconds_before_ + seconds_between(FakeClock{}.now(), miner.engine.clock.now());
    }

    void play_card(TuningMiner& miner, bool is_calm) {
        FakeDevice& device = miner.device;
        device.build_time = 500ms * (random_() % 8);
        device.batch_time = [this, &miner](const Settings& settings) {
            const double share = load_ ? load_->share_left(seconds_on(miner)) : 1;
            return std::chrono::duration_cast<Clock::duration>(batch_time(settings) / share);
        };
        device.is_wrong = [this](const Job&, const Settings& settings) { return settings.unroll == wrong_unroll_; };
        device.drops_launch = [this, &device, is_calm](const Settings& settings) {
            const bool is_new = device.starts.empty() || device.starts.back().settings != settings;
            wrong_runs += is_new && settings.unroll == wrong_unroll_ ? 1 : 0;
            if (is_calm || !one_in(200)) return false;
            dropped_.push_back(settings);
            return true;
        };
    }

    void disturb(TuningMiner& miner) {
        if (one_in(1500)) miner.engine.clock.advance(2s);
        if (one_in(1500)) {
            for (int step = 0; step < 100; ++step) miner.engine.step();
        }
        if (one_in(miner.device.celsius > 50 ? 20 : 1500)) miner.device.celsius = miner.device.celsius > 50 ? 50 : 95;
        if (one_in(2000)) miner.host.restart(miner.job);
        if (one_in(6000)) {
            miner.config.enabled = false;
            miner.follow_settings();
        }
    }

    /// Kernels that have dropped a launch may be ruled out.
    void check_no_gain_is_left(const Settings& in_use) const {
        for (const auto& [unroll, time] : times_) {
            if (unroll == wrong_unroll_ || std::ranges::count(dropped_, unroll, &Settings::unroll) > 0) continue;
            const bool is_near = std::max(unroll, in_use.unroll) <= 4 * std::min(unroll, in_use.unroll);
            if (is_near) CHECK(rate({.intensity = in_use.intensity, .unroll = unroll}) < 1.1 * rate(in_use));
        }
    }

    void check_blame(const autotune::Trial& trial) const {
        if (trial.status != autotune::TrialStatus::wrong) return;
        const Settings& settings = trial.candidate.settings;
        CHECK((settings.unroll == wrong_unroll_ || std::ranges::count(dropped_, settings) > 0));
    }

    std::mt19937 random_;
    ConfigEntry config_ = config_leaving_open({"unroll", "intensity"});
    std::map<std::uint32_t, Clock::duration> times_;
    Clock::duration crowding_ = 300us;
    std::uint32_t wrong_unroll_ = 0;
    std::vector<Settings> dropped_;
    unsigned kills_ = 0;
    std::optional<OtherLoad> load_;
    double seconds_before_ = 0;  ///< That the earlier processes took.
};

TEST_CASE("whatever happens, tuning ends, blames only the guilty, loses no winner and leaves no card worse off") {
    for (unsigned seed = 0; seed < rounds(25); ++seed) {
        INFO("seed ", seed);
        const OwnDataFolder folder;
        RandomRig rig{seed};
        unsigned processes = 0;
        for (; processes < 30 && !is_tuned(); ++processes) rig.run_process(processes >= 8);
        REQUIRE(is_tuned());

        // A process that ends in the middle of a run has seen no fault to record.
        CHECK(rig.wrong_runs <= 1 + processes + 1);
        const TuningMiner unlimited{config_leaving_open({"unroll", "intensity"})};
        CHECK_FALSE(unlimited.engine.state.plans->get(unlimited.job.algorithm)->tuning.result);
    }
}

}  // namespace
}  // namespace cnocl::test
