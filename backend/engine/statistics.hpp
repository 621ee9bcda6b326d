#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace cnocl {

enum class Phase { cn0, cn1, cn2, finalize };

inline constexpr std::array all_phases{Phase::cn0, Phase::cn1, Phase::cn2, Phase::finalize};

/// One value for each phase.
template <typename T>
struct PerPhase {
    std::array<T, all_phases.size()> values{};

    [[nodiscard]] constexpr T& operator[](Phase phase) { return values[static_cast<std::size_t>(phase)]; }
    [[nodiscard]] constexpr const T& operator[](Phase phase) const { return values[static_cast<std::size_t>(phase)]; }
};

[[nodiscard]] constexpr const char* name(Phase phase) {
    return PerPhase<const char*>{{"cn0", "cn1", "cn2", "finalize"}}[phase];
}

/// One device's totals since its engine was made.
struct Statistics {
    std::uint64_t hashes = 0;   ///< Finished, checked and handed on.
    std::uint64_t batches = 0;  ///< That those hashes came in.
    double progress = 0;        ///< Hashes' worth of launches ended, of unfinished batches too: a smooth count.
    std::uint64_t checks = 0;   ///< Hashes compared with the reference or with a known answer.
    std::uint64_t errors = 0;   ///< Wrong results, failed calls and hangs.
    PerPhase<double> seconds;   ///< Device time of launches. Streams overlap, so it exceeds wall time.
    double longest_launch_s = 0;
    std::uint64_t memory_bytes = 0;  ///< Allocated now.
};

}  // namespace cnocl
