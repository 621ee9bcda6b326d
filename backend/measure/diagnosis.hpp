#pragma once

#include <optional>
#include <string>

#include "backend/core/job.hpp"
#include "backend/core/knob_values.hpp"
#include "backend/core/phase.hpp"
#include "backend/plan/plan.hpp"
#include "opencl/runtime/device.hpp"

/// Comparing one hash with the reference, and finding out why it is wrong. These throw Error for any other fault.
namespace cnocl {

/// A hash to compute on a device, in a whole batch with these settings. It lies in the slot that a scan from nonce 0
/// would give it.
struct HashTest {
    opencl::Device device;
    Job job;  ///< With its nonce in place.
    Settings settings;
    RunLimits limits;
};

/// What is wrong with the hash, or with one of the four final hashes, if anything.
[[nodiscard]] std::optional<std::string> find_wrong_hash(const HashTest& test);

struct Diagnosis {
    unsigned tries = 0;
    unsigned wrong_tries = 0;

    /// Every try gave the same wrong answer, which an unstable card does not.
    bool repeats = false;

    std::optional<Phase> first_wrong_phase;

    /// These two only if every try was wrong. A miscompiled kernel may be wrong in a different way each time.
    bool is_plainest_right = false;
    KnobValues cure;  ///< One value that avoids it, or else all those of the plainest kernel. None may be enough.
};

/// For a hash that has come out wrong. `likely_cure` is tried before any other.
[[nodiscard]] Diagnosis diagnose(const HashTest& test, const KnobValues& likely_cure = {});

}  // namespace cnocl
