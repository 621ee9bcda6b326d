// The promises of docs/unattended.md, under faults, heat, pauses and XMRig's restarts at random moments.

#include <doctest/doctest.h>

#include <algorithm>
#include <random>
#include <set>

#include "backend/plan/resources.hpp"
#include "tests/engine/fakes.hpp"
#include "tests/support/rounds.hpp"

namespace cnocl::test {
namespace {

enum class Trouble { lost, wrong, hung, hot, memory_taken, pause };

/// A rig on a pool that switches between two scratchpad sizes.
class SwitchingRig {
public:
    explicit SwitchingRig(unsigned seed) : random_{seed} {
        jobs_[1].algorithm = algorithm_named("cn/2").shrunken(2048, 16);
    }

    void inflict(Trouble trouble) {
        has_been_wrong_ = has_been_wrong_ || trouble == Trouble::wrong;
        device_.lost = trouble == Trouble::lost;
        device_.hung = trouble == Trouble::hung;
        device_.celsius = trouble == Trouble::hot ? 95 : 50;
        device_.memory_limit = trouble == Trouble::memory_taken ? full_bytes(jobs_[0]) * 3 / 4 : UINT64_MAX;
        device_.is_wrong = [trouble](const Job&, const Settings&) { return trouble == Trouble::wrong; };
    }

    /// Lasts for over two minutes, and checks what is promised meanwhile.
    void suffer(Trouble trouble) {
        INFO("trouble ", static_cast<int>(trouble));
        inflict(trouble);
        if (trouble == Trouble::pause) return pause();
        mine_for(trouble == Trouble::wrong ? 25s : 3s);
        const std::size_t starts = device_.starts.size();
        const std::uint64_t hashes = engine_.totals().hashes;
        mine_for(170s);
        const bool is_fault = trouble == Trouble::lost || trouble == Trouble::wrong || trouble == Trouble::hung;
        CHECK((engine_.state.watchdog.down_time() >= 2min) == is_fault);  // What "on_lost_device" goes by.
        CHECK((engine_.totals().hashes > hashes) == (trouble == Trouble::memory_taken));
        if (trouble == Trouble::hot) CHECK(device_.starts.size() == starts);
        CHECK(device_.memory_held <= 3 * full_bytes(jobs_[1]));
    }

    void check_recovers() {
        inflict(Trouble::pause);
        const std::uint64_t hashes = engine_.totals().hashes;
        mine_for(35s);
        CHECK(engine_.totals().hashes > hashes);
        CHECK(engine_.state.watchdog.down_time() < 35s);
    }

    void check_ends_well() {
        for (const Job& job : jobs_) {
            restart(job);
            host_.mine_until([&] { return engine_.in_use() == usual && device_.memory_held == full_bytes(job); });
        }
        check_winners();
        CHECK(std::ranges::max(host_.call_times) < 4s);  // XMRig cannot stop during a call.
    }

private:
    static constexpr Settings usual{.intensity = 16, .unroll = 2};

    static std::uint64_t full_bytes(const Job& job) { return 2 * stream_bytes(job.algorithm, usual); }

    void mine_for(Clock::duration time) {
        for (const Clock::time_point end = engine_.clock.now() + time; engine_.clock.now() < end; host_.step()) {
            if (engine_.clock.now() < switches_at_) continue;
            switches_at_ = engine_.clock.now() + 2s + 1ms * (random_() % 20000);
            restart(job_ == jobs_[0] ? jobs_[1] : jobs_[0]);
        }
    }

    void restart(const Job& job) {
        check_winners();
        host_.restart(job_ = job);
        CHECK((device_.memory_held == 0 || device_.hung));
    }

    void pause() {
        host_.pause_for(61s);
        CHECK(device_.memory_held == 0);
    }

    void check_winners() {
        for (const Winner& winner : std::exchange(host_.winners, {})) {
            // XMRig checks each winner itself, and the card's checks need a moment to see that it has gone wrong.
            REQUIRE((has_been_wrong_ || winner.hash == reference::hash(job_.with_nonce(winner.nonce))));
            REQUIRE(nonces_.insert(winner.nonce).second);
        }
    }

    std::mt19937 random_;
    FakeEngine engine_{{usual, usual}};
    FakeDevice& device_ = engine_.device;
    std::array<Job, 2> jobs_{tiny_job(1), tiny_job(1, "cn/2")};
    Job job_ = jobs_[0];
    FakeHost host_{engine_, job_, 16};
    Clock::time_point switches_at_;
    std::set<std::uint32_t> nonces_;
    bool has_been_wrong_ = false;
};

TEST_CASE("through any troubles and restarts, a card is tried for ever, its time down adds up, and nothing piles up") {
    for (unsigned seed = 0; seed < rounds(20); ++seed) {
        INFO("seed ", seed);
        std::mt19937 random{seed};
        SwitchingRig rig{seed};
        // Half of the cards are in trouble from the start.
        if (seed % 2 == 0) rig.check_recovers();
        for (int round = 0; round < 3; ++round) {
            rig.suffer(static_cast<Trouble>(random() % 6));
            rig.check_recovers();
        }
        rig.check_ends_well();
    }
}

}  // namespace
}  // namespace cnocl::test
