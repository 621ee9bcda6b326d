#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "opencl/runtime/description.hpp"

/// What a device has to offer, where its description is incomplete or needs interpreting.
namespace cnocl {

inline constexpr std::uint64_t mebibyte = std::uint64_t{1} << 20U;

[[nodiscard]] constexpr std::uint64_t mebibytes_needed(std::uint64_t bytes) {
    return (bytes + mebibyte - 1) / mebibyte;
}

/// The description with a cautious figure for each limit that is unknown, and a note for each such figure.
[[nodiscard]] opencl::Description with_assumptions(opencl::Description device, std::vector<std::string>& notes);

/// Compute units, counted singly: AMD's own runtimes report RDNA's in pairs.
[[nodiscard]] std::uint32_t single_units(const opencl::Description& device);

/// The device memory that a config may ask for, in all streams together.
[[nodiscard]] std::uint64_t memory_limit(const opencl::Description& device);

/// The device memory that automatic and tuned settings may take. It leaves room for a desktop, and is never more than
/// the driver says is free.
[[nodiscard]] std::uint64_t memory_budget(const opencl::Description& device);

/// Older GeForces slow down when random accesses spread over more memory than this. UINT64_MAX for other devices.
[[nodiscard]] std::uint64_t fast_memory(const opencl::Description& device);

/// How many work-groups with so much local memory one of NVIDIA's compute units holds at once. UINT16_MAX for other
/// devices, whose profiles stay within their limits.
[[nodiscard]] std::uint32_t resident_groups(const opencl::Description& device, std::uint32_t local_bytes);

}  // namespace cnocl
