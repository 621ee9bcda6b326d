#pragma once

#include <cstdint>
#include <string>

#include "backend/config/xmrig/recorded_edit.hpp"

/// "algo-perf" in XMRig's config. MoneroOcean's fork tells the pool these rates, so that it can choose the coin, and
/// does not log in until it has timed those that are missing.
namespace cnocl {

/// Whether an algorithm that has cards is stored as one that nothing could mine.
[[nodiscard]] bool has_failed_timing(const JsonEditor& editor);

/// Removes the CryptoNight rates; false if there were none. Only those that were timed without cnocl are worth putting
/// back, and so are `recorded`.
bool remove_timings(RecordedEdit& config, bool recorded);

/// Gives each missing rate the fork's own mark for none, so that it times nothing; false if none was missing. A pool
/// that chooses the coin has no use for that.
bool skip_timings(RecordedEdit& config);

/// What the fork will time at its next start.
struct Timings {
    std::uint64_t count = 0;
    std::uint64_t seconds = 0;  ///< In all, without the time that each algorithm takes to start.
    bool at_every_start = false;
};

[[nodiscard]] Timings timings_ahead(const RecordedEdit& config);

}  // namespace cnocl
