#include "autotune/search/space.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <set>
#include <utility>

#include "backend/core/knob_values.hpp"
#include "backend/gpus/features.hpp"
#include "backend/gpus/limits.hpp"
#include "backend/plan/defines.hpp"
#include "backend/plan/host_batch.hpp"
#include "backend/plan/resources.hpp"
#include "support/error.hpp"

namespace cnocl::autotune {
namespace {

/// The knobs with most effect, each with its partner. All others follow as they are declared.
constexpr std::array<std::pair<std::string_view, std::string_view>, 10> leading_knobs{{
    {"intensity", ""},
    {"streams", ""},
    {"vendor_paths", ""},
    {"fill_worksize", ""},
    {"lanes", "worksize"},
    {"fill_tables", "fill_worksize"},  // Large tables pay only when a large group shares them.
    {"worksize", ""},
    {"regenerate", ""},
    {"layout", "chunk_bytes"},
    {"tables", "worksize"},
}};

void sort_unique(std::vector<std::uint32_t>& values) {
    std::sort(values.begin(), values.end());
    values.erase(std::unique(values.begin(), values.end()), values.end());
}

bool is_feature(const Knob& knob) {
    return std::ranges::count(all_features(), knob.key, &Feature::key) > 0;
}

std::ptrdiff_t rank(const Axis& axis) {
    const auto is_axis = [&](const auto& leading) { return leading.first == axis.knob->key; };
    return std::find_if(leading_knobs.begin(), leading_knobs.end(), is_axis) - leading_knobs.begin();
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

std::string describe(const Candidate& candidate, const Candidate& usual) {
    std::string text = fmt::format("{} x {}", candidate.streams, candidate.settings.intensity);
    for (const Knob& knob : knobs()) {
        if (knob.key == "intensity" || candidate.get(knob) == usual.get(knob)) continue;
        text += fmt::format(", {} {}", knob.key, value_text(knob, candidate.get(knob)));
    }
    return text;
}

Space::Space(opencl::Description device, const Algorithm& algorithm, const Candidate& usual, const Pins& pins,
             const Room& room)
    : device_{std::move(device)},
      algorithm_{algorithm},
      intensity_pinned_{pins.contains("intensity")},
      memory_bytes_{intensity_pinned_ ? memory_limit(device_)
                                      : std::max(room.bytes != 0 ? room.bytes : memory_budget(device_), bytes(usual))},
      most_hashes_{std::max<std::uint64_t>(room.hashes, usual.hashes())} {
    for (const Knob& knob : candidate_knobs()) {
        Axis axis{&knob, knob.candidates};
        if (is_feature(knob)) {
            // Turning off a feature that the default does not use would change nothing.
            if (!uses_feature(device_, algorithm_, usual.settings, feature_named(knob.key))) axis.values.clear();
            axis.swept = pins.contains(knob.key);
        }
        axis.values.push_back(usual.get(knob));
        if (knob.key == "intensity") axis.values = ladder(usual);
        if (pins.contains(knob.key)) axis.values = pins.at(knob.key);
        sort_unique(axis.values);
        if (const auto at = static_cast<std::size_t>(rank(axis)); at < leading_knobs.size()) {
            axis.partner = leading_knobs.at(at).second;
        }
        axes_.push_back(std::move(axis));
    }
    std::stable_sort(axes_.begin(), axes_.end(), [](const Axis& a, const Axis& b) { return rank(a) < rank(b); });
    start_ = moved_inside(usual, pins);
}

/// Hashes on the device: 2, 3, 4, 6, 8, 12... per compute unit, which load all units evenly, and the most that fit.
std::vector<std::uint32_t> Space::ladder(const Candidate& usual) const {
    const std::uint64_t units = single_units(device_);
    const std::uint64_t most = std::min(most_hashes_, most_tuned_hashes(device_, algorithm_, memory_bytes_));
    std::vector<std::uint32_t> rungs{usual.hashes()};
    const auto add = [&](std::uint64_t hashes) {
        // Skip sizes within 5% of an existing one: they measure the same, and the search would stop there.
        const auto near = [&](std::uint64_t rung) { return 20 * std::min(hashes, rung) > 19 * std::max(hashes, rung); };
        if (hashes <= most && hashes >= usual.hashes() / 8 && std::none_of(rungs.begin(), rungs.end(), near)) {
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

Candidate Space::moved_inside(Candidate candidate, const Pins& pins) const {
    if (pins.empty()) return candidate;
    const Axis& intensity = axis("intensity");
    std::uint32_t rung = candidate.hashes();
    for (const Axis& each : axes_) {
        if (&each != &intensity) candidate.set(*each.knob, each.values[position(candidate, each)]);
    }
    if (intensity_pinned_) rung = intensity.values[position(candidate, intensity)];

    // Knobs that are still free give way to the pinned ones.
    if (const auto fitting = sized(candidate, rung)) return *fitting;
    for (const Axis& each : axes_) {
        for (auto value = each.values.rbegin(); value != each.values.rend(); ++value) {
            Candidate changed = candidate;
            if (&each != &intensity) changed.set(*each.knob, *value);
            if (const auto fitting = sized(changed, &each == &intensity ? *value : rung)) return *fitting;
        }
    }
    const std::optional<Misfit> misfit = find_misfit(device_, algorithm_, candidate.settings);
    throw Error{Status::bad_input,
                fmt::format("the pinned values do not fit {} on {}: {}", label(device_), algorithm_.name,
                            misfit ? misfit->key + ": " + misfit->reason
                                   : fmt::format("intensity must be at least worksize, and the streams may take {} MiB",
                                                 memory_bytes_ >> 20U))};
}

const Axis& Space::axis(std::string_view key) const {
    return *std::find_if(axes_.begin(), axes_.end(), [&](const Axis& each) { return each.knob->key == key; });
}

std::size_t Space::position(const Candidate& candidate, const Axis& axis) const {
    const bool whole_device = axis.knob->key == "intensity" && !intensity_pinned_;
    const double value = whole_device ? candidate.hashes() : candidate.get(*axis.knob);
    const auto nearer = [&](double a, double b) { return std::abs(a - value) < std::abs(b - value); };
    return static_cast<std::size_t>(std::min_element(axis.values.begin(), axis.values.end(), nearer) -
                                    axis.values.begin());
}

std::optional<Candidate> Space::sized(Candidate candidate, std::uint32_t rung) const {
    Settings& settings = candidate.settings;
    const std::uint32_t most = largest_intensity(device_, algorithm_, settings, memory_bytes_ / candidate.streams);
    const std::uint32_t wanted = intensity_pinned_ ? rung : std::min(rung / candidate.streams, most);
    settings.intensity = wanted / settings.worksize * settings.worksize;
    if (settings.intensity == 0 || settings.intensity > most) return std::nullopt;
    if (find_misfit(device_, algorithm_, settings)) return std::nullopt;
    return candidate;
}

std::optional<Candidate> Space::with(Candidate candidate, const Axis& axis, std::uint32_t value) const {
    const Axis& intensity = this->axis("intensity");
    if (axis.knob == intensity.knob) return sized(candidate, value);
    const std::uint32_t rung = intensity.values[position(candidate, intensity)];
    candidate.set(*axis.knob, value);
    return sized(candidate, rung);
}

std::optional<Candidate> Space::with_offered(const Candidate& candidate, std::string_view key,
                                             std::uint32_t value) const {
    const Axis& axis = this->axis(key);
    return std::ranges::count(axis.values, value) > 0 ? with(candidate, axis, value) : std::nullopt;
}

Candidate Space::with_or_unchanged(const Candidate& candidate, std::string_view key, std::uint32_t value) const {
    return with_offered(candidate, key, value).value_or(candidate);
}

Space Space::narrowed(const Candidate& start, const Pins& pins) const {
    Space part = *this;
    part.start_ = start;
    for (Axis& axis : part.axes_) {
        if (pins.contains(axis.knob->key)) axis.values = pins.at(axis.knob->key);
        sort_unique(axis.values);
    }
    return part;
}

std::vector<Candidate> Space::all(std::size_t most) const {
    std::vector<Candidate> combinations{start_};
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
        const std::optional<Candidate> candidate = sized(combination, combination.settings.intensity);
        if (candidate && seen.insert(identity(*candidate)).second) distinct.push_back(*candidate);
    }
    return distinct;
}

std::string Space::kernels(const Candidate& candidate) const {
    std::vector<std::uint32_t> values;
    for (const Knob& knob : knobs())
        values.push_back(knob.key == "intensity" ? 0 : knob.access.get(candidate.settings));
    std::string& text = (*kernel_texts_)[values];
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
