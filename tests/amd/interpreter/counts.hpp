#pragma once

#include <cstdint>
#include <span>

#include "tests/amd/interpreter/kernel.hpp"

/// What the interpreter counts, and the weight of each count. docs/internals/compilers.md has the same weights.
namespace cnocl::test::amd {

/// Local memory has this many banks of one word, and serves this many lanes of a wave at a time.
inline constexpr unsigned banks = 32;

struct Counts {
    double slots = 0;  ///< See issue_slots.
    double barriers = 0;
    double passes = 0;    ///< Of local memory; see passes_for. A shuffle that goes through it takes one for 32 lanes.
    double look_ups = 0;  ///< Reads of one word of local memory, by up to 32 lanes.
    double look_up_passes = 0;

    [[nodiscard]] Counts operator+(const Counts& other) const;
    [[nodiscard]] Counts operator*(double factor) const;
};

/// A vector instruction or a dual-issued pair takes one slot, and any other instruction none. A 32-bit multiplication
/// takes 4; so do the estimates on GCN, and fma on Pitcairn and Polaris. A 64-bit shift or comparison takes 2.
[[nodiscard]] unsigned issue_slots(const Instruction& instruction, const Kernel& kernel);

/// The passes that local memory needs for up to 32 lanes, which each access `bytes` bytes at one of these addresses.
/// A bank serves one word in each pass, to all lanes that want it.
[[nodiscard]] unsigned passes_for(std::span<const Word> addresses, unsigned bytes);

/// In cycles of one compute unit: GCN's issues one slot in each, and RDNA's two. Local memory makes one pass in each.
[[nodiscard]] constexpr double cycles_per_slot(unsigned generation) {
    return generation < 10 ? 1 : 0.5;
}
inline constexpr double cycles_per_pass = 1;

/// The vector units and local memory work side by side, so the busier of them decides.
[[nodiscard]] double cycles_of(const Counts& counts, unsigned generation);

}  // namespace cnocl::test::amd
