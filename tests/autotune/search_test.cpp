// Checks without noise must hold exactly. Checks with noise count successes over many seeds: each names the share that
// hundreds of other seeds gave, and sets its bar so far below it that a different random generator would pass too.

#include "autotune/search/search.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <utility>

#include "autotune/search/journal.hpp"
#include "backend/plan/plan.hpp"
#include "support/error.hpp"
#include "tests/autotune/fixtures.hpp"

namespace cnocl::autotune::test {
namespace {

/// A search while mining, with the default budget.
constexpr Goal usual_mining_goal{.seconds = TuningTerms::default_seconds, .screens = false};

/// A made-up card that rewards what real ones do. It saturates, and has traps for a search of one knob at a time:
/// lanes and banked tables pay only with the right work-group. Its best rate is 10000.
double model_rate(const Candidate& candidate, TrialStage stage) {
    const Settings& settings = candidate.settings;
    const auto octaves = [](double value, double best) { return std::abs(std::log2(value / best)); };
    double rate = 10000 * std::min(1.0, std::pow(candidate.hashes() / 25344.0, 0.5));
    rate *= 1 - 0.04 * octaves(settings.lanes, 4) - 0.05 * octaves(settings.lanes * settings.worksize, 16);
    rate *= settings.vendor_paths ? 1 : 0.9;
    rate *= settings.layout == Layout::strided ? 0.5 : 1;
    rate *= settings.fill_tables == Tables::banked ? 1 - 0.02 * octaves(settings.fill_worksize, 32) : 0.97;
    return stage == TrialStage::screen ? rate : rate * (1 - 0.12 / candidate.streams / candidate.streams);
}

/// The model's trials take as long as a large card's.
SimulatedRunner model_runner(double noise = 0, unsigned seed = 0) {
    SimulatedRunner runner{seed};
    runner.noise = noise;
    runner.truth = [](const TrialRequest& request) {
        const double rate = model_rate(request.candidate, request.stage);
        const double batch_s = request.candidate.hashes() / rate;
        const double full_s = 1.2 + 0.8 * batch_s + std::ceil(request.window_s / batch_s) * batch_s;
        return Trial{.hashes_per_s = rate,
                     .watts = 100.0 + request.candidate.hashes() / 50.0,
                     .seconds = request.stage == TrialStage::screen ? 1.4 + batch_s / 5 : full_s};
    };
    return runner;
}

const Space& model_space() {
    static const Space space{big_card(), algorithm_named("cn/2"), plain};
    return space;
}

std::vector<Trial> trials_of(const Space& space, const Goal& goal, TrialRunner& runner,
                             std::vector<Trial> earlier = {}) {
    Tuner tuner{space, goal, runner, std::move(earlier)};
    tuner.run();
    return tuner.trials();
}

Candidate winner_of(const Space& space, std::span<const Trial> trials, Objective objective = Objective::speed) {
    return decide(space, trials, objective).winner.value().candidate;
}

/// For a made-up card whose best rate is 10000, and whose trials at full size take `full_s`.
void check_finds_the_best(double full_s, const std::function<double(const Candidate&, TrialStage)>& rate) {
    const auto rate_found = [&](double noise, unsigned seed) {
        SimulatedRunner runner{seed};
        runner.noise = noise;
        runner.truth = [&](const TrialRequest& request) {
            return Trial{
                .hashes_per_s = rate(request.candidate, request.stage),
                .seconds = request.stage == TrialStage::screen ? 0.6 + full_s / 10 : full_s + request.window_s - 0.5};
        };
        return rate(winner_of(model_space(), trials_of(model_space(), {}, runner)), TrialStage::full);
    };
    INFO("trials of ", full_s, " s");
    CHECK(rate_found(0, 0) >= 9800);
    unsigned near = 0;
    for (unsigned seed = 0; seed < 10; ++seed) near += rate_found(0.002, seed) >= 9800 ? 1 : 0;
    CHECK(near >= 8);  // The share is above 99%.
}

/// The space that a journal's screens cover, and their rates.
struct Recording {
    explicit Recording(const TuningRun& run) : space{run.device, algorithm_named(run.algo), run.usual, pins_of(run)} {
        for (const RankedCandidate& each : ranking(space, run.trials, TrialStage::screen, Objective::speed)) {
            rates[space.identity(each.candidate)] = each.rate.mean;
            optimum = std::max(optimum, each.rate.mean);
        }
    }

    static Pins pins_of(const TuningRun& run) {
        Pins pins;
        for (const Trial& trial : run.trials) {
            for (const Knob& knob : candidate_knobs()) {
                if (trial.stage == TrialStage::screen) pins[knob.key].push_back(trial.candidate.get(knob));
            }
        }
        return pins;
    }

    /// Throws for a candidate that the sweep missed.
    [[nodiscard]] double rate(const Candidate& candidate) const { return rates.at(space.identity(candidate)); }

    /// Each trial takes one second, so that the budget counts trials.
    [[nodiscard]] SimulatedRunner runner(unsigned seed) const {
        SimulatedRunner runner{seed};
        runner.noise = 0.01;
        runner.truth = [this](const TrialRequest& request) {
            const double recorded = rate(request.candidate);
            return Trial{
                .status = recorded > 0 ? TrialStatus::ok : TrialStatus::failed, .hashes_per_s = recorded, .seconds = 1};
        };
        return runner;
    }

    Space space;
    std::map<std::string, double> rates;
    double optimum = 0;
};

std::vector<Candidate> shuffled(const Recording& recording, unsigned seed) {
    std::vector<Candidate> candidates = recording.space.all(SIZE_MAX);
    std::shuffle(candidates.begin(), candidates.end(), std::mt19937{seed});
    return candidates;
}

Candidate random_search(const Recording& recording, std::size_t trials, unsigned seed) {
    const std::vector<Candidate> candidates = shuffled(recording, seed);
    SimulatedRunner runner = recording.runner(seed);
    std::map<double, Candidate> tried;
    for (const Candidate& each : std::span{candidates}.first(trials)) {
        tried[runner.run({.candidate = each, .deadline_s = HUGE_VAL}).value().hashes_per_s] = each;
    }
    return tried.rbegin()->second;
}

/// The search was shaped on these recordings, so they guard it but are no independent proof. PoCL's is from a shared
/// CPU whose timings repeat only within about 5%, so part of its shape is frozen noise.
void replay(const Recording& recording) {
    const std::size_t size = recording.space.all(SIZE_MAX).size();
    REQUIRE(recording.rates.size() == size);
    const std::size_t allowed = size / 5;
    constexpr unsigned replays = 100;
    unsigned near = 0;
    double share = 0;
    double share_while_mining = 0;
    double random_share = 0;
    for (unsigned seed = 0; seed < replays; ++seed) {
        SimulatedRunner runner = recording.runner(seed);
        // The recorded default may be good already, so each seed starts somewhere else.
        const Space space = recording.space.narrowed(shuffled(recording, seed).front(), {});
        const std::vector<Trial> trials = trials_of(space, {static_cast<double>(allowed)}, runner);
        SimulatedRunner mining = recording.runner(seed);
        const Goal while_mining{.seconds = static_cast<double>(allowed), .screens = false};
        share_while_mining +=
            recording.rate(winner_of(space, trials_of(space, while_mining, mining))) / recording.optimum / replays;
        CHECK(trials.size() <= allowed);
        const double found = recording.rate(winner_of(space, trials)) / recording.optimum;
        near += found >= 0.98 ? 1 : 0;
        share += found / replays;
        random_share += recording.rate(random_search(recording, allowed, seed)) / recording.optimum / replays;
    }
    MESSAGE(allowed, " trials of ", size, ": within 2% in ", near, " seeds of ", replays, "; on average ", 100 * share,
            "% of the optimum, and random search ", 100 * random_share, "%");
    MESSAGE("with no screens, ", 100 * share_while_mining, "%");
    CHECK(share > random_share);
    CHECK(share_while_mining > random_share);
    CHECK(near >= replays * 85 / 100);  // The share is 93% on one recording and 95% on the other.
}

}  // namespace

TEST_CASE("a fifth of a recorded sweep's trials come within 2% and beat random search" * doctest::test_suite("slow")) {
    int recordings = 0;
    for (const auto& entry : std::filesystem::directory_iterator{CNOCL_SOURCE_DIR "/tests/autotune"}) {
        if (entry.path().extension() != ".jsonl") continue;
        INFO(entry.path().filename().string());
        const std::vector<TuningRun> runs = Journal{entry.path()}.read();
        REQUIRE_FALSE(runs.empty());
        replay(Recording{runs.back()});
        ++recordings;
    }
    CHECK(recordings > 0);
}

TEST_CASE("in the whole space of a model card, the default budget escapes the traps") {
    SimulatedRunner runner = model_runner();
    const Candidate winner = winner_of(model_space(), trials_of(model_space(), {}, runner));
    INFO(describe(winner, plain));
    CHECK(model_rate(winner, TrialStage::full) >= 9800);
    CHECK(winner.hashes() <= 25344);  // More would only take more memory.
}

TEST_CASE("with noise, it nearly always escapes them, and mostly wastes no memory" * doctest::test_suite("slow")) {
    unsigned near = 0;
    unsigned lean = 0;
    for (unsigned seed = 0; seed < 100; ++seed) {
        SimulatedRunner runner = model_runner(0.004, seed);
        const Candidate winner = winner_of(model_space(), trials_of(model_space(), {}, runner));
        near += model_rate(winner, TrialStage::full) >= 9800 ? 1 : 0;
        lean += winner.hashes() <= 25344 ? 1 : 0;
    }
    CHECK(near >= 92);  // The share is above 99%.
    CHECK(lean >= 85);  // The share is 97%.
}

TEST_CASE("where each stream must fill the card by itself, a second one of full size is found" *
          doctest::test_suite("slow")) {
    // As with cn/gpu on an H100: half-size streams lose a sixth, and a second full one gains a little.
    check_finds_the_best(4.5, [](const Candidate& candidate, TrialStage stage) {
        const double waves = (stage == TrialStage::screen ? candidate.hashes() : candidate.settings.intensity) / 8448.0;
        const double filled = std::pow(waves / std::ceil(waves), 0.25);
        return 10000 * filled * (stage == TrialStage::screen || candidate.streams == 1 ? 0.97 : 1);
    });
}

// As with cn-pico on an H100: streams that wait for local memory to be resized are slower than one alone.
TEST_CASE("a knob is found that screens cannot see, and without which more streams lose" *
          doctest::test_suite("slow")) {
    const auto card_where = [](bool (*overlaps)(const Settings&)) {
        return [overlaps](const Candidate& candidate, TrialStage stage) {
            const Settings& settings = candidate.settings;
            double rate = 10000 * std::min(1.0, std::pow(candidate.hashes() / 33792.0, 0.3));
            rate *= settings.fill_tables == Tables::banked ? 1 : 0.94;
            rate *= settings.lanes > 1 && settings.vendor_paths ? 1 : settings.lanes > 1 ? 0.97 : 0.94;
            if (stage == TrialStage::screen) return rate;
            if (candidate.streams == 1) return 0.95 * rate;
            return rate * (overlaps(settings) ? 1 - 0.1 / candidate.streams / candidate.streams : 0.925);
        };
    };
    check_finds_the_best(2, card_where([](const Settings& settings) { return settings.tables == Tables::banked; }));
    // Slow trials leave no time to try knob after knob.
    check_finds_the_best(6.5, card_where([](const Settings& settings) { return settings.fill_worksize >= 32; }));
}

TEST_CASE("a run ends within a tenth of its budget, or says that it is too small") {
    for (const double seconds : {45, 60, 100, 240, 600}) {
        SimulatedRunner runner = model_runner();
        trials_of(model_space(), {seconds}, runner);
        CHECK(runner.now() >= 0.9 * seconds);
        CHECK(runner.now() <= 1.1 * seconds);
    }
    SimulatedRunner runner = model_runner();
    CHECK_THROWS_WITH_AS(trials_of(model_space(), {3}, runner), doctest::Contains("too few for one trial"), Error);
    CHECK(runner.now() <= 3);
}

TEST_CASE("where all candidates are alike, noise seldom displaces the default" * doctest::test_suite("slow")) {
    unsigned kept = 0;
    for (unsigned seed = 0; seed < 50; ++seed) {
        SimulatedRunner runner{seed};
        runner.noise = 0.03;
        runner.truth = [](const TrialRequest&) { return Trial{.hashes_per_s = 1e5, .seconds = 3}; };
        kept += winner_of(model_space(), trials_of(model_space(), {}, runner)) == plain ? 1 : 0;
    }
    CHECK(kept >= 42);  // The share is 98%.
}

TEST_CASE("a slow card keeps no more hashes in flight than pay for what a new job drops") {
    SimulatedRunner runner{0};
    runner.truth = [](const TrialRequest& request) {
        return Trial{.hashes_per_s = 1000 * std::pow(request.candidate.hashes() / 4224.0, 0.03), .seconds = 2};
    };
    CHECK(winner_of(model_space(), trials_of(model_space(), {}, runner)).hashes() <= plain.hashes());
}

TEST_CASE("with no screens, as while mining, the search has 90% in two minutes, and with quick trials 97% at its end") {
    for (const bool quick : {false, true}) {
        SimulatedRunner runner = model_runner();
        runner.truth = [quick, model = runner.truth](const TrialRequest& request) {
            Trial trial = model(request);
            if (quick) trial.seconds = 2 + request.window_s;
            return trial;
        };
        const std::vector<Trial> trials = trials_of(model_space(), usual_mining_goal, runner);
        double seconds = 0;
        double best_in_time = 0;
        for (const Trial& trial : trials) {
            CHECK(trial.stage != TrialStage::screen);
            if ((seconds += trial.seconds) <= 120) best_in_time = std::max(best_in_time, trial.hashes_per_s);
        }
        CHECK(best_in_time >= 9000);
        if (quick) CHECK(model_rate(winner_of(model_space(), trials), TrialStage::full) >= 9700);
        CHECK(runner.now() <= 360);
    }
}

TEST_CASE("large work-groups that pay only with fewer streams are found in the first walk") {
    // As with cn/gpu on an H100: a stream loses by having fewer work-groups than the card has compute units.
    const auto rate_of = [](const Candidate& candidate) {
        const Settings& settings = candidate.settings;
        const double filled =
            std::min({1.0, candidate.hashes() / 16896.0, settings.intensity / 132.0 / settings.worksize});
        return 10000 * filled * std::pow(settings.worksize / 64.0, 0.1) * (candidate.streams == 4 ? 1.02 : 1);
    };
    SimulatedRunner runner{0};
    runner.truth = [&](const TrialRequest& request) {
        return Trial{.hashes_per_s = rate_of(request.candidate), .seconds = 4};
    };
    const std::vector<Trial> trials = trials_of(model_space(), usual_mining_goal, runner);
    const auto first_best =
        std::ranges::find_if(trials, [](const Trial& trial) { return trial.hashes_per_s >= 10000; });
    CHECK(first_best - trials.begin() < 20);
}

TEST_CASE("banked fill tables that pay only with a large group and vendor paths are found in the first walk") {
    SimulatedRunner runner{0};
    runner.truth = [](const TrialRequest& request) {
        const Settings& settings = request.candidate.settings;
        const double banked_rate = settings.fill_worksize < 32 ? 9400 : settings.vendor_paths ? 10400 : 10000;
        return Trial{.hashes_per_s = settings.fill_tables == Tables::banked ? banked_rate : 10000, .seconds = 4};
    };
    const std::vector<Trial> trials = trials_of(model_space(), usual_mining_goal, runner);
    CHECK(std::ranges::find(trials, 10400.0, &Trial::hashes_per_s) - trials.begin() < 20);
}

TEST_CASE("one slow final trial does not drop a default that was the best before") {
    SimulatedRunner runner{0};
    bool was_slowed = false;
    runner.truth = [&](const TrialRequest& request) {
        if (request.candidate != plain) return Trial{.hashes_per_s = 92000, .seconds = 3};
        const bool slowed = request.stage == TrialStage::final && !std::exchange(was_slowed, true);
        return Trial{.hashes_per_s = slowed ? 70000.0 : 100000.0, .seconds = 3};
    };
    CHECK(winner_of(model_space(), trials_of(model_space(), usual_mining_goal, runner)) == plain);
    CHECK(was_slowed);
}

TEST_CASE("the search leaves a leader that fails after it was confirmed") {
    const Space& space = model_space();
    const Candidate leader = propose(space, {{space.identity(plain), {1000}}}, 1).at(0);  // The first to be tried.
    const auto next_after = [&](const std::vector<double>& leader_scores) {
        return propose(space, {{space.identity(plain), {1000, 1000}}, {space.identity(leader), leader_scores}}, 8);
    };
    CHECK(next_after({2000, 2000, 0}) == next_after({0}));
    CHECK(next_after({2000, 2000}) != next_after({0}));
}

TEST_CASE("a default that is far behind gets one final trial, and that decides even if the finals end there") {
    SimulatedRunner runner = model_runner();
    std::vector<Trial> trials = trials_of(model_space(), usual_mining_goal, runner);
    const auto is_final_of_default = [](const Trial& trial) {
        return trial.stage == TrialStage::final && trial.candidate == plain;
    };
    REQUIRE(std::ranges::count_if(trials, is_final_of_default) == 1);
    trials.erase(std::ranges::find_if(trials, is_final_of_default) + 2, trials.end());
    CHECK(winner_of(model_space(), trials) == trials.back().candidate);
}

TEST_CASE("efficiency gives up speed for less power") {
    const auto hashes_for = [](const Goal& goal) {
        SimulatedRunner runner = model_runner();
        return winner_of(model_space(), trials_of(model_space(), goal, runner), goal.objective).hashes();
    };
    CHECK(hashes_for({.objective = Objective::efficiency}) < hashes_for({}));
    // The model's hashes per joule peak at 5000 hashes in flight. Screens rank by speed, so it is a long way there.
    CHECK(hashes_for({.seconds = 600, .objective = Objective::efficiency}) <= 8448);
}

TEST_CASE("a default that fails, and kernels that go wrong only at full size, are passed over") {
    SimulatedRunner runner = model_runner();
    runner.truth = [model = runner.truth](const TrialRequest& request) {
        const Settings& settings = request.candidate.settings;
        if (settings.aes_order == AesOrder::column) return Trial{.status = TrialStatus::build_failed, .seconds = 1};
        if (settings.vendor_paths && request.stage != TrialStage::screen)
            return Trial{.status = TrialStatus::wrong, .seconds = 3};
        return model(request);
    };
    const Candidate winner = winner_of(model_space(), trials_of(model_space(), {}, runner));
    CHECK(winner.settings.aes_order == AesOrder::table);
    CHECK_FALSE(winner.settings.vendor_paths);
}

TEST_CASE("a resumed search goes on with the trial that was lost") {
    SimulatedRunner runner = model_runner(0.004, 0);
    const std::vector<Trial> whole = trials_of(model_space(), {}, runner);
    for (const std::ptrdiff_t kept : {1, 2, 9, 30}) {
        SimulatedRunner again = model_runner(0.004, 1);
        const std::vector<Trial> resumed = trials_of(model_space(), {}, again, {whole.begin(), whole.begin() + kept});
        CHECK(resumed.at(static_cast<std::size_t>(kept)).candidate ==
              whole.at(static_cast<std::size_t>(kept)).candidate);
    }
}

TEST_CASE("the candidates compiled ahead are those that follow a loser") {
    Scores scores{{model_space().identity(plain), {1000, 1000}}};
    const std::vector<Candidate> ahead = propose(model_space(), scores, 8);
    REQUIRE(ahead.size() == 8);
    for (const Candidate& candidate : ahead) {
        CHECK(propose(model_space(), scores, 1) == std::vector{candidate});
        scores[model_space().identity(candidate)] = {900};
    }
}

}  // namespace cnocl::autotune::test
