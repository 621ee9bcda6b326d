#include "backend/engine/verifier.hpp"

#include <doctest/doctest.h>

#include <set>

#include "tests/engine/fakes.hpp"

namespace cnocl::test {
namespace {

struct VerifiedBatches {
    /// Puts the next `size` nonces through the verifier, with this slot's hash spoiled. Returns the fault, or "".
    std::string run(std::uint32_t size = 8, std::uint32_t spoiled = UINT32_MAX) {
        batch = {.job = std::make_shared<const Job>(job), .parts = {{{next_nonce, size}, 0, 1}}};
        next_nonce += size;
        if (verifier.wants_canary()) verifier.add_canary(batch);
        path = code_path(small_card(), stream, settings, batch, final_kernels);
        verifier.add_audits(batch, path);

        std::vector<Result> results;
        for (std::uint32_t slot = 0; slot < batch.size(); ++slot) {
            Result& result = results.emplace_back(Result{slot, reference::hash(job.with_nonce(batch.at(slot).nonce))});
            if (slot == spoiled || all_spoiled) result.hash[0] ^= 1U;
        }
        const std::optional<Error> fault = verifier.judge(batch, path, results);
        return fault ? fault->what() : "";
    }

    /// Whether a sound batch is treated as a self-test.
    bool is_tested(std::uint32_t size = 8) {
        REQUIRE(run(size).empty());
        return batch.is_self_test && !batch.audits.empty();
    }

    FakeClock clock;
    Verifier verifier{clock.source()};
    Job job = tiny_job(1, "cn/r");
    std::size_t stream = 0;
    Settings settings{.intensity = 256};
    bool final_kernels = true;
    bool all_spoiled = false;
    std::uint32_t next_nonce = 0;
    Batch batch;
    CodePath path;
};

TEST_CASE_FIXTURE(VerifiedBatches, "the first batch on each code path is audited, and the second is not") {
    const std::vector<std::function<void()>> changes{[] {},
                                                     [&] { stream = 1; },
                                                     [&] { settings.unroll = 2; },
                                                     [&] { ++job.height; },
                                                     [&] { job.blob.resize(136); },
                                                     [&] { job = tiny_job(1, "cn/2"); },
                                                     [&] { verifier.forget_tests(); }};
    for (std::size_t i = 0; i < changes.size(); ++i) {
        INFO("change ", i);
        changes[i]();
        CHECK(is_tested());
        CHECK_FALSE(is_tested());
    }
    job = tiny_job(9, "cn/2");
    CHECK_FALSE(is_tested());
}

TEST_CASE_FIXTURE(VerifiedBatches, "a self-test audits a hash in every buffer, whatever the batch's size") {
    for (std::uint32_t size = 1; size <= 256; size += 17) {
        INFO(size, " hashes");
        verifier.forget_tests();
        REQUIRE(is_tested(size));
        std::set<std::uint32_t> buffers;
        for (const Batch::Check& audit : batch.audits) buffers.insert(audit.slot / 64);
        CHECK(buffers.size() == (size + 63) / 64);
    }
    CHECK(is_tested(1));
}

TEST_CASE_FIXTURE(VerifiedBatches, "cn/r's interpreter does not vouch for the compiled height") {
    final_kernels = false;
    CHECK(is_tested());
    CHECK(is_tested());
    CHECK_FALSE(verifier.trusts(path));
    final_kernels = true;
    CHECK(is_tested());
    CHECK(verifier.trusts(path));
}

TEST_CASE_FIXTURE(VerifiedBatches, "after a wrong hash, one lucky audit restores no trust") {
    CHECK(run(8, 7) == "a hash differs from the reference's");
    for (std::uint32_t audits = 0; audits < Verifier::audits_after_wrong_hash; audits += 4) {
        CHECK_FALSE(verifier.trusts(path));
        CHECK(is_tested(4));
        CHECK(batch.audits.size() == 4);
    }
    CHECK(verifier.trusts(path));
}

TEST_CASE_FIXTURE(VerifiedBatches, "a canary rides every 2 s and an audit every 5 s") {
    REQUIRE(is_tested());
    std::size_t canaries = 0;
    std::size_t audits = 0;
    for (int second = 0; second < 60; ++second) {
        clock.advance(1s);
        REQUIRE(run().empty());
        canaries += batch.canary ? 1U : 0U;
        audits += batch.audits.size();
    }
    CHECK(canaries == 30);
    CHECK(audits == 12);
}

TEST_CASE_FIXTURE(VerifiedBatches, "a card that goes wholly wrong is noticed by a canary within 2 s") {
    REQUIRE(is_tested());
    all_spoiled = true;
    clock.advance(2s);
    CHECK(run() == "the same nonce gave two different hashes");
}

TEST_CASE_FIXTURE(VerifiedBatches, "a card that is wrong from the start of a job cannot vouch for itself for long") {
    REQUIRE(is_tested());
    all_spoiled = true;
    job.blob[0] ^= 1U;
    const Clock::time_point start = clock.now();
    while (clock.now() - start < 1min && run().empty()) clock.advance(500ms);
    CHECK(clock.now() - start <= 20s);
}

}  // namespace
}  // namespace cnocl::test
