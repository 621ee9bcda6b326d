#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace cnocl {

/// What is wrong with a text, and where.
struct SyntaxFault {
    std::size_t line = 0;
    std::string cause;
};

/// Turns the miners' dialect into plain JSON in which everything is on the line where it was. Throws SyntaxFault.
[[nodiscard]] std::string plain_json(std::string_view text);

/// Mends what XMRig cannot read of that dialect: a byte order mark, no-break spaces, CR line ends and capital letters
/// outside strings. Comments and trailing commas stay.
[[nodiscard]] std::string with_strict_spelling(std::string_view text);

/// The comments in a part of such a text, which must begin outside a string.
[[nodiscard]] std::vector<std::string_view> comments_in(std::string_view text);

}  // namespace cnocl
