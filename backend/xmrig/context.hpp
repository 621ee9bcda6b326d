#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>

#include "backend/mining/mined_card.hpp"
#include "backend/plan/host_batch.hpp"
#include "backend/xmrig/mining_thread.hpp"

namespace cnocl::xmrig {

/// A "no" that XMRig gets at every start, which is no fault and so is not logged as one.
struct Declined : std::runtime_error {
    using std::runtime_error::runtime_error;
};

/// What XMRig holds for a device: a probe, which only answers questions, or after start() a mining thread.
class Context {
public:
    /// Succeeds for any index, so that a later call can say what is wrong with it.
    Context(std::uint32_t index, std::int32_t bfactor, std::int32_t bsleep);

    /// Sizes (0, 0) ask whether the device is usable, (-1, -1) take the recommended batch, and others set it.
    void configure(std::int32_t blocks, std::int32_t threads, std::uint32_t algorithm_id);
    void start();
    void set_job(const void* blob, std::size_t size, std::uint32_t algorithm_id);
    [[nodiscard]] MiningThread& thread();

    [[nodiscard]] const std::string& name() const;

    /// By XMRig's numbers; 0 for what is unknown.
    [[nodiscard]] std::int64_t property(std::uint32_t number) const;

private:
    [[nodiscard]] std::shared_ptr<MinedCard> card() const;
    void recommend(std::uint32_t algorithm_id);

    std::uint32_t index_;
    std::int32_t bfactor_;  ///< These two are only given back: the config's launch_ms does their job.
    std::int32_t bsleep_;
    HostBatch batch_;
    std::optional<MiningThread> thread_;
};

}  // namespace cnocl::xmrig
