#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "backend/core/job.hpp"
#include "tests/host/loader.hpp"

/// A stand-in for XMRig. Its signatures are written apart from the library's, so that a slip in either shows.
namespace cnocl::test {

using Nonces = std::vector<std::uint32_t>;

/// The built library, or the one that CNOCL_TEST_LIBRARY names.
struct Plugin {
    using u32 = std::uint32_t;
    using i32 = std::int32_t;
    using u64 = std::uint64_t;

    Plugin();

    template <typename Function>
    [[nodiscard]] Function* get(const char* name) const {
        return library.function<Function>(name);
    }

    SharedLibrary library;
    u32 (*version)(u32) = get<u32(u32)>("version");
    u32 (*device_count)() = get<u32()>("deviceCount");
    void* (*alloc)(u32, i32, i32) = get<void*(u32, i32, i32)>("alloc");
    void (*release)(void*) = get<void(void*)>("release");
    const char* (*last_error)(void*) = get<const char*(void*)>("lastError");
    const char* (*device_name)(void*) = get<const char*(void*)>("deviceName");
    i32 (*device_int)(void*, u32) = get<i32(void*, u32)>("deviceInt");
    u32 (*device_uint)(void*, u32) = get<u32(void*, u32)>("deviceUint");
    u64 (*device_ulong)(void*, u32) = get<u64(void*, u32)>("deviceUlong");
    bool (*device_info)(void*, i32, i32, u32, i32) = get<bool(void*, i32, i32, u32, i32)>("deviceInfo");
    bool (*device_init)(void*) = get<bool(void*)>("deviceInit");
    bool (*set_job)(void*, const void*, std::size_t, u32) = get<bool(void*, const void*, std::size_t, u32)>("setJob");
    bool (*cn_hash)(void*, u32, u64, u64, u32*, u32*) = get<bool(void*, u32, u64, u64, u32*, u32*)>("cnHash");
};

/// One of the miner's threads. A call that fails, or writes past 16 nonces, fails the test.
class MiningThread {
public:
    MiningThread(const Plugin& plugin, const Job& job, std::int32_t blocks, std::int32_t threads,
                 std::uint32_t device = 0);
    ~MiningThread();
    MiningThread(const MiningThread&) = delete;
    MiningThread& operator=(const MiningThread&) = delete;

    void set_job(const Job& job);

    /// What comes with cnHash alone.
    void set_height(std::uint64_t height) { height_ = height; }

    /// Hands over so many batches, from `first` on. Returns how many winners came back.
    std::size_t hash(std::uint32_t first, std::uint32_t batches, std::uint64_t target);

    /// A winner comes back at most this many calls after its range: 8, or as many as fill the card's streams.
    [[nodiscard]] std::uint32_t calls_in_flight() const { return calls_in_flight_; }

    /// Makes the calls within which all winners are due, on other nonces and with a target that nothing meets, and
    /// more while they come back full. Returns all winners since the last time, sorted.
    [[nodiscard]] Nonces flush();

    /// The winners since the last time, sorted.
    [[nodiscard]] Nonces take();

private:
    void expect(bool succeeded) const;

    const Plugin& plugin_;
    void* context_;
    std::uint32_t batch_;
    std::uint32_t calls_in_flight_ = 0;
    std::uint64_t height_ = 0;
    std::uint32_t spare_nonce_ = 0x00F00000;
    Nonces winners_;
};

[[nodiscard]] Nonces true_nonces(const Job& job, Range range, std::uint64_t target);

/// Runs a test case that is marked as skipped in a process of its own, requires that it passes, and returns its output.
[[nodiscard]] std::string output_of_case(const std::string& name);

void set_variable(const char* name, const char* value);

}  // namespace cnocl::test
