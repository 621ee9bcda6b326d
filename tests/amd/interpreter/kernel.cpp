// From a file of assembly to a Kernel.

#include "tests/amd/interpreter/kernel.hpp"

#include <algorithm>

#include "backend/core/knob_values.hpp"

namespace cnocl::test::amd {
namespace {

/// All that follows the first `marker`.
std::string_view after(std::string_view text, std::string_view marker) {
    const std::size_t at = text.find(marker);
    if (at == std::string_view::npos) throw Fault{"the assembly has no \"" + std::string{marker} + "\""};
    return text.substr(at + marker.size());
}

/// Without its comment and the blanks around it.
std::string_view trimmed(std::string_view line) {
    line = line.substr(0, line.find(';'));
    line = line.substr(0, line.find_last_not_of(" \t") + 1);
    return line.substr(std::min(line.find_first_not_of(" \t"), line.size()));
}

unsigned number_after(std::string_view text, std::string_view marker) {
    const std::string_view rest = after(text, marker);
    return static_cast<unsigned>(parse_number(trimmed(rest.substr(0, rest.find('\n')))));
}

/// The bytes between a line's quotes, in which a backslash begins a letter's escape or three octal digits.
void append_string(Buffer& bytes, std::string_view line) {
    const std::string_view text = after(line.substr(0, line.rfind('"')), "\"");
    for (std::size_t i = 0; i < text.size(); ++i) {
        int byte = text[i];
        if (byte == '\\') {
            const std::size_t escape = std::string_view{"bfnrt\"\\"}.find(text.at(++i));
            if (escape != std::string_view::npos) {
                byte = std::string_view{"\b\f\n\r\t\"\\"}[escape];
            } else {
                byte = std::stoi(std::string{text.substr(i, 3)}, nullptr, 8);
                i += 2;
            }
        }
        bytes.push_back(static_cast<std::uint8_t>(byte));
    }
}

/// The data directives from the start of the text up to `.size`.
Buffer read_table(std::string_view text) {
    static const std::map<std::string_view, unsigned> sizes{{".byte", 1}, {".short", 2}, {".long", 4}, {".quad", 8}};
    Buffer bytes;
    for (const std::string_view line : split_words(text.substr(0, text.find("\n\t.size\t")), "\n")) {
        const std::vector<std::string_view> words = split_words(line, " \t");
        if (words.at(0) == ".ascii" || words[0] == ".asciz") {
            append_string(bytes, line);
            if (words[0] == ".asciz") bytes.push_back(0);
        } else if (words[0] == ".zero") {
            bytes.resize(bytes.size() + static_cast<std::size_t>(parse_number(words.at(1))));
        } else {
            for (unsigned i = 0; i < sizes.at(words[0]); ++i) {
                bytes.push_back(static_cast<std::uint8_t>(parse_number(words.at(1)) >> (8 * i)));
            }
        }
    }
    return bytes;
}

}  // namespace

Resources resources_of(std::string_view assembly, const std::string& name) {
    const std::string_view comments = after(assembly, "\n" + name + ":");
    const std::string_view metadata = after(assembly, ".name:           " + name + "\n");
    return {.vgprs = number_after(comments, "; NumVgprs:"),
            .scratch_bytes = number_after(comments, "; ScratchSize:"),
            .local_bytes = number_after(comments, ".amdhsa_group_segment_fixed_size"),
            .spilled_registers =
                number_after(metadata, ".sgpr_spill_count:") + number_after(metadata, ".vgpr_spill_count:"),
            .waves_per_simd = number_after(comments, "; Occupancy:")};
}

Kernel::Kernel(std::string_view assembly, const std::string& name, Memory& memory)
    : resources{resources_of(assembly, name)} {
    const std::string_view target = after(assembly, "amdgcn-amd-amdhsa--");
    processor = target.substr(0, target.find_first_of(":\""));
    generation = static_cast<unsigned>(parse_number(processor.substr(3, processor.size() - 5)));

    const std::string_view body = after(assembly, "\n" + name + ":");
    Symbols symbols;
    std::vector<std::string_view> lines;
    for (const std::string_view raw : split_words(body.substr(0, body.find(".end_amdhsa_kernel")), "\n")) {
        const std::string_view line = trimmed(raw);
        if (line.ends_with(':')) {
            symbols.emplace(line.substr(0, line.size() - 1), lines.size());
        } else if (line.starts_with(".amdhsa_") && !line.starts_with(".amdhsa_kernel ")) {
            settings_.emplace(after(line.substr(0, line.find(' ')), ".amdhsa_"), parse_number(after(line, " ")));
        } else if (!line.empty() && !line.starts_with('.')) {
            lines.push_back(line);
        }
        if (contains(line, "@rel32@lo")) {
            const std::string table{split_words(line.substr(0, line.find('@'))).back()};
            if (!symbols.contains(table)) symbols[table] = memory.add(read_table(after(assembly, "\n" + table + ":")));
        }
    }

    std::map<std::string_view, std::string> unknown;  // One example of each.
    for (const std::string_view line : lines) {
        try {
            code.push_back(decode(line, symbols, generation));
        } catch (const Fault& fault) {
            unknown.emplace(line.substr(0, line.find(' ')), fault.what());
        }
    }
    std::string message;
    for (const auto& example : unknown) message += "\n  " + example.second;
    if (!unknown.empty()) throw Fault{name + " cannot be loaded:" + message};
}

unsigned Kernel::setting(std::string_view name) const {
    const auto found = settings_.find(name);
    return found == settings_.end() ? 0 : static_cast<unsigned>(found->second);
}

}  // namespace cnocl::test::amd
