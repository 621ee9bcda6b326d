// Lists of blobs, the CPU reference, the cancel that cannot be lost, and the log callback.

#include <future>
#include <map>
#include <mutex>
#include <random>

#include "tests/api/worker.hpp"
#include "tests/support/vectors.hpp"

namespace cnocl::test {
namespace {

cnocl_status hash_jobs(const ApiWorker& worker, const std::vector<Job>& jobs, std::vector<Hash>& hashes) {
    std::vector<cnocl_blob> blobs;
    for (const Job& job : jobs) blobs.push_back({job.blob.data(), job.blob.size(), job.height});
    hashes.assign(jobs.size(), {});
    const std::string name{jobs.front().algorithm.name};
    return cnocl_hash_many(worker.get(), name.c_str(), blobs.data(), blobs.size(), hashes.front().data());
}

TEST_CASE("blobs of every length come back hashed in order, and the worker's job stays") {
    std::mt19937 random{1};
    std::vector<Job> jobs;
    for (std::size_t length = 0; length <= longest_blob; ++length) {
        Job& job = jobs.emplace_back(Job{algorithm_named("cn/upx2"), Bytes(length)});
        for (std::uint8_t& byte : job.blob) byte = static_cast<std::uint8_t>(random());
    }
    std::ranges::shuffle(jobs, random);
    const ApiWorker worker;
    const Job mined = seeded_job("cn/upx2", 3);
    worker.set_job(mined);

    std::vector<Hash> hashes;
    ApiWorker::expect_ok(hash_jobs(worker, jobs, hashes));
    for (std::size_t i = 0; i < jobs.size(); ++i) CHECK_MESSAGE(hashes[i] == reference::hash(jobs[i]), "blob ", i);
    CHECK(worker.statistics().worker_hashes == jobs.size());
    CHECK(worker.scan({0, 8}, any_hash) == true_winners(mined, {0, 8}, any_hash));
    CHECK(cnocl_hash_many(worker.get(), "cn/upx2", nullptr, 0, nullptr) == CNOCL_OK);
}

TEST_CASE("each claim gets its verdict and the true hash, even from an unchecked worker") {
    std::vector<Job> jobs;
    std::vector<cnocl_blob> blobs;
    std::vector<Hash> truth;
    for (std::uint32_t i = 0; i < 9; ++i) jobs.push_back(seeded_job("cn/upx2", 2).with_nonce(i));
    for (const Job& job : jobs) blobs.push_back({job.blob.data(), job.blob.size(), 0});
    std::ranges::transform(jobs, std::back_inserter(truth), [](const Job& job) { return reference::hash(job); });
    std::vector<Hash> hashes = truth;
    hashes[2][31] ^= 1U;
    std::swap(hashes[5], hashes[6]);

    const ApiWorker worker{CNOCL_UNCHECKED};
    std::vector<std::uint8_t> valid(9, 7);
    std::uint8_t* const both = hashes[0].data();
    ApiWorker::expect_ok(cnocl_verify_many(worker.get(), "cn/upx2", blobs.data(), 9, both, both, valid.data()));
    CHECK(hashes == truth);
    CHECK(valid == std::vector<std::uint8_t>{1, 1, 0, 1, 1, 0, 0, 1, 1});
    CHECK(worker.statistics().checks == 3);
    CHECK(failed(cnocl_verify_many(worker.get(), "cn/upx2", blobs.data(), 9, nullptr, both, both), "`claimed`"));
    CHECK(failed(cnocl_verify_many(worker.get(), "cn/upx2", blobs.data(), 9, both, both, nullptr), "`valid`"));
}

TEST_CASE("a blob is computed twice, unless the worker is unchecked") {
    for (const std::uint32_t flags : {0U, CNOCL_UNCHECKED}) {
        const ApiWorker worker{flags};
        std::vector<Hash> hashes;
        ApiWorker::expect_ok(hash_jobs(worker, {seeded_job("cn/upx2", 2)}, hashes));
        CHECK(worker.statistics().hashes == (flags == 0 ? 2 : 1));
    }
}

TEST_CASE("a bad blob is named by its position before any work starts") {
    const ApiWorker worker;
    std::vector<Job> jobs(5, seeded_job("cn/1", 1));
    std::vector<Hash> hashes;
    jobs[3].blob.resize(42);
    CHECK(failed(hash_jobs(worker, jobs, hashes), "blob 3: the blob is too short"));
    jobs[2].blob.resize(408);
    CHECK(failed(hash_jobs(worker, jobs, hashes), "blob 2: the blob is too long"));
    const cnocl_blob missing{nullptr, 76, 0};
    CHECK(failed(cnocl_hash_many(worker.get(), "cn/0", &missing, 1, hashes[0].data()), "blob 0: the blob is a null"));
    CHECK(failed(cnocl_hash_many(worker.get(), "cn/0", nullptr, 1, hashes[0].data()), "`blobs`"));
    CHECK(hashes == std::vector<Hash>(5));
    CHECK(worker.statistics().memory_bytes == 0);
}

TEST_CASE("every vector passes through one call for its algorithm" * doctest::test_suite("slow")) {
    std::map<std::string, std::vector<nlohmann::json>> by_algorithm;
    for (const char* const file : {"phases.json", "corners.json"}) {
        for (const nlohmann::json& vector : load_vectors(file)) by_algorithm[vector.at("algo")].push_back(vector);
    }
    for (const nlohmann::json& scan : load_vectors("scans.json")) {
        // Two nonces of each scan are enough here. The kernels' tests run them all.
        for (const std::size_t i : {std::size_t{0}, scan.at("hashes").size() - 1}) {
            nlohmann::json vector = scan;
            vector["blob"] = to_hex(
                job_of(scan).with_nonce(scan.at("start").get<std::uint32_t>() + static_cast<std::uint32_t>(i)).blob);
            vector["hash"] = scan.at("hashes").at(i);
            by_algorithm[scan.at("algo")].push_back(vector);
        }
    }
    REQUIRE(by_algorithm.size() == algorithms().size());
    const ApiWorker worker;
    for (const auto& [name, vectors] : by_algorithm) {
        std::vector<Job> jobs;
        for (const nlohmann::json& vector : vectors) jobs.push_back(job_of(vector));
        std::vector<Hash> hashes;
        ApiWorker::expect_ok(hash_jobs(worker, jobs, hashes));
        for (std::size_t i = 0; i < jobs.size(); ++i)
            CHECK(to_hex(hashes[i]) == vectors[i].at("hash").get<std::string>());
    }
    CHECK(worker.statistics().errors == 0);
}

TEST_CASE("the CPU reference gives a known answer, and refuses what a device would") {
    Hash hash{};
    for (const nlohmann::json& vector : load_vectors("phases.json")) {
        if (vector.at("algo") != "cn/upx2") continue;
        const Bytes blob = job_of(vector).blob;
        ApiWorker::expect_ok(cnocl_hash_reference("cryptonight_upx", blob.data(), blob.size(), 0, hash.data()));
        CHECK(to_hex(hash) == vector.at("hash").get<std::string>());
    }
    REQUIRE(hash != Hash{});
    CHECK(failed(cnocl_hash_reference("cn/1", nullptr, 0, 0, hash.data()), "too short"));
    CHECK(failed(cnocl_hash_reference(nullptr, nullptr, 0, 0, hash.data()), "`algorithm`"));
}

TEST_CASE("a requested cancel waits for the next call, through a new job, and stops only that one") {
    const ApiWorker worker;
    const Job job = seeded_job("cn/upx2", 4);
    ApiWorker::expect_ok(cnocl_request_cancel(worker.get()));
    ApiWorker::expect_ok(cnocl_request_cancel(worker.get()));
    worker.set_job(job);
    CHECK(cnocl_scan(worker.get(), 0, UINT32_MAX, 0, collect, nullptr) == CNOCL_CANCELLED);
    CHECK(worker.scan({0, 4}, any_hash) == true_winners(job, {0, 4}, any_hash));

    std::vector<Hash> hashes;
    cnocl_request_cancel(worker.get());
    CHECK(hash_jobs(worker, {job}, hashes) == CNOCL_CANCELLED);
    cnocl_cancel(worker.get());
    CHECK(hash_jobs(worker, {job}, hashes) == CNOCL_OK);

    // Whenever the request lands, before the scan or in it, the scan must end.
    for (int round = 0; round < 30; ++round) {
        auto scan = std::async(std::launch::async,
                               [&] { return cnocl_scan(worker.get(), 0, UINT32_MAX, 0, collect, nullptr); });
        std::ignore = scan.wait_for(std::chrono::microseconds{round * round * 5});
        cnocl_request_cancel(worker.get());
        CHECK(scan.get() == CNOCL_CANCELLED);
    }
}

TEST_CASE("the log goes to the callback until that is taken away, and one that is stuck holds up no hash") {
    struct Listener {
        std::mutex gate;
        std::promise<std::string> plan;
        int calls = 0;
    } listener;
    cnocl_set_log_callback(
        [](void* user, std::int32_t level, const char* message) {
            auto& own = *static_cast<Listener*>(user);
            const std::scoped_lock lock{own.gate};
            if (level == CNOCL_LOG_INFO && own.calls++ == 0) own.plan.set_value(message);
        },
        &listener);
    std::unique_lock closed{listener.gate};
    const Job job = seeded_job("cn/upx2", 5);
    const auto mine = [&] {
        const ApiWorker worker;
        worker.set_job(job);
        CHECK(worker.scan({0, 4}, any_hash) == true_winners(job, {0, 4}, any_hash));
    };
    mine();
    closed.unlock();
    CHECK(listener.plan.get_future().get().starts_with("cn/upx2 on device"));

    cnocl_set_log_callback(nullptr, nullptr);
    const int calls = listener.calls;
    mine();
    CHECK(listener.calls == calls);
}

}  // namespace
}  // namespace cnocl::test
