#include "backend/config/jsonc.hpp"

#include <algorithm>

#include "support/text.hpp"

namespace cnocl {
namespace {

constexpr std::size_t none = std::string::npos;
constexpr std::string_view white_space = " \t\r\n";

SyntaxFault fault_at(std::string_view text, std::size_t offset, const char* cause) {
    return {static_cast<std::size_t>(std::ranges::count(text.substr(0, offset), '\n')) + 1, cause};
}

/// The offset after the string that opens at `start`; the parser reports one that never closes.
std::size_t end_of_string(std::string_view text, std::size_t start) {
    std::size_t at = start + 1;
    while (at < text.size() && text[at] != '"' && text[at] != '\n') at += text[at] == '\\' ? 2 : 1;
    return std::min(at + 1, text.size());
}

/// The length of the comment, byte order mark or no-break space at `at`, or 0.
std::size_t filler_length(std::string_view text, std::size_t at) {
    const std::string_view rest = text.substr(at);
    if (rest.starts_with("\xEF\xBB\xBF")) return 3;
    if (rest.starts_with("\xC2\xA0")) return 2;
    if (rest.starts_with("//")) return std::min(rest.find_first_of("\r\n"), rest.size());
    if (!rest.starts_with("/*")) return 0;
    const std::size_t end = rest.find("*/", 2);
    if (end == none) throw fault_at(text, at, "this comment is never closed; end it with */");
    return end + 2;
}

/// Blanks out comments, and puts true, false and null in lower case.
void clean_between_strings(std::string& text) {
    for (std::size_t at = 0; at < text.size();) {
        if (text[at] == '"') {
            at = end_of_string(text, at);
        } else if (const std::size_t length = filler_length(text, at); length > 0) {
            for (const std::size_t end = at + length; at < end; ++at) text[at] = text[at] == '\n' ? '\n' : ' ';
        } else {
            text[at] = lower_case({&text[at], 1}).front();
            ++at;
        }
    }
}

void blank_trailing_commas(std::string& text) {
    char previous = ',';
    for (std::size_t at = text.find_first_not_of(white_space); at != none;) {
        const char current = text[at];
        const std::size_t next = text.find_first_not_of(white_space, current == '"' ? end_of_string(text, at) : at + 1);
        const bool closes = next == none || text[next] == ']' || text[next] == '}';
        if (current == ',' && closes && previous != '[' && previous != '{') text[at] = ' ';
        previous = current;
        at = next;
    }
}

}  // namespace

std::string plain_json(std::string_view text) {
    // The parser would take a zero byte for the end of the file.
    if (const std::size_t zero = text.find('\0'); zero != none) {
        throw fault_at(text, zero, "the file holds zero bytes, as UTF-16 does; save it as UTF-8");
    }
    std::string plain{text};
    for (std::size_t at = 0; at < plain.size(); ++at) {
        if (plain[at] == '\r' && plain[at + 1] != '\n') plain[at] = '\n';
    }
    clean_between_strings(plain);
    blank_trailing_commas(plain);

    const std::size_t first = plain.find_first_not_of(white_space);
    if (first == none) throw SyntaxFault{1, "the file holds no settings; the smallest config is {}"};
    plain.erase(plain.find_last_not_of(white_space) + 1);
    return plain[first] == '"' ? "{" + plain + "}" : plain;
}

std::string with_strict_spelling(std::string_view text) {
    std::string strict;
    for (std::size_t at = 0; at < text.size();) {
        const std::size_t filler = filler_length(text, at);
        const std::size_t end = text[at] == '"' ? end_of_string(text, at) : at + std::max<std::size_t>(filler, 1);
        const std::string_view part = text.substr(at, end - at);
        if (part.front() == '"' || part.front() == '/') {
            strict += part;
        } else if (filler > 0) {
            strict += at == 0 ? "" : " ";
        } else {
            strict += part == "\r" && !text.substr(end).starts_with('\n') ? "\n" : lower_case(part);
        }
        at = end;
    }
    return strict;
}

std::vector<std::string_view> comments_in(std::string_view text) {
    std::vector<std::string_view> comments;
    for (std::size_t at = 0; at < text.size();) {
        const std::size_t length = text[at] == '/' ? filler_length(text, at) : 0;
        if (length > 0) comments.push_back(text.substr(at, length));
        at = text[at] == '"' ? end_of_string(text, at) : at + std::max<std::size_t>(length, 1);
    }
    return comments;
}

}  // namespace cnocl
