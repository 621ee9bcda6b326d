#include "support/hex.hpp"

#include <fmt/format.h>

#include <charconv>

#include "support/error.hpp"

namespace cnocl {

std::string to_hex(ByteView bytes) {
    return fmt::format("{:02x}", fmt::join(bytes, ""));
}

Bytes from_hex(std::string_view text, std::string_view what) {
    const std::size_t first = text.starts_with("0x") || text.starts_with("0X") ? 2 : 0;
    if (const std::size_t bad = text.find_first_not_of("0123456789abcdefABCDEF", first); bad != std::string::npos) {
        throw Error{Status::bad_input, fmt::format("{} is not hex: character {} is {:?}; use only 0-9 and a-f", what,
                                                   bad + 1, text.substr(bad, 1))};
    }
    text.remove_prefix(first);
    if (text.size() % 2 != 0) {
        throw Error{Status::bad_input,
                    fmt::format("{} has an odd number of hex digits ({}); write two for each byte", what, text.size())};
    }
    Bytes bytes(text.size() / 2);
    for (std::size_t i = 0; i < bytes.size(); ++i) std::from_chars(&text[2 * i], &text[2 * i] + 2, bytes[i], 16);
    return bytes;
}

}  // namespace cnocl
