#include "backend/plan/fit.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "backend/gpus/limits.hpp"
#include "backend/plan/resources.hpp"
#include "support/error.hpp"

namespace cnocl {
namespace {

bool is_pinned(const Draft& draft, std::string_view key) {
    return draft.stream.origin(key) == Origin::config;
}

bool halve(std::uint32_t& value) {
    if (value == 1) return false;
    value /= 2;
    return true;
}

bool use_fewer(Tables& tables) {
    constexpr std::array by_size{Tables::banked, Tables::four, Tables::two, Tables::one};
    if (tables == by_size.back()) return false;
    tables = *std::next(std::ranges::find(by_size, tables));
    return true;
}

/// Takes one step down, unless the value is the config's or the smallest.
bool shrink(Draft& draft, std::string_view key) {
    Settings& settings = draft.stream.settings;
    if (is_pinned(draft, key)) return false;
    if (key == "tables") return use_fewer(settings.tables);
    if (key == "fill_tables") return use_fewer(settings.fill_tables);
    if (key == "lanes") return halve(settings.lanes);
    if (key == "fill_lanes") return halve(settings.fill_lanes);
    return halve(key == "worksize" ? settings.worksize : settings.fill_worksize);
}

/// The keys that size the kernel which does not fit, the most promising first.
std::vector<std::string_view> remedies(const Misfit& misfit) {
    if (misfit.key == "fill_lanes") return {misfit.key};
    if (misfit.key.starts_with("fill_")) return {misfit.key, "fill_worksize", "fill_tables"};
    return {misfit.key, "worksize", "lanes", "tables"};
}

void round_pinned_intensity(Draft& draft, std::vector<std::string>& notes) {
    Settings& settings = draft.stream.settings;
    const std::uint32_t written = settings.intensity;
    // A worksize that the user did not choose may cost no more than a sixteenth of the intensity.
    while (written % settings.worksize * 16 > written && shrink(draft, "worksize")) continue;
    settings.intensity = std::max(written / settings.worksize, 1U) * settings.worksize;
    if (settings.intensity == written) return;
    notes.push_back(fmt::format("{} {} is rounded to {}, a multiple of worksize {}", draft.entry.place("intensity"),
                                written, settings.intensity, settings.worksize));
}

std::uint64_t pinned_bytes(const Algorithm& algorithm, const std::vector<Draft>& drafts) {
    std::uint64_t bytes = 0;
    for (const Draft& draft : drafts) {
        if (draft.stream.explicit_intensity()) bytes += stream_bytes(algorithm, draft.stream.settings);
    }
    return bytes;
}

std::uint64_t left_of(std::uint64_t bytes, std::uint64_t taken) {
    return bytes - std::min(bytes, taken);
}

/// All the memory that the device and the config allow.
std::uint64_t configured_limit(const opencl::Description& device, const Draft& draft) {
    const std::optional<std::uint32_t> most = draft.entry.option("max_memory_mib");
    return most ? std::min(memory_limit(device), *most * mebibyte) : memory_limit(device);
}

/// Cuts an automatic intensity to `bytes`. False if no hash fits.
bool cut_intensity(const opencl::Description& device, const Algorithm& algorithm, std::uint64_t bytes, Draft& draft) {
    Settings& settings = draft.stream.settings;
    const auto most = [&] { return largest_intensity(device, algorithm, settings, bytes); };
    while (most() == 0) {
        if (!shrink(draft, "worksize")) return false;
    }
    settings.intensity = std::min(std::max(settings.intensity / settings.worksize, 1U) * settings.worksize, most());

    // Give every compute unit equally many work-groups, if that costs no more than 1/32 of the hashes.
    const std::uint32_t uneven = settings.intensity % (settings.worksize * single_units(device));
    const bool tuned = draft.stream.origin("intensity") == Origin::tuned;
    if (!tuned && uneven <= settings.intensity / 32) settings.intensity -= uneven;
    return true;
}

/// Whether the streams together have more work-groups in their main loops than the compute units hold.
bool overfills_units(const opencl::Description& device, const Algorithm& algorithm, const std::vector<Draft>& drafts) {
    std::uint64_t groups = 0;
    for (const Draft& draft : drafts) groups += draft.stream.settings.intensity / draft.stream.settings.worksize;
    return groups >
           std::uint64_t{single_units(device)} * resident_mix_groups(device, algorithm, drafts.front().stream.settings);
}

/// Doubles the profile's worksize. False if that would not fit, or would change an intensity from the config.
bool widen(const opencl::Description& device, const Algorithm& algorithm, StreamPlan& stream) {
    Settings wider = stream.settings;
    wider.worksize *= 2;
    wider.intensity = largest_intensity(device, algorithm, wider, stream_bytes(algorithm, stream.settings));
    const std::uint32_t least = stream.explicit_intensity() ? stream.settings.intensity : 1;
    if (stream.origin("worksize") != Origin::profile || wider.intensity < least) return false;
    if (find_misfit(device, algorithm, wider)) return false;
    stream.settings = wider;
    return true;
}

Error no_room(const opencl::Description& device, const Algorithm& algorithm, const Draft& draft, std::uint64_t bytes) {
    const std::string cause = fmt::format(
        "{} has no room for a work-group of {} {} hashes: {} MiB are left, in buffers of at most {} MiB", label(device),
        draft.stream.settings.worksize, algorithm.name, bytes / mebibyte, device.max_alloc / mebibyte);
    if (draft.entry.device.empty())
        return {Status::out_of_memory, cause + "; use an algorithm with smaller scratchpads"};
    if (draft.entry.option("max_memory_mib")) {
        return {Status::bad_input, fmt::format("{}: {}; raise it", draft.entry.place("max_memory_mib"), cause)};
    }
    return {Status::bad_input,
            fmt::format("{}: {}; lower it, or use fewer or smaller streams",
                        draft.entry.place(is_pinned(draft, "worksize") ? "worksize" : "intensity"), cause)};
}

}  // namespace

void fit_groups(const opencl::Description& device, const Algorithm& algorithm, Draft& draft,
                std::vector<std::string>& notes) {
    while (const std::optional<Misfit> misfit = find_misfit(device, algorithm, draft.stream.settings)) {
        const std::vector<std::string_view> keys = remedies(*misfit);
        if (std::ranges::any_of(keys, [&](std::string_view key) { return shrink(draft, key); })) continue;
        const std::string cause = fmt::format("{} on {}: {}", algorithm.name, label(device), misfit->reason);
        const auto pinned = std::ranges::find_if(keys, [&](std::string_view key) { return is_pinned(draft, key); });
        if (pinned == keys.end()) throw Error{Status::unsupported, "no setting fits " + cause};
        throw Error{Status::bad_input, fmt::format("{} does not fit {}", draft.entry.place(*pinned), cause)};
    }
    if (!draft.stream.explicit_intensity()) return;
    const auto fits_a_buffer = [&] {
        return largest_intensity(device, algorithm, draft.stream.settings, UINT64_MAX) > 0;
    };
    while (!fits_a_buffer() && shrink(draft, "worksize")) continue;
    round_pinned_intensity(draft, notes);
}

void check_memory(const opencl::Description& device, const Algorithm& algorithm, const std::vector<Draft>& drafts) {
    std::uint64_t taken = 0;
    for (const Draft& draft : drafts) {
        if (!draft.stream.explicit_intensity()) continue;
        const Settings& settings = draft.stream.settings;
        const std::uint64_t limit = configured_limit(device, draft);
        const std::uint64_t left = left_of(limit, taken);
        const std::uint32_t most = largest_intensity(device, algorithm, settings, left);
        taken += stream_bytes(algorithm, settings);
        if (settings.intensity <= most) continue;
        throw Error{Status::bad_input,
                    fmt::format("{} {} needs {} MiB of memory for {}, and {} allows {} MiB{}, in {} buffers of at most "
                                "{} MiB; the largest intensity that fits is {}",
                                draft.entry.place("intensity"), draft.entry.values.at("intensity"),
                                mebibytes_needed(stream_bytes(algorithm, settings)), algorithm.name,
                                limit < memory_limit(device) ? "max_memory_mib" : label(device), left / mebibyte,
                                left < limit ? " beside the streams before it" : "", most_buffers,
                                device.max_alloc / mebibyte, most)};
    }
}

void share_memory(const opencl::Description& device, const Algorithm& algorithm, std::uint64_t budget,
                  std::vector<Draft>& drafts) {
    const auto automatic = static_cast<std::uint64_t>(
        std::ranges::count_if(drafts, [](const Draft& draft) { return !draft.stream.explicit_intensity(); }));
    const std::uint64_t pinned = pinned_bytes(algorithm, drafts);
    for (Draft& draft : drafts) {
        if (draft.stream.explicit_intensity()) continue;
        if (cut_intensity(device, algorithm, left_of(budget, pinned) / automatic, draft)) continue;
        // Not even one hash fits the budget. Take from the desktop's share, but only for one work-group.
        draft.stream.settings.intensity = 1;
        const std::uint64_t last_resort = left_of(configured_limit(device, draft), pinned) / automatic;
        if (!cut_intensity(device, algorithm, last_resort, draft)) throw no_room(device, algorithm, draft, last_resort);
    }
    for (bool widened = true; widened && overfills_units(device, algorithm, drafts);) {
        widened = false;
        for (Draft& draft : drafts) widened = widen(device, algorithm, draft.stream) || widened;
    }
}

}  // namespace cnocl
