#include "backend/core/knob_values.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <charconv>

#include "support/text.hpp"

namespace cnocl {
namespace {

/// The words that stand for the values 0, 1 and so on; none if the knob is a number.
std::vector<std::string_view> words_of(const Knob& knob) {
    if (knob.kind == Knob::Kind::flag) return {"false", "true"};
    return knob.names;
}

}  // namespace

const Knob* find_knob(std::string_view key) {
    const auto found = std::ranges::find(knobs(), key, &Knob::key);
    return found == knobs().end() ? nullptr : &*found;
}

KnobValues values_of(const Settings& settings) {
    KnobValues values;
    for (const Knob& knob : knobs()) values[knob.key] = knob.access.get(settings);
    return values;
}

Settings with_values(Settings settings, const KnobValues& values) {
    for (const Knob& knob : knobs()) {
        if (values.contains(knob.key)) knob.access.set(settings, values.at(knob.key));
    }
    return settings;
}

std::string value_text(const Knob& knob, std::uint32_t value) {
    const std::vector<std::string_view> words = words_of(knob);
    return words.empty() ? std::to_string(value) : std::string{words.at(value)};
}

std::optional<std::uint32_t> parse_value(const Knob& knob, std::string_view text) {
    if (const std::vector<std::string_view> words = words_of(knob); !words.empty()) {
        const auto found = std::ranges::find(words, lower_case(text));
        if (found == words.end()) return std::nullopt;
        return static_cast<std::uint32_t>(found - words.begin());
    }
    std::uint32_t value = 0;
    const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error != std::errc{} || stop != text.data() + text.size()) return std::nullopt;
    if (value < knob.least || value > knob.most) return std::nullopt;
    if (knob.kind == Knob::Kind::power_of_two && !std::has_single_bit(value)) return std::nullopt;
    return value;
}

std::string allowed_values(const Knob& knob) {
    if (knob.kind == Knob::Kind::flag) return "true or false";
    if (knob.kind == Knob::Kind::choice) return fmt::format("one of {}", fmt::join(knob.names, ", "));
    return fmt::format("a {} from {} to {}", knob.kind == Knob::Kind::number ? "whole number" : "power of two",
                       knob.least, knob.most);
}

std::vector<std::string_view> split_words(std::string_view text, std::string_view separators) {
    std::vector<std::string_view> words;
    for (std::size_t start = text.find_first_not_of(separators); start != std::string_view::npos;) {
        const std::size_t end = text.find_first_of(separators, start);
        words.push_back(text.substr(start, end - start));
        start = text.find_first_not_of(separators, end);
    }
    return words;
}

}  // namespace cnocl
