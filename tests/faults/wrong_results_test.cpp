#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "backend/engine/worker.hpp"
#include "support/files.hpp"
#include "tests/faults/scenario.hpp"
#include "tests/support/winners.hpp"

namespace cnocl::test {
namespace {

using doctest::Contains;

/// Spoils the S-box of programs that contain `source`.
std::string miscompile(const char* source) {
    return fmt::format(R"({{"call": "clCreateProgramWithSource", "effect": "replace", "source": "{}",
                            "text": "0x63, 0x7C", "with": "0x63, 0x7D"}})",
                       source);
}

/// Spoils the hashes among a batch's results, and leaves the proof that the launches ran.
std::string corrupt(const char* keys) {
    return fmt::format(
        R"({{"call": "clEnqueueReadBuffer", "effect": "corrupt", "first_byte": 12, "record_bytes": 36, {}}})", keys);
}

/// The card recovers and hands on every right hash, but the scan still reports that it has computed wrongly.
void check_recovers_and_fails(const Miner& miner, std::uint32_t count) {
    const Scan scan = miner.scan(count);
    CHECK(scan.status == CNOCL_WRONG_RESULT);
    CHECK(scan.message == Contains("computed a wrong hash"));
    CHECK(scan.winners == right_hashes(count));
}

TEST_CASE_FIXTURE(Scenario, "one failed self-test is counted and fails its scan, and the next scan is sound") {
    play(corrupt(R"("times": 1)"));
    const Miner miner;
    check_recovers_and_fails(miner, 64);
    CHECK(miner.statistics().errors == 1);
    miner.check_mines();
}

TEST_CASE_FIXTURE(Scenario,
                  "a wrong hash that one worker finds fails the other's scan too, and has the card tested anew") {
    struct Workers {
        Miner bystander;
        Miner finder{"0", 0};
        std::optional<Scan> found;
    } workers;
    workers.finder.check_mines();

    // The bystander's one batch is over by the time of its first winner, so the fault can hit only the finder's.
    const auto on_winner = [](void* user, std::uint32_t /*nonce*/, const std::uint8_t* /*hash*/) {
        Workers& both = *static_cast<Workers*>(user);
        if (both.found) return;
        play(corrupt(R"("times": 1)"));
        both.found = both.finder.scan(4);
    };
    CHECK(cnocl_scan(workers.bystander.handle(), 0, 4, UINT64_MAX, on_winner, &workers) == CNOCL_WRONG_RESULT);
    CHECK(workers.found.value().status == CNOCL_WRONG_RESULT);
    CHECK(std::ranges::includes(right_hashes(4), workers.found.value().winners));
    CHECK(workers.bystander.statistics().errors > 0);

    const std::uint64_t checks = workers.bystander.statistics().checks;
    workers.bystander.check_mines();
    CHECK(workers.bystander.statistics().checks - checks >= Verifier::audits_after_wrong_hash - 4);
    CHECK(fault_layer_count("clCreateContext") == 1);
    CHECK(log() == Contains("starting its unfinished work again"));
}

TEST_CASE_FIXTURE(Scenario, "a miscompiled kernel hands on nothing, and gives way to the plainest" *
                                doctest::test_suite("slow")) {
    play(miscompile("#define UNROLL 2"));
    const Miner miner;
    check_recovers_and_fails(miner, 64);
    CHECK(miner.statistics().errors > 0);
    CHECK(log() == Contains("falling back to the plainest kernel for cn/upx2"));
}

TEST_CASE_FIXTURE(Scenario, "with any one of the four final hashes miscompiled, no result is handed on" *
                                doctest::test_suite("slow")) {
    for (const auto& [name, call] :
         {std::pair{"BLAKE", "blake256"}, {"Groestl", "groestl256"}, {"JH", "jh256"}, {"Skein", "skein512_256"}}) {
        play(fmt::format(R"({{"call": "clCreateProgramWithSource", "effect": "replace", "source": "{0}(state, hash);",
                              "text": "{0}(state, hash);", "with": "{0}(state, hash), hash[3] ^= 1;"}})",
                         call));
        const Scan scan = Miner{}.scan(64);
        CHECK(scan.status == CNOCL_WRONG_RESULT);
        CHECK(scan.message == Contains(fmt::format("the final hash ({}) differs", name).c_str()));
        CHECK(scan.winners.empty());
    }
}

TEST_CASE_FIXTURE(Scenario, "after a cn/r height has failed to build, good work still clears the strikes" *
                                doctest::test_suite("slow")) {
    // The library has no shrunken hashes, so this drives its engine.
    const std::string no_heights =
        R"({"call": "clCreateProgramWithSource", "effect": "fail", "source": "#define PROGRAM_STEPS"})";
    Job job = seeded_job("cn/r", 1, 1806260);
    job.algorithm = job.algorithm.shrunken(4096, 64);
    const auto engine = std::make_shared<Engine>(choose_cards().front());
    Worker worker{engine};
    worker.set_job(job);
    for (std::uint64_t fault = 1; fault <= 4; ++fault) {
        play(no_heights +
             R"(, {"call": "clEnqueueNDRangeKernel", "effect": "skip", "kernel": "cn0_fill", "times": 1})");
        do REQUIRE(worker.hash() == reference::hash(job));
        while (!engine->statistics().verified);
        CHECK(engine->statistics().errors == fault);
    }
    CHECK(log() == Contains("stays interpreted"));
    CHECK(log() != Contains("falling back"));
}

TEST_CASE_FIXTURE(Scenario, "a sound stream does not excuse a miscompiled one" * doctest::test_suite("slow")) {
    replace_file(folder / "config.json", R"({"threads": [
        {"device": 0, "intensity": 8, "worksize": 8, "unroll": 1, "deadline_ms": 600000},
        {"device": 0, "intensity": 64, "worksize": 8, "unroll": 2, "deadline_ms": 600000}]})");
    play(miscompile("#define UNROLL 2"));
    const Miner miner;
    check_recovers_and_fails(miner, 256);
    CHECK(miner.statistics().errors == 5);
    CHECK(log() == Contains("falling back to the plainest kernel"));
}

TEST_CASE_FIXTURE(Scenario, "miscompiled cn/r heights give way to the interpreter" * doctest::test_suite("slow")) {
    replace_file(folder / "config.json",
                 R"({"threads": [{"device": 0, "intensity": 1, "worksize": 1, "deadline_ms": 600000}]})");
    play(miscompile("#define PROGRAM_STEPS"));
    const Job job = seeded_job("cn/r", 1, 1806260);
    const std::vector<Winner> expected = true_winners(job, {0, 1}, UINT64_MAX);
    const Miner miner;
    miner.set_job(job);
    for (int scans = 0; scans < 1000 && miner.statistics().errors < 5; ++scans)
        REQUIRE(miner.scan(1).winners == expected);
    CHECK(log() == Contains("falling back to the plainest kernel for cn/r"));

    play(miscompile("#define PROGRAM_STEPS"));
    CHECK(miner.scan(1).winners == expected);
    CHECK(fault_layer_count("strikes") == 0);
}

TEST_CASE_FIXTURE(Scenario, "if the plainest kernel is wrong too, that algorithm stops, naming card and driver" *
                                doctest::test_suite("slow")) {
    const Job other = seeded_job("cn-pico", 2);
    play(miscompile("#define CN_REVERSE 1"));
    const Miner miner;
    miner.set_job(other);
    CHECK(miner.scan(8).winners == true_winners(other, {0, 8}, UINT64_MAX));

    miner.set_job(cheap_job());
    const Scan scan = miner.scan(64);
    CHECK(scan.status == CNOCL_WRONG_RESULT);
    CHECK(scan.message == Contains("device 0 (Tahiti, 0000:03:00.0) with driver 1642.5 (VM) cannot run cn/upx2"));
    CHECK(scan.winners.empty());
    CHECK(miner.statistics().hashes == 8);

    miner.set_job(other);
    CHECK(miner.scan(8).winners == true_winners(other, {0, 8}, UINT64_MAX));
}

TEST_CASE_FIXTURE(Scenario, "corruption that sets in later is noticed without any share, on that card alone" *
                                doctest::test_suite("slow")) {
    const Miner bad{"0"};
    const Miner good{"1"};
    bad.check_mines();
    play(corrupt(R"("device": 0, "after": 5)"));
    CHECK(bad.scan(UINT32_MAX, 1).status == CNOCL_WRONG_RESULT);
    CHECK(bad.statistics().errors > 0);

    good.check_mines();
    CHECK(good.statistics().errors == 0);
}

TEST_CASE_FIXTURE(Scenario, "with one result in 100 corrupt, the C API hands on no wrong winner and counts them") {
    play(corrupt(R"("one_in": 100)"));
    const Miner miner{"0", 0};
    const Scan scan = miner.scan(256);
    const cnocl_statistics statistics = miner.statistics();
    REQUIRE(fault_layer_count("strikes") > 0);
    CHECK(std::ranges::includes(right_hashes(256), scan.winners));
    CHECK(scan.winners.size() == 256 - statistics.refuted);
    CHECK(statistics.errors > 0);
    CHECK(statistics.errors >= statistics.refuted);
    CHECK(scan.status == CNOCL_WRONG_RESULT);
}

TEST_CASE_FIXTURE(Scenario, "one launch that does no work is noticed in any kernel, and its batch is done again") {
    const Miner miner;
    miner.check_mines();
    std::uint64_t errors = 0;
    for (const char* const kernel : {"cn0_absorb", "cn0_fill", "cn1_mix", "cn2_fold", "cn2_permute", "finalize"}) {
        INFO(std::string{kernel});
        play(fmt::format(R"({{"call": "clEnqueueNDRangeKernel", "effect": "skip", "kernel": "{}", "after": 3,
                              "times": 1}})",
                         kernel));
        miner.check_mines(48);
        CHECK(miner.statistics().errors == ++errors);
    }
    CHECK(miner.statistics().hashes == 64 + 6 * 48);
}

TEST_CASE_FIXTURE(Scenario, "a list of blobs goes through the same checks and recovery as a scan") {
    std::vector<Job> jobs;
    std::vector<cnocl_blob> blobs;
    for (std::uint32_t nonce = 0; nonce < 64; ++nonce) jobs.push_back(cheap_job().with_nonce(nonce));
    for (const Job& job : jobs) blobs.push_back({job.blob.data(), job.blob.size(), 0});
    const Miner miner;
    for (const char* const effect : {"skip", "fail"}) {
        play(fmt::format(
            R"({{"call": "clEnqueueNDRangeKernel", "effect": "{}", "kernel": "cn2_permute", "after": 1, "times": 1}})",
            effect));
        std::vector<Hash> hashes(jobs.size());
        REQUIRE(cnocl_hash_many(miner.handle(), "cn/upx2", blobs.data(), blobs.size(), hashes[0].data()) == CNOCL_OK);
        CHECK(fault_layer_count("strikes") == 1);
        for (const auto& [nonce, hash] : right_hashes(64)) CHECK(hashes[nonce] == hash);
    }
}

TEST_CASE_FIXTURE(Scenario, "when no launch does any work, nothing is counted" * doctest::test_suite("slow")) {
    const Miner miner;
    miner.check_mines();
    play(R"({"call": "clEnqueueNDRangeKernel", "effect": "skip"})");
    const Scan scan = miner.scan(64);
    CHECK(scan.status == CNOCL_WRONG_RESULT);
    CHECK(scan.winners.empty());
    CHECK(miner.statistics().hashes == 64);
}

}  // namespace
}  // namespace cnocl::test
