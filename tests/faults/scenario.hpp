#pragma once

#include <cnocl/cnocl.h>
#include <doctest/doctest.h>

#include <filesystem>
#include <ostream>
#include <string>
#include <vector>

#include "backend/core/job.hpp"
#include "tests/faults/layer/layer.hpp"
#include "tests/support/scratch.hpp"

namespace cnocl::test {

/// Two small cards that the layer plays. Their indexes are their positions here.
inline constexpr const char* two_tahitis = R"({"like": "tahiti-catalyst", "compute_units": 1},
                                              {"like": "tahiti-catalyst", "compute_units": 1, "pci": "04:00.0"})";

/// Replaces the layer's script. The arguments are the insides of its two lists.
void play(const std::string& faults, const std::string& devices = two_tahitis);

void set_variable(const char* name, const std::string& value);

/// A test's surroundings: two_tahitis with no faults, and a config, a data folder, a /sys and a log of its own.
class Scenario {
public:
    Scenario();
    ~Scenario();
    Scenario(const Scenario&) = delete;
    Scenario& operator=(const Scenario&) = delete;

    /// Gives each card so many streams, each with these keys, for workers opened from now on. PoCL compiles inside
    /// a kernel's first launch, which on a busy machine can outlast the usual deadline.
    void configure(const std::string& keys, int streams = 2, int deadline_ms = 600000) const;

    [[nodiscard]] doctest::String log() const;

    const Scratch folder;
};

/// What a scan came to.
struct Scan {
    cnocl_status status = CNOCL_OK;
    doctest::String message;
    std::vector<Winner> winners;  ///< In rising order.
};

/// A worker of the built library. Unless told otherwise it confirms no winner on the CPU, as under XMRig.
class Miner {
public:
    explicit Miner(const char* device = "0", std::uint32_t flags = CNOCL_UNCHECKED);
    ~Miner() { cnocl_worker_close(handle_); }
    Miner(const Miner&) = delete;
    Miner& operator=(const Miner&) = delete;

    void set_job(const Job& job) const;
    [[nodiscard]] Scan scan(std::uint64_t count, std::uint64_t target = UINT64_MAX) const;

    /// Scans the first `count` nonces of cheap_job(), and checks that each comes back once with its right hash.
    void check_mines(std::uint32_t count = 64) const;

    [[nodiscard]] cnocl_statistics statistics() const;
    [[nodiscard]] cnocl_worker* handle() const { return handle_; }
    void cancel() const { cnocl_cancel(handle_); }

private:
    cnocl_worker* handle_ = nullptr;
};

/// The job that a Miner starts with.
[[nodiscard]] Job cheap_job();

/// Its first `count` hashes, by the reference.
[[nodiscard]] std::vector<Winner> right_hashes(std::uint32_t count);

}  // namespace cnocl::test
