// Known answers on the device, with the settings that it would mine with.

#include "tests/support/vectors.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <list>
#include <set>
#include <thread>

#include "backend/engine/stream/opencl_stream.hpp"
#include "backend/engine/worker.hpp"
#include "backend/measure/phases.hpp"
#include "tests/support/planned.hpp"
#include "tests/support/sha256.hpp"

using namespace cnocl;
using namespace cnocl::test;
using nlohmann::json;

namespace {

const std::set<std::string> one_of_each_base{"cn/0", "cn-lite/1", "cn-pico", "cn/gpu"};

Settings one_group(const Algorithm& algorithm) {
    Settings settings = planned_settings(algorithm);
    settings.intensity = settings.worksize;
    return settings;
}

Hash run_all_phases(Phases& phases, const Job& job) {
    phases.load(job, {job.nonce(), 1});
    for (const Phase phase : all_phases) phases.run(phase);
    return phases.hash(0);
}

void check_phases(const json& vector) {
    const Job job = job_of(vector);
    INFO(std::string{job.algorithm.name});
    Settings settings = one_group(job.algorithm);
    settings.regenerate = false;  // The vectors cover the whole scratchpad.
    Phases phases{test_device(), job.algorithm, settings};

    for (const auto& [iterations, digest] : vector.at("scratchpad_sha256_after_iterations").items()) {
        Job shorter = job;
        shorter.algorithm.iterations = static_cast<std::uint32_t>(std::stoul(iterations));
        INFO("after ", shorter.algorithm.iterations, " iterations");
        phases.load(shorter, {job.nonce(), 1});
        phases.run(Phase::cn0);
        phases.run(Phase::cn1);
        CHECK(sha256_hex(phases.scratchpad(0)) == digest.get<std::string>());
    }

    const auto expected = [&](const char* field) { return vector.at(field).get<std::string>(); };
    phases.load(job, {job.nonce(), 1});
    phases.run(Phase::cn0);
    CHECK(to_hex(phases.state(0)) == expected("state_after_absorb"));
    const Bytes filled = phases.scratchpad(0);
    CHECK(to_hex(ByteView{filled}.first(32)) == expected("scratchpad_head_after_cn0"));
    CHECK(sha256_hex(filled) == expected("scratchpad_sha256_after_cn0"));
    phases.run(Phase::cn1);
    CHECK(sha256_hex(phases.scratchpad(0)) == expected("scratchpad_sha256_after_cn1"));
    phases.run(Phase::cn2);
    CHECK(to_hex(phases.state(0)) == expected("state_after_cn2"));
    phases.run(Phase::finalize);
    CHECK(to_hex(phases.hash(0)) == expected("hash"));
}

void check_phases_where(bool of_a_base) {
    std::size_t checked = 0;
    for (const json& vector : load_vectors("phases.json")) {
        if (one_of_each_base.contains(vector.at("algo")) != of_a_base) continue;
        check_phases(vector);
        ++checked;
    }
    CHECK(checked == (of_a_base ? one_of_each_base.size() : algorithms().size() - one_of_each_base.size()));
}

/// One stream for each vector, all at once, since a GPU takes as long for one hash as for thousands.
/// cn/r starts on its interpreter.
void check_hashes(const json& vectors) {
    KernelCache kernels{test_device(), SelfTest::off};
    std::list<OpenclStream> streams;
    for (const json& vector : vectors) {
        const Job job = job_of(vector);
        OpenclStream& stream = streams.emplace_back(kernels);
        stream.configure(job.algorithm, one_group(job.algorithm), false);
        stream.choose_kernels(job);
        stream.start({.job = std::make_shared<const Job>(job), .parts = {{{job.nonce(), 1}}}}, 1);
    }
    do {
        for (OpenclStream& stream : streams) stream.advance(Phase::finalize);
        std::this_thread::sleep_for(std::chrono::milliseconds{2});
    } while (!std::ranges::all_of(streams, &OpenclStream::idle));

    for (const json& vector : vectors) {
        INFO(vector.dump());
        CHECK(to_hex(streams.front().read_results().at(0).hash) == vector.at("hash").get<std::string>());
        streams.pop_front();
    }
}

}  // namespace

TEST_CASE("one algorithm of each base matches phase by phase") {
    check_phases_where(true);
}

TEST_CASE("the other algorithms match phase by phase" * doctest::test_suite("slow")) {
    check_phases_where(false);
}

TEST_CASE("scans give their last nonces' hashes" * doctest::test_suite("slow")) {
    Worker worker{strict_engine()};
    for (const json& vector : load_vectors("scans.json")) {
        INFO(vector.at("algo").dump(), ": ", vector.at("note").dump());
        // Only cn/upx2 is cheap enough to scan whole. The other kernels number their nonces in the same way.
        const std::uint32_t skipped = vector.at("algo") == "cn/upx2" ? 0 : vector.at("count").get<std::uint32_t>() - 4;
        const Range range{vector.at("start").get<std::uint32_t>() + skipped, vector.at("hashes").size() - skipped};
        worker.set_job(job_of(vector));
        const std::vector<Winner> winners = scan_range(worker, range, UINT64_MAX);
        REQUIRE(winners.size() == range.count);
        for (std::uint32_t i = 0; i < range.count; ++i) {
            CHECK(winners[i].nonce == range.first + i);
            CHECK(to_hex(winners[i].hash) == vector.at("hashes").at(skipped + i).get<std::string>());
        }
    }
}

TEST_CASE("rare events give the right hash" * doctest::test_suite("slow")) {
    check_hashes(load_vectors("corners.json"));
}

TEST_CASE("cn/r's unusual programs give the right hash when compiled" * doctest::test_suite("slow")) {
    const Algorithm& algorithm = algorithm_named("cn/r");
    Phases phases{test_device(), algorithm, one_group(algorithm)};
    std::size_t checked = 0;
    for (const json& vector : load_vectors("corners.json")) {
        if (vector.at("algo") != "cn/r") continue;
        INFO(vector.dump());
        CHECK(to_hex(run_all_phases(phases, job_of(vector))) == vector.at("hash").get<std::string>());
        ++checked;
    }
    CHECK(checked > 0);
}

TEST_CASE("other projects' known answers hold" * doctest::test_suite("shared")) {
    if (const auto vectors = load_shared_vectors("published.json")) check_hashes(*vectors);
}
