#include <array>
#include <future>

#include "tests/api/worker.hpp"

namespace cnocl::test {
namespace {

TEST_CASE("a null or closed worker gives a status in every call") {
    cnocl_worker* const closed = ApiWorker{}.get();
    const ApiWorker later;
    for (cnocl_worker* worker : {static_cast<cnocl_worker*>(nullptr), closed}) {
        State buffer{};
        std::size_t bytes = 0;
        cnocl_statistics statistics{sizeof statistics};
        const std::array statuses{cnocl_set_job(worker, "cn/0", nullptr, 0, 0),
                                  cnocl_hash(worker, buffer.data()),
                                  cnocl_scan(worker, 0, 1, 0, collect, nullptr),
                                  cnocl_cancel(worker),
                                  cnocl_get_statistics(worker, &statistics),
                                  cnocl_cn0(worker, 0, 1, nullptr),
                                  cnocl_cn1(worker, nullptr),
                                  cnocl_cn2(worker, nullptr),
                                  cnocl_finalize(worker, nullptr),
                                  cnocl_read_state(worker, 0, buffer.data()),
                                  cnocl_read_scratchpad(worker, 0, nullptr, &bytes),
                                  cnocl_read_hash(worker, 0, buffer.data())};
        for (const cnocl_status status : statuses) CHECK(failed(status, "null or closed"));
    }
    CHECK(cnocl_worker_close(nullptr) == CNOCL_OK);
    CHECK(failed(cnocl_worker_close(closed), "null or closed"));
}

TEST_CASE("a null argument is named") {
    const ApiWorker worker;
    CHECK(failed(cnocl_device_count(nullptr), "`count`"));
    CHECK(failed(cnocl_device_get(0, nullptr), "`device`"));
    CHECK(failed(cnocl_worker_open(nullptr, nullptr), "`worker`"));
    CHECK(failed(cnocl_set_job(worker.get(), nullptr, "", 0, 0), "`algorithm`"));
    CHECK(failed(cnocl_set_job(worker.get(), "cn/0", nullptr, 76, 0), "blob is a null"));
    CHECK(failed(cnocl_hash(worker.get(), nullptr), "`hash`"));
    CHECK(failed(cnocl_scan(worker.get(), 0, 1, 0, nullptr, nullptr), "`on_winner`"));
    CHECK(failed(cnocl_get_statistics(worker.get(), nullptr), "`statistics`"));
    CHECK(failed(cnocl_read_state(worker.get(), 0, nullptr), "`state`"));
    CHECK(failed(cnocl_read_scratchpad(worker.get(), 0, nullptr, nullptr), "`bytes`"));
    CHECK(failed(cnocl_read_hash(worker.get(), 0, nullptr), "`hash`"));
}

TEST_CASE("a bad job or range is refused, and the old job is not mined in its place") {
    const ApiWorker worker;
    const Job job = seeded_job("cn/upx2", 1);
    const auto scan = [&](std::uint32_t first, std::uint64_t count) {
        return cnocl_scan(worker.get(), first, count, 0, collect, nullptr);
    };
    CHECK(failed(scan(0, 1), "call cnocl_set_job first"));
    worker.set_job(job);
    CHECK(failed(scan(0xFFFFFFFF, 2), "past the last nonce"));
    CHECK(failed(scan(1, UINT64_MAX), "past the last nonce"));
    CHECK(failed(cnocl_cn0(worker.get(), 0, 0, nullptr), "holds 1 to"));
    CHECK(failed(cnocl_cn0(worker.get(), 0, UINT32_MAX, nullptr), "holds 1 to"));

    CHECK(failed(cnocl_set_job(worker.get(), "rx/0", job.blob.data(), 76, 0), "unknown algorithm"));
    CHECK(failed(cnocl_set_job(worker.get(), "cn/0", job.blob.data(), SIZE_MAX, 0), "too long"));
    CHECK(failed(cnocl_set_job(worker.get(), "cn/1", job.blob.data(), 42, 0), "too short"));
    CHECK(failed(scan(0, 1), "no job"));
    CHECK(cnocl_set_job(worker.get(), "CryptoNight", job.blob.data(), 42, 0) == CNOCL_OK);
    CHECK(failed(scan(0, 1), "too short to hold a nonce"));
}

TEST_CASE("phases out of order and reads out of bounds are refused") {
    const ApiWorker worker;
    const Job job = seeded_job("cn/upx2", 1);
    State buffer{};
    std::size_t bytes = buffer.size();
    worker.set_job(job);
    CHECK(failed(cnocl_cn1(worker.get(), nullptr), "call cnocl_cn0 first"));
    ApiWorker::expect_ok(cnocl_cn0(worker.get(), 0, 1, nullptr));
    CHECK(failed(cnocl_cn2(worker.get(), nullptr), "not due"));
    CHECK(failed(cnocl_read_hash(worker.get(), 0, buffer.data()), "run finalize first"));
    CHECK(failed(cnocl_read_state(worker.get(), 1, buffer.data()), "no slot 1"));
    CHECK(failed(cnocl_read_scratchpad(worker.get(), 0, buffer.data(), &bytes), "the scratchpad has 131072"));
    CHECK(buffer == State{});
    worker.set_job(job);
    CHECK(failed(cnocl_read_state(worker.get(), 0, buffer.data()), "no batch"));
}

TEST_CASE("a struct from a later release is filled only as far as this one knows it") {
    struct {
        cnocl_statistics known;
        std::uint64_t later;
    } grown{{sizeof grown}, 77};
    const ApiWorker worker;
    ApiWorker::expect_ok(cnocl_get_statistics(worker.get(), &grown.known));
    CHECK(grown.known.size == sizeof(cnocl_statistics));
    CHECK(grown.later == 77);
    cnocl_statistics unsized{};
    CHECK(failed(cnocl_get_statistics(worker.get(), &unsized), "sizeof(cnocl_statistics)"));
}

TEST_CASE("options that cannot be honoured are refused") {
    const auto open = [](const cnocl_options& options) {
        cnocl_worker* worker = nullptr;
        const cnocl_status status = cnocl_worker_open(&options, &worker);
        CHECK(worker == nullptr);
        return status;
    };
    constexpr std::uint32_t size = sizeof(cnocl_options);
    CHECK(failed(open({0}), "sizeof(cnocl_options)"));
    CHECK(failed(open({UINT32_MAX}), "does not know", CNOCL_UNSUPPORTED));
    CHECK(failed(open({size, 4}), "does not know", CNOCL_UNSUPPORTED));
    CHECK(failed(open({size, 0, "no such card"}), "no device matches"));
    CHECK(failed(open({size, 0, nullptr, "no-such-config.json"}), "no-such-config.json"));

    const ApiWorker worker;
    const std::string device = std::to_string(test_device().description.index);
    CHECK(failed(open({size, 0, device.c_str(), CNOCL_SOURCE_DIR "/tests/api/empty-config.json"}), "another config"));
}

TEST_CASE("threads that open, use and close workers at once keep their own error messages") {
    const auto churn = [](const std::string& algorithm) {
        for (int i = 0; i < 50; ++i) {
            const ApiWorker worker;
            CHECK(failed(cnocl_set_job(worker.get(), algorithm.c_str(), nullptr, 0, 0), algorithm));
        }
    };
    auto second = std::async(std::launch::async, churn, "second");
    auto third = std::async(std::launch::async, churn, "third");
    churn("first");
    second.get();
    third.get();
}

}  // namespace
}  // namespace cnocl::test
