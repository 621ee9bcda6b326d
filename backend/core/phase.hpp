#pragma once

#include <array>
#include <cstddef>

namespace cnocl {

/// The parts of a hash, in order: filling the scratchpad, the main loop, folding the scratchpad, and the final hash.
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

}  // namespace cnocl
