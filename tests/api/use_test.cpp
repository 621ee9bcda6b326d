#include <future>
#include <thread>
#include <utility>

#include "tests/api/worker.hpp"

namespace cnocl::test {
namespace {

constexpr std::uint64_t all_nonces = std::uint64_t{1} << 32;

/// Starts a scan that would take days, and returns once the device has finished some of it.
std::future<cnocl_status> start_endless_scan(const ApiWorker& worker) {
    auto scan = std::async(std::launch::async,
                           [&worker] { return cnocl_scan(worker.get(), 0, all_nonces, 0, collect, nullptr); });
    while (worker.statistics().worker_hashes == 0) {
        REQUIRE(scan.wait_for(std::chrono::milliseconds{5}) == std::future_status::timeout);
    }
    return scan;
}

TEST_CASE("the library lists its version, its algorithms and the devices") {
    CHECK(cnocl_api_version() == CNOCL_API_VERSION);
    CHECK(std::string{cnocl_version()} == CNOCL_VERSION);
    for (std::uint32_t i = 0; i < 21; ++i) CHECK(cnocl_algorithm_name(i) == algorithms()[i].name);
    CHECK(cnocl_algorithm_name(21) == nullptr);

    const opencl::Description& expected = test_device().description;
    std::uint32_t count = 0;
    ApiWorker::expect_ok(cnocl_device_count(&count));
    CHECK(count > expected.index);
    cnocl_device device{sizeof device};
    ApiWorker::expect_ok(cnocl_device_get(expected.index, &device));
    CHECK(device.compute_units == expected.compute_units);
    CHECK(device.platform == expected.platform_name);
    CHECK(failed(cnocl_device_get(count, &device), "there is no device"));
}

TEST_CASE("a scan reports every winner once, however many there are") {
    const Job job = seeded_job("cn/upx2", 1);
    for (const std::uint32_t flags : {0U, CNOCL_UNCHECKED}) {
        const ApiWorker worker{flags};
        worker.set_job(job);
        CHECK(worker.scan({5, 101}, any_hash) == true_winners(job, {5, 101}, any_hash));
        CHECK(worker.scan({0xFFFFFFE0, 32}, any_hash / 4) == true_winners(job, {0xFFFFFFE0, 32}, any_hash / 4));
        CHECK(worker.scan({7, 0}, any_hash).empty());
        const cnocl_statistics statistics = worker.statistics();
        CHECK(statistics.worker_hashes == 133);
        CHECK(statistics.hashes == 133);  // So the first worker's engine went with it.
        CHECK(statistics.errors + statistics.refuted == 0);
        CHECK(statistics.phase_seconds[1] > 0);
    }
}

TEST_CASE("one blob is hashed as it is, even if it cannot hold a nonce") {
    const ApiWorker worker;
    for (const std::size_t bytes : {0U, 42U, 76U, 407U}) {
        const Job job{algorithm_named("cn/upx2"), Bytes(bytes, 0x5A)};
        worker.set_job(job);
        Hash hash{};
        ApiWorker::expect_ok(cnocl_hash(worker.get(), hash.data()));
        CHECK(hash == reference::hash(job));
    }
}

TEST_CASE("each phase can be run, timed and read back") {
    const Job job = seeded_job("cn-pico", 2);
    const Job in_slot = job.with_nonce(102);
    const ApiWorker worker;
    worker.set_job(job);
    reference::PartialHash expected = reference::cn0(in_slot);
    double seconds = 0;
    const auto check_phase = [&](cnocl_status status) {
        ApiWorker::expect_ok(status);
        CHECK(std::exchange(seconds, 0) > 0);
        std::size_t bytes = 0;
        ApiWorker::expect_ok(cnocl_read_scratchpad(worker.get(), 2, nullptr, &bytes));
        reference::PartialHash got{{}, Bytes(bytes)};
        ApiWorker::expect_ok(cnocl_read_scratchpad(worker.get(), 2, got.scratchpad.data(), &bytes));
        ApiWorker::expect_ok(cnocl_read_state(worker.get(), 2, got.state.data()));
        CHECK(got.state == expected.state);
        CHECK(got.scratchpad == expected.scratchpad);
    };
    check_phase(cnocl_cn0(worker.get(), 100, 3, &seconds));
    reference::cn1(in_slot, expected);
    check_phase(cnocl_cn1(worker.get(), &seconds));
    reference::cn2(in_slot, expected);
    check_phase(cnocl_cn2(worker.get(), &seconds));

    Hash hash{};
    ApiWorker::expect_ok(cnocl_finalize(worker.get(), nullptr));
    ApiWorker::expect_ok(cnocl_read_hash(worker.get(), 2, hash.data()));
    CHECK(hash == reference::hash(in_slot));
}

TEST_CASE("workers on one device share its memory, and each gets its own winners") {
    const ApiWorker first;
    const ApiWorker second;
    const Job first_job = seeded_job("cn/upx2", 3);
    const Job second_job = seeded_job("cn/upx2", 4);
    first.set_job(first_job);
    second.set_job(second_job);
    auto other = std::async(std::launch::async, [&] { return second.scan({0, 60}, any_hash / 2); });
    CHECK(first.scan({0, 60}, any_hash / 2) == true_winners(first_job, {0, 60}, any_hash / 2));
    CHECK(other.get() == true_winners(second_job, {0, 60}, any_hash / 2));
    CHECK(first.statistics().worker_hashes == 60);
    CHECK(first.statistics().hashes == 120);
    CHECK(ApiWorker{}.statistics().memory_bytes > 0);
}

TEST_CASE("another thread can cancel a scan or close its worker, but not start a second call") {
    const Job job = seeded_job("cn/upx2", 5);
    const ApiWorker worker;
    worker.set_job(job);
    auto scan = start_endless_scan(worker);
    CHECK(failed(cnocl_set_job(worker.get(), "cn/0", nullptr, 0, 0), "inside another call", CNOCL_BUSY));

    SUBCASE("cancel") {
        CHECK(cnocl_cancel(worker.get()) == CNOCL_OK);
        CHECK(scan.get() == CNOCL_CANCELLED);
        CHECK(cnocl_cancel(worker.get()) == CNOCL_OK);  // With no call under way it must not touch the next.
        CHECK(worker.scan({0, 20}, any_hash) == true_winners(job, {0, 20}, any_hash));
    }
    SUBCASE("close") {
        CHECK(cnocl_worker_close(worker.get()) == CNOCL_OK);
        CHECK(scan.get() == CNOCL_CANCELLED);
    }
}

TEST_CASE("a scan that its own callback cancels leaves nothing behind for the next") {
    const Job job = seeded_job("cn/upx2", 6);
    const ApiWorker worker;
    worker.set_job(job);
    const auto cancel = [](void* handle, std::uint32_t, const std::uint8_t*) {
        cnocl_cancel(static_cast<cnocl_worker*>(handle));
    };
    CHECK(
        failed(cnocl_scan(worker.get(), 0, all_nonces, any_hash, cancel, worker.get()), "cancelled", CNOCL_CANCELLED));
    CHECK(worker.scan({900, 20}, any_hash) == true_winners(job, {900, 20}, any_hash));
}

TEST_CASE("a scan that another thread cancels says so, whenever that happens, and hands on only true winners") {
    const Job job = seeded_job("cn/upx2", 7);
    const ApiWorker worker{CNOCL_UNCHECKED};
    worker.set_job(job);
    for (int round = 0; round < 8; ++round) {
        std::vector<Winner> winners;
        auto scan = std::async(std::launch::async,
                               [&] { return cnocl_scan(worker.get(), 0, all_nonces, any_hash, collect, &winners); });
        // A cancel that comes before the scan has begun is lost, so it is repeated.
        const std::chrono::microseconds delay{100 * round * round * round};
        while (scan.wait_for(delay) != std::future_status::ready) cnocl_cancel(worker.get());
        CHECK(scan.get() == CNOCL_CANCELLED);
        for (const Winner& winner : winners) REQUIRE(winner.hash == reference::hash(job.with_nonce(winner.nonce)));
        CHECK(worker.scan({900, 4}, any_hash) == true_winners(job, {900, 4}, any_hash));
    }
}

}  // namespace
}  // namespace cnocl::test
