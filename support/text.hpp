#pragma once

#include <string>
#include <string_view>

namespace cnocl {

/// ASCII letters in lower case, whatever the locale. Names are compared in this form.
[[nodiscard]] inline std::string lower_case(std::string_view text) {
    std::string result{text};
    for (char& letter : result) {
        if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
    }
    return result;
}

/// The text with a space for each control character, so that a terminal or a log obeys nothing in it.
[[nodiscard]] inline std::string printable(std::string_view text) {
    std::string result{text};
    for (char& letter : result) {
        if (static_cast<unsigned char>(letter) < ' ' || letter == 0x7F) letter = ' ';
    }
    return result;
}

}  // namespace cnocl
