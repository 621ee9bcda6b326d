// Which of a card's hashes are believed.

#include <random>

#include "tests/shares/verifying.hpp"

namespace cnocl::test {
namespace {

TEST_CASE_FIXTURE(Verifying, "an honest share costs one computation, and only the CPU calls a share bad") {
    hash(500, Claim::honest);
    CHECK(card().totals().hashes == 500);
    CHECK(cpu_hashes == 0);
    hash(500, Claim::false_one);
    CHECK(card().totals().hashes == 1000);
    CHECK(cpu_hashes == 500);

    for (int i = 0; i < 100; ++i) {
        Share share = next_share(Claim::none);
        share.target = 1;
        pool.add(share);
    }
    finish();
    CHECK(cpu_hashes == 600);
    CHECK(right_answers() == added);
    CHECK(card().totals().errors == 0);
}

TEST_CASE_FIXTURE(Verifying, "a blob is computed by both kernels, and waits for the CPU's sample of each batch") {
    std::array<std::size_t, 2> computed{};
    card().device.is_wrong = [&](const Job&, const Settings& settings) {
        ++computed.at(is_plainest(settings) ? 1 : 0);
        return false;
    };
    hold_cpu(true);
    add(256, Claim::none);
    while (card().totals().hashes < 512) step();
    for (int i = 0; i < 100; ++i) step();
    CHECK(is_right.empty());
    hold_cpu(false);
    finish();
    CHECK(computed == std::array<std::size_t, 2>{256, 256});
    CHECK(cpu_hashes >= ShareHasher::sample_size * card().device.starts.size() / 2);
    CHECK(cpu_hashes <= ShareHasher::sample_size * card().device.starts.size());

    cpu_hashes = 0;
    hash(ShareHasher::sample_size, Claim::none);
    CHECK(cpu_hashes == ShareHasher::sample_size);
    CHECK(right_answers() == added);
}

enum class Fault { from_a_moment, one_batch, blobs_under_usual_kernels, one_algorithm, at_random, one_slot };

/// Returns a count of the hashes that have been spoiled.
std::shared_ptr<std::size_t> inflict(Fault fault, FakeDevice& device, std::mt19937& random) {
    auto spoiled = std::make_shared<std::size_t>();
    const auto count = [spoiled](bool is_spoiled) { return is_spoiled && ++*spoiled > 0; };
    const std::size_t moment = random() % 6;
    const std::size_t period = 10 + random() % 40;
    device.is_wrong = [=, &device, &random](const Job& job, const Settings& settings) {
        const std::size_t batch = device.starts.size();
        return count(
            (fault == Fault::from_a_moment && batch >= moment) || (fault == Fault::one_batch && batch == moment) ||
            (fault == Fault::blobs_under_usual_kernels && job.nonce() % period == 0 && !is_plainest(settings)) ||
            (fault == Fault::one_algorithm && job.algorithm.name == "cn/2") ||
            (fault == Fault::at_random && random() % period == 0));
    };
    device.spoils = [=](std::uint32_t slot) { return count(fault == Fault::one_slot && slot == moment); };
    return spoiled;
}

TEST_CASE("every answer is right on a card that spoils hashes, and the card is caught") {
    for (std::uint32_t seed = 0; seed < 90; ++seed) {
        INFO("seed ", seed);
        std::mt19937 random{seed};
        Verifying rig;
        const auto spoiled = inflict(static_cast<Fault>(seed % 6), rig.card().device, random);
        const auto claim = static_cast<Claim>(seed / 6 % 3);
        for (const char* const algorithm : {"cn/0", "cn/2", "cn/0"}) {
            for (const std::size_t count : {1, 150, 3, 17}) rig.hash(count, claim, tiny_job(1, algorithm));
        }
        CHECK(rig.right_answers() == rig.added);
        REQUIRE(*spoiled > 0);
        CHECK(rig.pool.refuted() > 0);
        CHECK(rig.card().totals().wrong_results == rig.pool.refuted());
        if (claim != Claim::none) CHECK_FALSE(rig.doubt);
    }
}

TEST_CASE("whatever a card that is wrong alike under both kernels has got past the CPU is named, and nothing after") {
    std::size_t slipped = 0;
    for (std::uint32_t seed = 0; seed < 10; ++seed) {
        INFO("seed ", seed);
        Verifying rig;
        rig.card().device.is_wrong = [&](const Job& job, const Settings&) { return job.nonce() % 53 == seed; };
        while (rig.pool.refuted() == 0) rig.hash(128, Claim::none);
        for (FakeEngine& card : rig.cards) card.clock.advance(1h);
        rig.hash(300, Claim::none);
        for (const auto& [id, is_right] : rig.is_right) {
            if (is_right) continue;
            ++slipped;
            REQUIRE(rig.doubt);
            CHECK(id >= rig.doubt->first);
            CHECK(id <= rig.doubt->last);
            CHECK(id < rig.added - 300);
        }
    }
    CHECK(slipped > 0);
}

TEST_CASE_FIXTURE(Verifying, "after one spoiled batch the card does its unproved work again, and the CPU is spared") {
    hash(200, Claim::none);
    const std::size_t spoiled = card().device.starts.size() + 1;
    card().device.spoils = [&](std::uint32_t) { return card().device.starts.size() == spoiled; };
    hash(1000, Claim::none);
    CHECK(right_answers() == added);
    CHECK(cpu_hashes < 200);
    REQUIRE(doubt);
    CHECK(doubt->first < 10);
    CHECK(doubt->last < 200);
}

TEST_CASE_FIXTURE(Verifying, "a wrong hash that another worker finds casts doubt too, but not on later work") {
    hash(100, Claim::none);
    card().state.report_wrong_hash();
    pool.add({.id = added++, .job = tiny_job(1), .is_checked = false});
    finish();
    CHECK(doubt);
    CHECK(failures.empty());

    pool.add({.id = added++, .job = tiny_job(2), .is_checked = false});
    step();
    card().state.report_wrong_hash();
    finish();
    CHECK(failures.at(0).status() == Status::wrong_result);
}

TEST_CASE_FIXTURE(Verifying, "a card whose usual kernels are wrong goes on matching claims with the plainest") {
    card().device.is_wrong = [](const Job&, const Settings& settings) { return !is_plainest(settings); };
    hash(1, Claim::honest);
    hash(1, Claim::honest);
    hash(500, Claim::honest);
    CHECK(right_answers() == added);
    CHECK(cpu_hashes == 2);
}

}  // namespace
}  // namespace cnocl::test
