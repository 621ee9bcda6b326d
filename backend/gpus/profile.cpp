#include "backend/gpus/profile.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

#include "backend/core/knob_values.hpp"

namespace cnocl {
namespace {

bool covers(const ProfileRow& row, std::string_view family, const Algorithm& algorithm, std::uint32_t capability) {
    const std::string whole_family = family_pattern(algorithm);
    const auto names_algorithm = [&](std::string_view name) {
        return name == "*" || name == algorithm.name || name == whole_family ||
               (name == "base2" && algorithm.base == Base::v2);
    };
    return std::ranges::count(split_words(row.families), family) > 0 &&
           (row.capabilities.empty() ||
            std::ranges::count(split_words(row.capabilities), std::to_string(capability)) > 0) &&
           std::ranges::any_of(split_words(row.algorithms), names_algorithm);
}

void apply(const ProfileRow& row, Profile& profile) {
    for (const std::string_view assignment : split_words(row.values)) {
        const std::vector<std::string_view> sides = split_words(assignment, "=");
        const Knob* const knob = find_knob(sides.front());
        const std::optional<std::uint32_t> value = knob != nullptr ? parse_value(*knob, sides.back()) : std::nullopt;
        if (!value) throw std::logic_error{fmt::format("the {} profile says {}", row.families, assignment)};
        knob->access.set(profile.settings, *value);
    }
    if (row.streams != 0) profile.streams = row.streams;
    if (row.hashes_per_unit != 0) profile.hashes_per_unit = row.hashes_per_unit;
    if (row.least_hashes != 0) profile.least_hashes = row.least_hashes;
    if (row.sharing_units != 0) profile.sharing_units = row.sharing_units;
    profile.measured_on = row.measured_on;
    profile.reasons.push_back(row.reason);
}

}  // namespace

Profile profile_for(std::string_view family, const Algorithm& algorithm, std::uint32_t capability) {
    Profile profile;
    for (const std::span<const ProfileRow> table : {amd_profile_rows(), nvidia_profile_rows(), other_profile_rows()}) {
        for (const ProfileRow& row : table) {
            if (covers(row, family, algorithm, capability)) apply(row, profile);
        }
    }
    if (profile.streams == 0) throw std::logic_error{fmt::format("the family {} has no profile", family)};
    return profile;
}

}  // namespace cnocl
