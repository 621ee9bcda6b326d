#pragma once

#include <cstdint>
#include <string_view>

namespace cnocl {

/// 64-bit FNV-1a, which unlike std::hash is the same on every platform. It guards against accidents, not against
/// attacks. To take several texts as one, pass the checksum of the earlier ones as `sum`.
[[nodiscard]] constexpr std::uint64_t checksum(std::string_view bytes, std::uint64_t sum = 0xCBF29CE484222325) {
    for (const char byte : bytes) sum = (sum ^ static_cast<unsigned char>(byte)) * 0x100000001B3;
    return sum;
}

}  // namespace cnocl
