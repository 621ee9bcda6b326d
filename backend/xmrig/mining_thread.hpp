#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <vector>

#include "backend/engine/worker.hpp"

namespace cnocl::xmrig {

/// The size of the array on XMRig's stack.
inline constexpr std::size_t most_nonces_per_call = 16;

/// How many winners may wait for later calls.
inline constexpr std::size_t most_backlog = 4096;

/// One mining thread of the host: its batches in flight and its waiting winners.
class MiningThread {
public:
    MiningThread(std::shared_ptr<Engine> engine, std::uint64_t batch);

    /// Height and target are yet to come, so only the next hash() can tell whether the job is a new one.
    void announce(const Job& job);

    /// From now on hash() fails, until the next announce().
    void forget_job() { announced_.reset(); }

    /// Hands over one batch. Returns how many winners, of this or earlier batches of the job, it put into `nonces`.
    /// While the card is down, it takes 3.5 s and hashes nothing. It throws only for what waiting cannot cure.
    std::uint32_t hash(std::uint32_t first_nonce, std::uint64_t height, std::uint64_t target,
                       std::span<std::uint32_t, most_nonces_per_call> nonces);

private:
    struct Call {
        Job job;
        std::uint32_t first_nonce = 0;
        std::uint64_t target = 0;

        bool operator==(const Call&) const = default;
    };

    [[nodiscard]] bool continues(const Call& call) const;
    void exit_if_lost(const Algorithm& algorithm) const;
    void add_to_backlog(const std::vector<Winner>& winners);

    std::uint64_t batch_;
    Worker worker_;
    std::optional<Job> announced_;
    bool just_announced_ = false;
    std::optional<Call> previous_;
    std::deque<std::uint32_t> backlog_;
    std::uint64_t dropped_ = 0;
    Clock::time_point quiet_until_;
};

}  // namespace cnocl::xmrig
