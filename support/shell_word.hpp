#pragma once

#include <algorithm>
#include <string>
#include <string_view>

namespace cnocl {

/// The text as one word of a command that the user may paste into this system's shell.
[[nodiscard]] inline std::string shell_word(std::string_view text) {
#ifdef _WIN32
    constexpr std::string_view harmless = "-_./:+\\";
    constexpr char quote = '"';
#else
    constexpr std::string_view harmless = "-_./:+,=@";
    constexpr char quote = '\'';
#endif
    const auto is_plain = [&](char letter) {
        return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') ||
               (letter >= '0' && letter <= '9') || harmless.find(letter) != std::string_view::npos;
    };
    if (!text.empty() && std::ranges::all_of(text, is_plain)) return std::string{text};
    std::string word{quote};
    for (const char letter : text)
        word += letter == quote ? std::string{quote, '\\', quote, quote} : std::string{letter};
    return word + quote;
}

}  // namespace cnocl
