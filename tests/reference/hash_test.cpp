#include "backend/reference/hash.hpp"

#include <doctest/doctest.h>

#include <cfenv>
#include <map>

#include "tests/reference/instruction_sets.hpp"
#include "tests/support/sha256.hpp"
#include "tests/support/vectors.hpp"

namespace cnocl::reference {
namespace {

using Json = nlohmann::json;

std::string text(const Json& vector, const char* key) {
    return vector.at(key).get<std::string>();
}

void check_whole_hashes(InstructionSet set, const Json& vectors) {
    for (const Json& vector : vectors) {
        INFO(vector.dump());
        CHECK(to_hex(hash_with(set, test::job_of(vector))) == text(vector, "hash"));
    }
}

/// Every algorithm, the hashes that meet rare events, and the smallest scratchpad.
void check_instruction_set(InstructionSet set, const std::string& name) {
    if (set > best_instruction_set()) return test::skip("this processor lacks the instruction set " + name);
    check_whole_hashes(set, test::load_vectors("phases.json"));
    check_whole_hashes(set, test::load_vectors("corners.json"));
    for (const Algorithm& algorithm : algorithms()) {
        const Job job = sample_job(algorithm.shrunken(1024, 101));
        CHECK_MESSAGE(hash_with(set, job) == hash_with(InstructionSet::plain, job), algorithm.name);
    }
}

void check_scanned(const Json& vector, std::uint32_t index) {
    INFO(text(vector, "algo"), ", ", text(vector, "note"), ", hash ", index);
    const Job job = test::job_of(vector).with_nonce(vector.at("start").get<std::uint32_t>() + index);
    CHECK(to_hex(hash(job)) == vector.at("hashes").at(index).get<std::string>());
}

TEST_CASE("every algorithm passes through the known values, phase by phase") {
    const Json vectors = test::load_vectors("phases.json");
    REQUIRE(vectors.size() == algorithms().size());
    for (const Json& vector : vectors) {
        INFO(text(vector, "algo"));
        const Job job = test::job_of(vector);
        PartialHash partial = cn0(job);
        CHECK(to_hex(partial.state) == text(vector, "state_after_absorb"));
        CHECK(to_hex(ByteView{partial.scratchpad}.first(32)) == text(vector, "scratchpad_head_after_cn0"));
        cn1(job, partial);
        cn2(job, partial);
        CHECK(to_hex(partial.state) == text(vector, "state_after_cn2"));
        CHECK(to_hex(finalize(job.algorithm, partial.state)) == text(vector, "hash"));
    }
}

TEST_CASE("whole scratchpads are as known after cn0 and after any number of iterations" * doctest::test_suite("slow")) {
    for (const Json& vector : test::load_vectors("phases.json")) {
        Job job = test::job_of(vector);
        std::map<std::string, std::string> expected = vector.at("scratchpad_sha256_after_iterations");
        expected["0"] = text(vector, "scratchpad_sha256_after_cn0");
        expected[std::to_string(job.algorithm.iterations)] = text(vector, "scratchpad_sha256_after_cn1");
        const PartialHash filled = cn0(job);
        for (const auto& entry : expected) {
            INFO(text(vector, "algo"), " after ", entry.first, " iterations");
            const auto iterations = static_cast<std::uint32_t>(std::stoul(entry.first));
            job.algorithm = job.algorithm.shrunken(job.algorithm.scratchpad_bytes, iterations);
            PartialHash partial = filled;
            cn1(job, partial);
            CHECK(test::sha256_hex(partial.scratchpad) == entry.second);
        }
    }
}

TEST_CASE("the last nonce of each known scan") {
    for (const Json& vector : test::load_vectors("scans.json")) {
        check_scanned(vector, vector.at("count").get<std::uint32_t>() - 1);
    }
}

TEST_CASE("the first four nonces of each known scan" * doctest::test_suite("slow")) {
    for (const Json& vector : test::load_vectors("scans.json")) {
        for (std::uint32_t i = 0; i < 4; ++i) check_scanned(vector, i);
    }
}

// CMakeLists.txt makes each of these a test of its own, so that a skip names the one that could not run.
TEST_CASE("instruction set plain" * doctest::skip()) {
    check_instruction_set(InstructionSet::plain, "plain");
}

TEST_CASE("instruction set aes" * doctest::skip()) {
    check_instruction_set(InstructionSet::aes, "aes");
}

TEST_CASE("instruction set avx2" * doctest::skip()) {
    check_instruction_set(InstructionSet::avx2, "avx2");
}

TEST_CASE("instruction set avx512" * doctest::skip()) {
    check_instruction_set(InstructionSet::avx512, "avx512");
}

TEST_CASE("other projects' known answers" * doctest::test_suite("shared")) {
    const auto vectors = test::load_shared_vectors("published.json");
    if (!vectors) return;
    for (const InstructionSet set : supported_sets()) check_whole_hashes(set, *vectors);
}

TEST_CASE("the caller's rounding mode changes no hash, and is left as it was") {
    for (const char* name : {"cn/2", "cn/ccx", "cn/gpu"}) {
        const Job job{algorithm_named(name).shrunken(4096, 500), Bytes(76, 7)};
        const Hash expected = hash(job);
        for (const int mode : {FE_DOWNWARD, FE_UPWARD, FE_TOWARDZERO}) {
            INFO(name, " in mode ", mode);
            std::fesetround(mode);
            const Hash got = hash(job);
            const int after = std::fegetround();
            std::fesetround(FE_TONEAREST);
            CHECK(got == expected);
            CHECK(after == mode);
        }
    }
}

TEST_CASE("in a shrunken hash the main loop rewrites all that its mask reaches, and nothing else") {
    for (const Algorithm& algorithm : algorithms()) {
        const Job job{algorithm.shrunken(1024, 1001), Bytes(76, 1)};
        const PartialHash filled = cn0(job);
        REQUIRE(filled.scratchpad.size() == 1024);
        PartialHash mixed = filled;
        cn1(job, mixed);
        const std::size_t reach = algorithm.name == "cn-pico" ? 512 : 1024;
        for (std::size_t at = 0; at < 1024; at += 64) {
            INFO(algorithm.name, " at ", at);
            const auto line = [at](const PartialHash& partial) {
                return to_hex(ByteView{partial.scratchpad}.subspan(at, 64));
            };
            CHECK((line(mixed) != line(filled)) == (at < reach));
        }
    }
}

}  // namespace
}  // namespace cnocl::reference
