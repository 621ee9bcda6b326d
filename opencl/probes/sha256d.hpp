#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "opencl/runtime/device.hpp"
#include "support/hex.hpp"

/// Bitcoin's nonce search.
namespace cnocl::probes::sha256d {

/// A search ends with Error (bad_input) rather than keep more hits than this.
inline constexpr std::size_t most_hits = std::size_t{1} << 24;

struct Search {
    Bytes header;  ///< 80 bytes, of which the last four are replaced by each nonce, least significant first.
    Bytes target;  ///< 32 bytes, most significant first. A hash no greater than it is a hit.
    std::uint32_t first = 0;
    std::uint64_t count = 0;
};

struct Hits {
    std::vector<std::uint32_t> nonces;  ///< Rising.
    double kernel_seconds = 0;
};

/// Throws Error (bad_input) for a wrong size, an empty range or one past the last nonce.
void validate(const Search& search);

/// On the host: the hash as a number, most significant byte first, as block explorers show it.
[[nodiscard]] Bytes hash(ByteView header, std::uint32_t nonce);

/// Every hit in the range, each confirmed on the host: a false one throws Error (wrong_result).
/// `progress` is told after each launch how many nonces are done.
[[nodiscard]] Hits run(const opencl::Device& device, const Search& search,
                       const std::function<void(std::uint64_t)>& progress = {});

}  // namespace cnocl::probes::sha256d
