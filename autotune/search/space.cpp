#include "autotune/search/space.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "backend/core/knob_values.hpp"
#include "backend/gpus/features.hpp"
#include "backend/gpus/limits.hpp"
#include "backend/plan/defines.hpp"
#include "backend/plan/resources.hpp"
#include "support/error.hpp"

namespace cnocl::autotune {
namespace {

/// Numbers rise. Choices keep the order that their knob declares.
void put_in_order(Axis& axis) {
    const std::vector<std::uint32_t>& declared = axis.knob->candidates;
    const auto rank = [&](std::uint32_t value) {
        return axis.knob->kind == Knob::Kind::choice ? std::ranges::find(declared, value) - declared.begin()
                                                     : std::ptrdiff_t{value};
    };
    std::ranges::sort(axis.values, {}, rank);
    axis.values.erase(std::unique(axis.values.begin(), axis.values.end()), axis.values.end());
}

}  // namespace

std::uint32_t Candidate::get(const Knob& knob) const {
    return knob.key == "streams" ? streams : knob.access.get(settings);
}

void Candidate::set(const Knob& knob, std::uint32_t value) {
    if (knob.key == "streams") {
        streams = value;
    } else {
        knob.access.set(settings, value);
    }
}

std::span<const Knob> candidate_knobs() {
    // Never destroyed: tuning while mining may outlast main().
    static const std::vector<Knob>* const all = [] {
        auto* list = new std::vector<Knob>{knobs().begin(), knobs().end()};
        list->insert(list->begin(), Knob{.key = "streams",
                                         .help = "How many batches the card works on at once.",
                                         .least = 1,
                                         .most = 16,
                                         .candidates = {1, 2, 3, 4, 6, 8}});
        return list;
    }();
    return *all;
}

bool is_searched(const Knob& knob) {
    return !knob.candidates.empty() || knob.key == "intensity";
}

std::string describe(const Candidate& candidate, const Candidate& baseline) {
    std::string text = fmt::format("{} x {}", candidate.streams, candidate.settings.intensity);
    for (const Knob& knob : knobs()) {
        if (knob.key == "intensity" || candidate.get(knob) == baseline.get(knob)) continue;
        text += fmt::format(", {} {}", knob.key, value_text(knob, candidate.get(knob)));
    }
    return text;
}

Space::Space(opencl::Description device, const Algorithm& algorithm, const Candidate& baseline, const Pins& pins,
             std::uint64_t bytes, const std::optional<Candidate>& rival)
    : device_{std::move(device)},
      algorithm_{algorithm},
      intensity_pinned_{pins.contains("intensity")},
      memory_bytes_{std::max(bytes, this->bytes(baseline))} {
    for (const Knob& knob : candidate_knobs()) {
        Axis axis{&knob, knob.candidates};
        if (std::ranges::count(all_features(), knob.key, &Feature::key) > 0) axis.swept = pins.contains(knob.key);
        axis.values.push_back(baseline.get(knob));
        if (rival) axis.values.push_back(rival->get(knob));
        if (knob.key == "intensity") axis.values = ladder(baseline, rival.value_or(baseline));
        if (pins.contains(knob.key)) axis.values = pins.at(knob.key);
        put_in_order(axis);
        axes_.push_back(std::move(axis));
    }
    baseline_ = pins.empty() ? baseline : moved_inside(baseline);
    if (rival) rival_ = pins.empty() ? rival : sized(on_axes(*rival));
}

/// Hashes on the device: 2, 3, 4, 6, 8, 12... per compute unit, which load all units evenly, and the most that fit.
std::vector<std::uint32_t> Space::ladder(const Candidate& baseline, const Candidate& rival) const {
    const std::uint64_t units = single_units(device_);
    const std::uint64_t most = std::min(units * (device_.device_type == "CPU" ? 64 : 1024),
                                        memory_bytes_ / (algorithm_.reachable_bytes() + slot_bytes));
    std::vector<std::uint32_t> rungs{baseline.hashes(), rival.hashes()};
    const auto add = [&](std::uint64_t hashes) {
        // Skip sizes within 5% of an existing one: they measure the same, and the search would stop there.
        const auto near = [&](std::uint64_t rung) { return 20 * std::min(hashes, rung) > 19 * std::max(hashes, rung); };
        if (hashes <= most && hashes >= baseline.hashes() / 8 && std::ranges::none_of(rungs, near)) {
            rungs.push_back(static_cast<std::uint32_t>(hashes));
        }
    };
    for (std::uint64_t step = units; step <= most; step *= 2) {
        add(2 * step);
        add(3 * step);
    }
    add(most);
    return rungs;
}

/// Each knob at the nearest value of its axis. The intensity is then in the axis' terms, until sized().
Candidate Space::on_axes(Candidate candidate) const {
    const Candidate given = candidate;
    for (const Axis& each : axes_) candidate.set(*each.knob, each.values[position(given, each)]);
    return candidate;
}

/// Rounds the intensity of an axis to whole work-groups in each stream. Nothing if that does not fit the device.
std::optional<Candidate> Space::sized(Candidate candidate) const {
    Settings& settings = candidate.settings;
    const std::uint32_t most = largest_intensity(device_, algorithm_, settings, memory_bytes_ / candidate.streams);
    if (!intensity_pinned_) settings.intensity = std::min(settings.intensity / candidate.streams, most);
    settings.intensity -= settings.intensity % settings.worksize;
    if (settings.intensity == 0 || settings.intensity > most) return std::nullopt;
    if (find_misfit(device_, algorithm_, settings)) return std::nullopt;
    return candidate;
}

// A knob that is still free gives way to the pinned ones.
Candidate Space::moved_inside(const Candidate& candidate) const {
    const Candidate nearest = on_axes(candidate);
    if (const auto fitting = sized(nearest)) return *fitting;
    for (const Axis& each : axes_) {
        for (const std::uint32_t value : std::vector(each.values.rbegin(), each.values.rend())) {
            Candidate changed = nearest;
            changed.set(*each.knob, value);
            if (const auto fitting = sized(changed)) return *fitting;
        }
    }
    const std::optional<Misfit> misfit = find_misfit(device_, algorithm_, nearest.settings);
    throw Error{Status::bad_input,
                fmt::format("the pinned values do not fit {} on {}: {}", label(device_), algorithm_.name,
                            misfit ? misfit->key + ": " + misfit->reason
                                   : fmt::format("intensity must be at least worksize, and the streams may take {} MiB",
                                                 memory_bytes_ >> 20U))};
}

const Axis& Space::axis(std::string_view key) const {
    return *std::ranges::find(axes_, key, [](const Axis& each) { return each.knob->key; });
}

std::vector<Group> Space::groups() const {
    std::vector<Group> groups;
    for (const std::string_view keys : knob_groups()) groups.push_back(split_words(keys));
    for (const Axis& each : axes_) {
        if (std::ranges::count(groups, Group{each.knob->key}) == 0) groups.push_back({each.knob->key});
    }
    return groups;
}

std::size_t Space::position(const Candidate& candidate, const Axis& axis) const {
    const bool whole_device = axis.knob->key == "intensity" && !intensity_pinned_;
    const double value = whole_device ? candidate.hashes() : candidate.get(*axis.knob);
    const auto distance = [&](double other) { return std::abs(other - value); };
    return static_cast<std::size_t>(std::ranges::min_element(axis.values, {}, distance) - axis.values.begin());
}

std::optional<Candidate> Space::moved(const Candidate& from, const Group& group, int steps) const {
    if (steps == 0) return std::nullopt;
    Candidate candidate = on_axes(from);
    for (const std::string_view key : group) {
        const Axis& each = axis(key);
        const auto now = static_cast<std::ptrdiff_t>(position(from, each));
        const std::ptrdiff_t next = std::clamp<std::ptrdiff_t>(now + steps, 0, std::ssize(each.values) - 1);
        if (next == now) return std::nullopt;
        candidate.set(*each.knob, each.values[static_cast<std::size_t>(next)]);
    }
    const std::optional<Candidate> fitting = sized(candidate);
    if (!fitting) return moved(from, group, steps > 0 ? steps - 1 : steps + 1);

    // Rounding the intensity again must not make a knob that has no effect look like a change.
    Candidate at_same_size = *fitting;
    if (std::ranges::count(group, "intensity") == 0) at_same_size.settings.intensity = from.settings.intensity;
    return identity(at_same_size) == identity(from) ? std::nullopt : fitting;
}

std::vector<Candidate> Space::all(std::size_t most) const {
    std::vector<Candidate> combinations{on_axes(baseline_)};
    for (const Axis& axis : std::vector(axes_.rbegin(), axes_.rend())) {
        if (!axis.swept) continue;
        if (combinations.size() * axis.values.size() > most) {
            throw Error{Status::bad_input, fmt::format("more than {} candidates are too many to sweep; pin more knobs, "
                                                       "as in --layout contiguous --unroll 1,4",
                                                       most)};
        }
        for (Candidate candidate : std::exchange(combinations, {})) {
            for (const std::uint32_t value : axis.values) {
                candidate.set(*axis.knob, value);
                combinations.push_back(candidate);
            }
        }
    }
    std::vector<Candidate> distinct;
    std::set<std::string> seen;
    for (const Candidate& combination : combinations) {
        const std::optional<Candidate> candidate = sized(combination);
        if (candidate && seen.insert(identity(*candidate)).second) distinct.push_back(*candidate);
    }
    return distinct;
}

std::string Space::kernels(const Candidate& candidate) const {
    std::vector<std::uint32_t> values;
    for (const Knob& knob : knobs())
        values.push_back(knob.key == "intensity" ? 0 : knob.access.get(candidate.settings));
    std::string& text = kernel_texts_[values];
    if (!text.empty()) return text;
    for (const auto& [name, value] : kernel_defines(device_, algorithm_, candidate.settings)) (text += value) += ' ';
    return text;
}

std::string Space::identity(const Candidate& candidate) const {
    return fmt::format("{}{}x{}/{}", kernels(candidate), candidate.streams, candidate.settings.intensity,
                       candidate.settings.launch_ms);
}

std::uint64_t Space::bytes(const Candidate& candidate) const {
    return candidate.streams * stream_bytes(algorithm_, candidate.settings);
}

}  // namespace cnocl::autotune
