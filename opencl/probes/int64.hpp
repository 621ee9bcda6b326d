#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "opencl/runtime/device.hpp"

/// The built-ins mul_hi and mad_sat on 64 bits. Signed numbers are held as their bit patterns.
namespace cnocl::probes::int64 {

inline constexpr std::array<std::string_view, 4> operations{"signed mul_hi", "unsigned mul_hi", "signed mad_sat",
                                                            "unsigned mad_sat"};

using Operands = std::array<std::uint64_t, 3>;                 ///< a, b and c, which mul_hi ignores.
using Results = std::array<std::uint64_t, operations.size()>;  ///< One for each operation.

struct Mismatch {
    std::string_view operation;
    Operands operands{};
    std::uint64_t expected = 0;
    std::uint64_t got = 0;
};

[[nodiscard]] Results on_host(const Operands& operands);
[[nodiscard]] std::vector<Results> on_device(const opencl::Device& device, const std::vector<Operands>& cases);

/// Every triple of edge values, then `random_count` random ones of all magnitudes.
[[nodiscard]] std::vector<Operands> make_cases(std::uint64_t seed, std::size_t random_count);

/// Where the device differs from the host.
[[nodiscard]] std::vector<Mismatch> compare(const opencl::Device& device, const std::vector<Operands>& cases);

/// Whether this is the known flaw of NVIDIA's compiler: its signed mad_sat clamps only sums that need over 65 bits, and
/// gives the low 64 bits of the others.
[[nodiscard]] bool is_known_flaw(const Mismatch& mismatch);

/// "signed mul_hi(0x..., 0x...): expected 0x..., got 0x...".
[[nodiscard]] std::string to_string(const Mismatch& mismatch);

}  // namespace cnocl::probes::int64
