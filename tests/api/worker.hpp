#pragma once

#include <cnocl/cnocl.h>
#include <doctest/doctest.h>

#include <algorithm>
#include <ostream>
#include <string>

#include "backend/core/words.hpp"
#include "tests/support/device.hpp"
#include "tests/support/winners.hpp"

namespace cnocl::test {

inline constexpr std::uint64_t any_hash = UINT64_MAX;

inline void collect(void* winners, std::uint32_t nonce, const std::uint8_t* hash) {
    static_cast<std::vector<Winner>*>(winners)->push_back({nonce, load<Hash>(hash)});
}

/// A worker of the C API on the test device.
class ApiWorker {
public:
    explicit ApiWorker(std::uint32_t flags = 0) {
        const std::string device = std::to_string(test_device().description.index);
        const cnocl_options options{sizeof options, flags, device.c_str(), nullptr};
        expect_ok(cnocl_worker_open(&options, &handle_));
    }
    ~ApiWorker() { cnocl_worker_close(handle_); }
    ApiWorker(const ApiWorker&) = delete;
    ApiWorker& operator=(const ApiWorker&) = delete;

    [[nodiscard]] cnocl_worker* get() const { return handle_; }

    void set_job(const Job& job) const {
        const std::string name{job.algorithm.name};
        expect_ok(cnocl_set_job(handle_, name.c_str(), job.blob.data(), job.blob.size(), job.height));
    }

    [[nodiscard]] std::vector<Winner> scan(Range range, std::uint64_t target) const {
        std::vector<Winner> winners;
        expect_ok(cnocl_scan(handle_, range.first, range.count, target, collect, &winners));
        std::ranges::sort(winners);
        return winners;
    }

    [[nodiscard]] cnocl_statistics statistics() const {
        cnocl_statistics result{sizeof result};
        expect_ok(cnocl_get_statistics(handle_, &result));
        return result;
    }

    static void expect_ok(cnocl_status status) {
        INFO(std::string{cnocl_last_error()});
        REQUIRE(status == CNOCL_OK);
    }

private:
    cnocl_worker* handle_ = nullptr;
};

/// Whether a call ended in `expected`, with `cause` in its message.
[[nodiscard]] inline bool failed(cnocl_status status, std::string_view cause, cnocl_status expected = CNOCL_BAD_INPUT) {
    const std::string message = cnocl_last_error();
    const bool as_expected = status == expected && message.find(cause) != std::string::npos;
    if (!as_expected) MESSAGE("status ", status, ": ", message);
    return as_expected;
}

}  // namespace cnocl::test
