#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace cnocl {

/// What is wrong with a text, and where.
struct SyntaxFault {
    std::size_t line = 0;
    std::string cause;
};

/// Turns the miners' dialect into plain JSON in which everything is on the line where it was. Throws SyntaxFault.
[[nodiscard]] std::string plain_json(std::string_view text);

}  // namespace cnocl
