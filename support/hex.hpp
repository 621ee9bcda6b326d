#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace cnocl {

using Bytes = std::vector<std::uint8_t>;
using ByteView = std::span<const std::uint8_t>;

/// Lower-case hex, in memory order.
[[nodiscard]] std::string to_hex(ByteView bytes);

/// Takes either letter case and an optional 0x. Throws Error (bad_input), calling the text `what` ("the blob").
[[nodiscard]] Bytes from_hex(std::string_view text, std::string_view what = "the text");

}  // namespace cnocl
