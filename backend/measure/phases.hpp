#pragma once

#include <cstdint>
#include <memory>

#include "backend/core/job.hpp"
#include "backend/core/phase.hpp"
#include "backend/core/settings.hpp"
#include "backend/engine/stream/kernel_cache.hpp"
#include "backend/plan/plan.hpp"
#include "opencl/runtime/device.hpp"

namespace cnocl {

/// One batch on a stream of its own, run a phase at a time, so that each can be timed and inspected.
/// No hash of it is checked against the reference. Every call throws Error, never cl::Error.
class Phases {
public:
    /// Builds the kernels and takes the memory for `settings.intensity` hashes. With the self-test, the GPU's features
    /// and the final hashes are tested first.
    Phases(const opencl::Device& device, const Algorithm& algorithm, const Settings& settings,
           SelfTest test = SelfTest::off, const RunLimits& limits = {});
    ~Phases();
    Phases(const Phases&) = delete;
    Phases& operator=(const Phases&) = delete;

    /// Starts over with one hash for each nonce of the range, at most the intensity; the hash of nonce `first + i`
    /// is in slot i. The job's algorithm may differ from the constructor's in its iterations alone.
    void load(const Job& job, Range range);

    /// Runs the phase that is due, and returns its device time in seconds. It pauses while the card is too hot.
    /// Throws Error (bad_input) for any other phase.
    double run(Phase phase);

    /// After cn0 and cn1, the state as absorbed; after cn2, the input of the final hash.
    [[nodiscard]] State state(std::uint32_t slot);

    /// After cn0: in plain address order, whatever the layout. With `regenerate`, only the stored part.
    [[nodiscard]] Bytes scratchpad(std::uint32_t slot);

    /// After finalize.
    [[nodiscard]] Hash hash(std::uint32_t slot);

private:
    struct Parts;
    std::unique_ptr<Parts> parts_;
};

}  // namespace cnocl
