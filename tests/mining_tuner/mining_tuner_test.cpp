// Tuning while mining, on a fake card whose speed depends on its settings.

#include <utility>

#include "backend/plan/resources.hpp"
#include "support/files.hpp"
#include "tests/mining_tuner/tuning_miner.hpp"

namespace cnocl::test {
namespace {

using autotune::Trial;
using autotune::TrialStatus;

constexpr Settings fastest{.intensity = 16, .unroll = 4};

std::ptrdiff_t count_of(const std::vector<Trial>& trials, TrialStatus status) {
    return std::ranges::count(trials, status, &Trial::status);
}

/// A card on which a batch takes the same time at any size, so that more hashes are always faster.
void reward_size(TuningMiner& miner) {
    miner.device.batch_time = [](const Settings& settings) { return 500ms + 2ms * settings.intensity; };
}

TEST_CASE_FIXTURE(OwnDataFolder, "the search ends by itself with the best settings in use, and is not done again") {
    TuningMiner miner;
    const Clock::time_point start = miner.engine.clock.now();
    miner.tune();
    CHECK(miner.engine.clock.now() - start <= 160s);
    CHECK(miner.engine.in_use() == fastest);
    for (const FakeDevice::Start& batch : miner.device.starts) REQUIRE(batch.settings.worksize == 8);
    miner.check_winners();

    TuningMiner after_a_restart;
    after_a_restart.tune();
    CHECK(after_a_restart.journal().read().size() == 1);
}

TEST_CASE_FIXTURE(OwnDataFolder, "a search that nobody asked for lets the algorithm mine for 30 s first") {
    TuningMiner miner;
    miner.config.options.erase("autotune");
    miner.follow_settings();
    for (int turn = 0; turn < 6; ++turn) miner.tune();
    CHECK(miner.journal().read().empty());
    miner.tune();
    CHECK(miner.engine.in_use() == fastest);
}

TEST_CASE_FIXTURE(OwnDataFolder, "where every candidate is slower than the baseline, the search costs under a tenth") {
    TuningMiner miner{config_leaving_open({"unroll", "layout", "tables", "fill_tables", "fill_worksize"})};
    miner.device.batch_time = [](const Settings& settings) { return settings == untuned ? 500ms : 700ms; };
    const auto rate_while = [&](const std::function<void()>& work) {
        const Clock::time_point start = miner.engine.clock.now();
        const std::uint64_t before = miner.engine.totals().hashes;
        work();
        const auto hashes = static_cast<double>(miner.engine.totals().hashes - before);
        return hashes / seconds_between(start, miner.engine.clock.now());
    };
    const double usual = rate_while([&] { miner.host.mine_for(60s); });
    CHECK(rate_while([&] { miner.tune(); }) > 0.9 * usual);
    CHECK(miner.engine.in_use() == untuned);
}

TEST_CASE_FIXTURE(OwnDataFolder, "a card with very long rounds still has the time to prove a gain") {
    TuningMiner miner{config_leaving_open({"fill_worksize"})};
    miner.config.options.erase("autotune_seconds");
    miner.follow_settings();
    miner.device.batch_time = [](const Settings& settings) { return settings.fill_worksize > 8 ? 8000ms : 9000ms; };
    miner.host.mine_for(10s);
    miner.tune();
    CHECK(load_tuned().at(0).tuning.values.at("fill_worksize") > 8);
}

TEST_CASE_FIXTURE(OwnDataFolder, "a search that is interrupted every twenty seconds gets to its end") {
    TuningMiner miner;
    for (int turn = 0; turn < 30 && load_tuned().empty(); ++turn) miner.tune(20s);
    CHECK(miner.engine.in_use() == fastest);
    CHECK(count_of(miner.trials(), TrialStatus::crashed) == 0);
}

TEST_CASE_FIXTURE(OwnDataFolder, "a candidate that is far slower is given up before it has a rate") {
    TuningMiner miner{config_leaving_open({"aes_order"})};
    miner.device.batch_time = [](const Settings& settings) { return settings == untuned ? 500ms : 60000ms; };
    miner.tune();
    CHECK(count_of(miner.trials(), TrialStatus::timeout) == 2);
    CHECK(miner.engine.in_use() == untuned);
    miner.check_winners();
}

TEST_CASE_FIXTURE(OwnDataFolder, "a launch that is dropped at another size leaves the baseline's kernels in the race") {
    TuningMiner miner{config_leaving_open({"intensity", "layout"})};
    miner.device.batch_time = [](const Settings& settings) {
        return (settings.layout == Layout::contiguous ? 30ms : 150ms) * settings.intensity;
    };
    miner.device.drops_launch = [&](const Settings& settings) {
        return settings.intensity != untuned.intensity && miner.device.resets == 0;
    };
    miner.tune();
    CHECK(count_of(miner.trials(), TrialStatus::wrong) == 1);
    CHECK(miner.engine.in_use().layout == Layout::contiguous);
}

TEST_CASE_FIXTURE(OwnDataFolder, "a fault under the baseline counts against the card, and rules nothing out") {
    TuningMiner miner;
    miner.device.batch_time = [](const Settings& settings) { return settings == untuned ? 500ms : 650ms; };
    miner.device.drops_launch = [&](const Settings& settings) {
        return settings == untuned && miner.device.starts.size() > 40 && miner.device.resets < 2;
    };
    miner.tune_to_the_end();
    CHECK(miner.engine.totals().errors == 2);
    CHECK_FALSE(load_tuned().empty());
    CHECK(miner.engine.in_use() == untuned);
}

TEST_CASE_FIXTURE(OwnDataFolder, "a result that was found under max_memory_mib does not shrink an unlimited twin") {
    TuningMiner limited{config_leaving_open({"intensity"})};
    limited.config.options["max_memory_mib"] = 1;
    limited.follow_settings();
    reward_size(limited);
    limited.tune();
    CHECK(limited.engine.in_use().intensity > 16);
    CHECK(limited.device.most_memory_held <= mebibyte);

    const TuningMiner twin{config_leaving_open({"intensity"})};
    CHECK_FALSE(twin.engine.state.plans->get(twin.job.algorithm)->tuning.result);
}

TEST_CASE_FIXTURE(OwnDataFolder, "with a set intensity, no candidate passes max_memory_mib") {
    TuningMiner miner{config_leaving_open({"streams"})};
    miner.config.values["intensity"] = 200;
    miner.config.options["max_memory_mib"] = 1;
    miner.follow_settings();
    REQUIRE(4 * stream_bytes(miner.job.algorithm, {.intensity = 200}) > mebibyte);
    miner.device.batch_time = [](const Settings&) { return 2s; };
    miner.host.mine_for(2s);
    miner.tune();
    CHECK(miner.engine.totals().plan->streams.size() == 3);
    CHECK(miner.device.most_memory_held <= mebibyte);
}

TEST_CASE("a card that the config turns off at any moment of its search crashes nothing, and goes on later") {
    for (const int off_at : {0, 1, 2, 300}) {
        const OwnDataFolder folder;
        TuningMiner miner;
        miner.host.mine_for(2s);
        int steps = 0;
        miner.each_step = [&] {
            miner.config.enabled = steps++ != off_at;
            if (!miner.config.enabled) miner.follow_settings();
        };
        if (off_at == 0) miner.each_step();
        miner.stop_at = Clock::time_point::max();
        miner.tuner.tune_if_due(true);
        CHECK(load_tuned().empty());
        miner.config.enabled = true;
        miner.follow_settings();
        miner.tune();
        CHECK(miner.engine.in_use() == fastest);
    }
}

TEST_CASE_FIXTURE(OwnDataFolder, "a twin leaves the search to the first card, and takes it over when that one dies") {
    TuningMiner first;
    TuningMiner twin;
    twin.host.mine_for(2s);
    twin.stop_at = Clock::time_point::max();
    int steps = 0;
    first.each_step = [&] {
        if (++steps % 100 == 0) twin.tuner.tune_if_due(true);
        first.device.lost = steps > 400;
    };
    first.tune();
    CHECK(load_tuned().empty());
    CHECK(twin.device.starts.size() < 12);
    twin.tune();
    CHECK(twin.journal().read().size() == 1);
    CHECK(twin.engine.in_use() == fastest);
}

TEST_CASE_FIXTURE(OwnDataFolder, "like cards with different limits take turns, and neither loses its search") {
    TuningMiner first;
    TuningMiner limited;
    limited.config.options["max_memory_mib"] = 1;
    limited.follow_settings();
    for (int turn = 0; turn < 20 && !is_tuned(); ++turn) {
        limited.tune(5s);
        first.tune(20s);
    }
    CHECK(first.engine.in_use() == fastest);
    CHECK(first.journal().read().size() == 2);
}

TEST_CASE_FIXTURE(OwnDataFolder, "a search that runs out of time saves its gain, and goes on after a pause") {
    TuningMiner miner;
    miner.config.options.erase("autotune");
    miner.config.options["autotune_seconds"] = 30;
    miner.follow_settings();
    for (int turn = 0; turn < 7; ++turn) miner.tune();
    CHECK(miner.engine.in_use() == fastest);
    CHECK_FALSE(is_tuned());

    const std::vector<Trial> trials = miner.trials();
    miner.tune();
    CHECK(miner.trials() == trials);
    miner.tune_to_the_end();
    CHECK(is_tuned());
    CHECK(miner.engine.in_use() == fastest);
}

TEST_CASE_FIXTURE(OwnDataFolder, "on a pool that switches algorithms every minute, each is tuned to its end") {
    TuningMiner miner;
    miner.config.options.erase("autotune");
    miner.follow_settings();
    const std::array jobs{miner.job, tiny_job(2, "cn/1")};
    std::size_t switches = 0;
    Clock::time_point switch_at = miner.engine.clock.now() + 1min;
    miner.each_step = [&] {
        if (miner.engine.clock.now() < switch_at) return;
        switch_at += 1min;
        miner.host.restart(jobs.at(++switches % 2));
    };
    while (switches < 20 && load_tuned().size() < 2) {
        miner.tune();
        miner.each_step();
    }
    REQUIRE(load_tuned().size() == 2);
    for (const TunedResult& result : load_tuned()) {
        CHECK(result.tuning.is_finished);
        CHECK(result.tuning.values.at("unroll") == 4);
    }
}

TEST_CASE_FIXTURE(OwnDataFolder, "stops of the process, new jobs, pauses and heat spoil no trial") {
    TuningMiner miner;
    unsigned steps = 0;
    miner.each_step = [&] {
        const unsigned phase = ++steps % 700;
        if (phase == 100) miner.engine.clock.advance(3s);
        if (phase == 250) miner.host.set_job(tiny_job(static_cast<std::uint8_t>(steps)));
        for (int step = 0; phase == 400 && step < 150; ++step) miner.engine.step();
        miner.device.celsius = phase >= 550 && phase < 600 ? 95 : 50;
    };
    for (int turn = 0; turn < 30 && load_tuned().empty(); ++turn) miner.tune();
    REQUIRE(steps > 1400);
    miner.check_trials_were_fair();
    CHECK(miner.engine.in_use() == fastest);
}

TEST_CASE_FIXTURE(OwnDataFolder, "finals that new jobs hold up until the budget is spent still save the winner") {
    TuningMiner miner;
    std::optional<Clock::time_point> finals_began;
    unsigned steps = 0;
    std::size_t batches = 0;
    miner.each_step = [&] {
        if (++steps % 20 != 0) return;
        if (!finals_began && std::exchange(batches, miner.device.starts.size()) < miner.device.starts.size() &&
            read_file(miner.journal().file(), SIZE_MAX).find(R"("stage":"final")") != std::string::npos) {
            finals_began = miner.engine.clock.now();
        }
        if (finals_began && miner.engine.clock.now() < *finals_began + 150s)
            miner.host.set_job(tiny_job(static_cast<std::uint8_t>(steps / 20)));
    };
    miner.tune();
    CHECK(finals_began.has_value());
    CHECK(miner.engine.in_use() == fastest);
}

TEST_CASE("a candidate is condemned by two kills, and not by one") {
    for (const int kills : {1, 2}) {
        const OwnDataFolder folder;
        for (int kill = 0; kill < kills; ++kill) {
            TuningMiner miner;
            std::string journal_at_death;
            miner.each_step = [&] {
                if (miner.last_started() != fastest) return;
                journal_at_death = read_file(miner.journal().file(), SIZE_MAX);
                miner.stop_at = {};
            };
            miner.tune();
            replace_file(miner.journal().file(), journal_at_death);
        }
        TuningMiner miner;
        miner.tune();
        CHECK(miner.journal().read().size() == 1);
        CHECK(miner.engine.in_use().unroll == (kills == 1 ? 4 : 2));
    }
}

TEST_CASE_FIXTURE(OwnDataFolder,
                  "a leader that goes wrong while the next candidate compiles is blamed, and cannot win") {
    TuningMiner miner;
    miner.device.build_time = 5s;
    // It works for its first trials, and then drops every fifth launch.
    miner.device.drops_launch = [&](const Settings& settings) {
        const auto count = std::ranges::count(miner.device.starts, fastest, &FakeDevice::Start::settings);
        return settings == fastest && count >= 16 && count % 5 == 0;
    };
    miner.tune();
    CHECK(count_of(miner.trials(), TrialStatus::wrong) == 2);
    CHECK(miner.engine.totals().wrong_results == 2);
    for (const Trial& trial : miner.trials())
        CHECK((trial.status == TrialStatus::ok || trial.candidate.settings == fastest));
    CHECK(miner.engine.in_use() != fastest);
}

TEST_CASE_FIXTURE(OwnDataFolder, "a candidate that knocks the card out is run only twice") {
    TuningMiner miner;
    Clock::time_point back_at;
    int knockouts = 0;
    miner.device.drops_launch = [&](const Settings& settings) {
        if (settings == fastest && !std::exchange(miner.device.lost, true)) {
            back_at = miner.engine.clock.now() + 20s;
            ++knockouts;
        }
        return false;
    };
    for (int turn = 0; turn < 40 && load_tuned().empty(); ++turn) {
        if (miner.engine.clock.now() >= back_at) miner.device.lost = false;
        miner.tune();
    }
    CHECK(knockouts == 2);
    CHECK(miner.engine.in_use().unroll == 2);
}

TEST_CASE_FIXTURE(OwnDataFolder,
                  "kernels that were wrong twice mine at no other size, and do not count against the card") {
    TuningMiner miner{config_leaving_open({"intensity", "aes_order"})};
    reward_size(miner);
    miner.device.is_wrong = [](const Job&, const Settings& settings) { return settings.aes_order == AesOrder::table; };
    miner.tune();
    CHECK(miner.device.resets == 2);
    CHECK(count_of(miner.trials(), TrialStatus::wrong) == 2);
    CHECK(miner.engine.totals().errors == 0);
    miner.check_winners();
}

TEST_CASE("a result that has never raced does so once while mining, and is passed over if it loses") {
    for (const Settings& saved : {fastest, Settings{.intensity = 16, .layout = Layout::strided}}) {
        const OwnDataFolder folder;
        save_tuning(tuned_card(), tiny_job(1).algorithm, {.streams = 2, .values = values_of(saved)});
        TuningMiner miner{{}};
        for (int turn = 0; turn < 7; ++turn) miner.tune();
        CHECK(load_tuned().at(0).tuning.raced == (saved == fastest ? Raced::won : Raced::lost));
        CHECK(miner.engine.in_use() == (saved == fastest ? fastest : untuned));
        CHECK(miner.journal().read().size() == 1);
    }
}

TEST_CASE_FIXTURE(OwnDataFolder, "a result stays unraced if there was no time to finish its race") {
    save_tuning(tuned_card(), tiny_job(1).algorithm, {.streams = 2, .values = values_of(fastest)});
    TuningMiner miner{{.options = {{"autotune", 1}, {"autotune_seconds", 4}}}};
    miner.tune();
    CHECK(miner.trials().size() >= 2);
    CHECK(load_tuned().at(0).tuning.raced == Raced::not_yet);
}

TEST_CASE("a candidate's fault is recorded even if the driver then keeps the device's thread for minutes") {
    for (const bool fails_first : {true, false}) {
        const OwnDataFolder folder;
        TuningMiner miner;
        miner.config.values["deadline_ms"] = 2000;
        miner.follow_settings();
        miner.device.drops_launch = [&](const Settings& settings) { return fails_first && settings.unroll == 4; };
        miner.device.is_stuck = [&] {
            if (miner.device.starts.empty() || miner.last_started().unroll != 4) return false;
            return !fails_first || miner.engine.state.card.state() != CardState::working;
        };
        miner.tune();
        REQUIRE_FALSE(miner.trials().empty());
        CHECK(miner.trials().back().candidate.settings.unroll == 4);
        CHECK(miner.trials().back().status == (fails_first ? TrialStatus::wrong : TrialStatus::failed));
    }
}

TEST_CASE_FIXTURE(OwnDataFolder, "a candidate whose test of features fails the driver is blamed, and no other") {
    TuningMiner miner;
    miner.device.drop_failing_features = [](const Settings& settings) {
        if (settings.unroll == 4) throw Error{Status::device_failed, "the launch failed"};
    };
    for (int turn = 0; turn < 5 && load_tuned().empty(); ++turn) miner.tune(10min);
    CHECK(count_of(miner.trials(), TrialStatus::failed) == 2);
    CHECK(miner.engine.totals().errors == 0);
    CHECK(miner.engine.in_use().unroll == 2);
}

}  // namespace
}  // namespace cnocl::test
