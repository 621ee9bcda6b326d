#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>

/// Numbers as they lie in blobs, states and scratchpads.
namespace cnocl {

static_assert(std::endian::native == std::endian::little, "CryptoNight's words are read in the machine's own order");

/// The little-endian value at any alignment.
template <typename T>
[[nodiscard]] T load(const std::uint8_t* bytes) {
    T value;
    std::memcpy(&value, bytes, sizeof value);
    return value;
}

template <typename T>
void store(std::uint8_t* bytes, const T& value) {
    std::memcpy(bytes, &value, sizeof value);
}

[[nodiscard]] constexpr std::uint32_t low32(std::uint64_t x) {
    return static_cast<std::uint32_t>(x);
}

[[nodiscard]] constexpr std::uint32_t high32(std::uint64_t x) {
    return static_cast<std::uint32_t>(x >> 32);
}

[[nodiscard]] constexpr std::uint64_t join(std::uint32_t low, std::uint32_t high) {
    return low | std::uint64_t{high} << 32;
}

}  // namespace cnocl
