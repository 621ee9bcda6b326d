#include "tests/host/host.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <ostream>
#include <utility>

#include "backend/engine/work_queue.hpp"
#include "support/os.hpp"
#include "support/process.hpp"
#include "tests/support/winners.hpp"

namespace cnocl::test {

Plugin::Plugin() : library{os::environment("CNOCL_TEST_LIBRARY").value_or(CNOCL_LIBRARY)} {
    REQUIRE(version(0) == 4);
    get<void()>("init")();
}

MiningThread::MiningThread(const Plugin& plugin, const Job& job, std::int32_t blocks, std::int32_t threads,
                           std::uint32_t device)
    : plugin_{plugin}, context_{plugin.alloc(device, 0, 0)}, batch_{static_cast<std::uint32_t>(blocks * threads)} {
    constexpr std::uint32_t blocks_property = 5;
    constexpr std::uint32_t threads_property = 6;
    constexpr std::uint32_t most_streams = 4;  // Of a profile.
    expect(plugin_.device_info(context_, -1, -1, job.algorithm.id, -1));
    const auto stream = static_cast<std::uint32_t>(plugin_.device_int(context_, blocks_property) *
                                                   plugin_.device_int(context_, threads_property));
    calls_in_flight_ = std::max(8U, most_streams * stream / batch_ + 2);

    expect(plugin_.device_info(context_, blocks, threads, job.algorithm.id, -1));
    expect(plugin_.device_init(context_));
    set_job(job);
}

MiningThread::~MiningThread() {
    plugin_.release(context_);
}

void MiningThread::expect(bool succeeded) const {
    INFO(std::string{plugin_.last_error(context_)});
    REQUIRE(succeeded);
}

void MiningThread::set_job(const Job& job) {
    Bytes blob = job.blob;
    expect(plugin_.set_job(context_, blob.data(), blob.size(), job.algorithm.id));
    std::ranges::fill(blob, 0);  // XMRig goes on writing to it.
    height_ = job.height;
}

std::size_t MiningThread::hash(std::uint32_t first, std::uint32_t batches, std::uint64_t target) {
    const std::size_t before = winners_.size();
    for (std::uint32_t i = 0; i < batches; ++i) {
        std::array<std::uint32_t, 17> nonces{};
        nonces.back() = 0xCA11AB1E;
        std::uint32_t count = 0;
        expect(plugin_.cn_hash(context_, first + i * batch_, height_, target, &count, nonces.data()));
        REQUIRE(count <= 16);
        REQUIRE(nonces.back() == 0xCA11AB1E);
        winners_.insert(winners_.end(), nonces.begin(), nonces.begin() + count);
    }
    return winners_.size() - before;
}

Nonces MiningThread::flush() {
    std::size_t returned = 0;
    for (std::uint32_t call = 0; call < calls_in_flight_ || returned == 16; spare_nonce_ += batch_) {
        const Clock::time_point start = Clock::now();
        returned = hash(spare_nonce_, 1, 0);
        // While the driver compiles, a call ends after this time with nothing done.
        const Clock::duration late = Clock::now() - start - WorkQueue::longest_idle_wait;
        if (late < Clock::duration{} || late > std::chrono::seconds{1}) ++call;
    }
    return take();
}

Nonces MiningThread::take() {
    std::ranges::sort(winners_);
    return std::exchange(winners_, {});
}

Nonces true_nonces(const Job& job, Range range, std::uint64_t target) {
    Nonces nonces;
    for (const Winner& winner : true_winners(job, range, target)) nonces.push_back(winner.nonce);
    REQUIRE_FALSE(nonces.empty());
    return nonces;
}

std::string output_of_case(const std::string& name) {
    os::Child child{os::own_executable(), {"--no-skip", "--test-case=" + name}};
    const std::optional<int> status = child.wait(std::chrono::minutes{15});
    INFO(child.output());
    REQUIRE(status == 0);
    return child.output();
}

void set_variable(const char* name, const char* value) {
#ifdef _WIN32
    REQUIRE(_putenv_s(name, value) == 0);
#else
    REQUIRE(setenv(name, value, 1) == 0);
#endif
}

}  // namespace cnocl::test
