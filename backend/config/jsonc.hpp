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

/// Leaves of that dialect only comments and trailing commas, which is all that XMRig reads.
[[nodiscard]] std::string with_strict_spelling(std::string_view text);

/// The comments in a part of such a text, which must begin outside a string.
[[nodiscard]] std::vector<std::string_view> comments_in(std::string_view text);

}  // namespace cnocl
