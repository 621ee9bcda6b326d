#include "opencl/runtime/source.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "support/error.hpp"

namespace cnocl::opencl {
namespace {

using Names = std::set<std::string_view>;

// NOLINTNEXTLINE(misc-no-recursion): each file is entered once.
void append_file(std::string& text, const EmbeddedFiles& files, std::string_view name, Names& included) {
    if (!included.insert(name).second) return;
    const auto file = files.find(name);
    if (file == files.end()) throw Error{Status::build_failed, fmt::format("there is no kernel file {:?}", name)};

    constexpr std::string_view directive = "#include \"";
    for (std::string_view rest = file->second; !rest.empty();) {
        std::string_view line = rest.substr(0, rest.find('\n'));
        rest.remove_prefix(std::min(rest.size(), line.size() + 1));
        if (line.starts_with(directive)) {
            line.remove_prefix(directive.size());
            append_file(text, files, line.substr(0, line.find('"')), included);
        } else {
            text.append(line).push_back('\n');
        }
    }
}

bool in_identifier(char letter) {
    return (letter >= 'A' && letter <= 'Z') || (letter >= 'a' && letter <= 'z') || (letter >= '0' && letter <= '9') ||
           letter == '_';
}

bool mentions(std::string_view text, std::string_view name) {
    for (std::size_t at = text.find(name); at != std::string_view::npos; at = text.find(name, at + 1)) {
        const std::size_t end = at + name.size();
        if ((at == 0 || !in_identifier(text[at - 1])) && (end == text.size() || !in_identifier(text[end]))) return true;
    }
    return false;
}

}  // namespace

std::string assemble(const EmbeddedFiles& files, std::string_view file, const Defines& defines) {
    std::string text;
    Names included;
    append_file(text, files, file, included);

    // One define's value may mention another, so repeat until none is added.
    Defines unused = defines;
    const auto add_if_mentioned = [&](const auto& define) {
        if (!mentions(text, define.first)) return false;
        text.insert(0, fmt::format("#define {} {}\n", define.first, define.second));
        return true;
    };
    while (std::erase_if(unused, add_if_mentioned) > 0) {
    }
    return text;
}

}  // namespace cnocl::opencl
