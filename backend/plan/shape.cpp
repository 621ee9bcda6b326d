#include "backend/plan/shape.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include "backend/gpus/family.hpp"
#include "backend/gpus/limits.hpp"
#include "backend/plan/resources.hpp"

namespace cnocl {
namespace {

/// Equal streams within a budget of memory.
struct Shape {
    /// The most hashes that each stream has room for.
    [[nodiscard]] std::uint32_t room() const {
        Settings singly = settings;
        singly.worksize = 1;
        return std::min(settings.intensity, largest_intensity(device, algorithm, singly, budget / streams));
    }

    /// The largest intensity within that room that loads all units alike; perhaps 0. In cn/gpu the streams compete for
    /// the cores, so each must be even by itself. In the other algorithms all wait for the memory side by side.
    [[nodiscard]] std::uint32_t even_intensity() const {
        const std::uint32_t groups = algorithm.base == Base::gpu ? units : units / std::gcd(units, streams);
        const std::uint32_t step = groups * settings.worksize;
        return std::min(room(), largest_intensity(device, algorithm, settings, UINT64_MAX)) / step * step;
    }

    const opencl::Description& device;
    const Algorithm& algorithm;
    std::uint64_t budget;
    std::uint32_t streams;
    Settings settings;
    std::uint32_t units = single_units(device);
};

/// For streams that each fill a compute unit with one work-group. One that is full beats two that are half full.
void keep_groups_whole(Shape& shape, bool may_drop_streams, bool may_shrink_groups) {
    constexpr std::uint32_t four_warps = 8;  // In hashes of 16 work-items. A unit has four schedulers.
    while (may_drop_streams && shape.streams > 1 && shape.room() < shape.settings.intensity) --shape.streams;
    const std::uint32_t per_unit = shape.room() / shape.units;
    if (!may_shrink_groups || per_unit < four_warps) return;
    shape.settings.worksize = std::min(shape.settings.worksize, per_unit / four_warps * four_warps);
}

/// An AMD compute unit works on 16 hashes of cn/gpu at a time: on GCN, a wave of four on each of four SIMDs. Any
/// remainder would keep some SIMDs at work while the others wait, and would leave waves of the fold half empty.
void keep_simds_even(Shape& shape) {
    constexpr std::uint32_t at_a_time = 16;
    const std::uint32_t per_unit = std::lcm(shape.settings.worksize, at_a_time / std::gcd(at_a_time, shape.streams));
    const std::uint32_t even = shape.room() / (per_unit * shape.units) * per_unit;
    // With fewer than two waves, a SIMD would have nothing to do while one waits for memory.
    if (even * shape.streams >= 2 * at_a_time) shape.settings.intensity = even * shape.units;
}

/// The largest size up to the present one that gives every unit equally many of the fill's work-groups too.
std::uint32_t even_fill_worksize(const Shape& shape) {
    const std::uint32_t per_unit = shape.settings.intensity / shape.units;
    std::uint32_t size = shape.settings.fill_worksize;
    while (per_unit % size != 0) --size;
    return size;
}

}  // namespace

void reshape_for_memory(const opencl::Description& device, const Algorithm& algorithm, std::uint64_t budget,
                        bool may_drop_streams, std::vector<Draft>& drafts) {
    const StreamPlan first = drafts.front().stream;
    const auto differs = [&](const Draft& draft) { return draft.stream != first; };
    if (first.explicit_intensity() || std::ranges::any_of(drafts, differs)) return;
    Shape shape{device, algorithm, budget, static_cast<std::uint32_t>(drafts.size()), first.settings};
    if (shape.room() == first.settings.intensity) return;
    const bool has_plenty = shape.room() * shape.streams >= plenty_of_groups * shape.units * first.settings.worksize;
    if (has_plenty && algorithm.base != Base::gpu) return;

    const bool may_shrink_groups = first.origin("worksize") != Origin::config;
    const bool whole_units =
        algorithm.base == Base::gpu && first.settings.intensity == shape.units * first.settings.worksize;
    if (whole_units) keep_groups_whole(shape, may_drop_streams, may_shrink_groups);
    while (may_drop_streams && shape.streams > 1 && shape.room() < shape.units) --shape.streams;
    if (algorithm.base == Base::gpu && family_of(device).amd_generation != 0) keep_simds_even(shape);

    // Smaller work-groups make finer steps, so they are used if an even load would leave over an eighth of the room.
    const auto wastes_room = [&] { return shape.even_intensity() < shape.room() - shape.room() / 8; };
    std::uint32_t& worksize = shape.settings.worksize;
    while (may_shrink_groups && worksize > 1 && wastes_room()) worksize = std::bit_floor(worksize - 1);
    if (shape.even_intensity() == 0) return;  // There are fewer hashes than units.

    shape.settings.intensity = shape.even_intensity();
    if (whole_units && first.origin("fill_worksize") != Origin::config) {
        shape.settings.fill_worksize = even_fill_worksize(shape);
    }
    drafts.resize(shape.streams);
    for (Draft& draft : drafts) draft.stream.settings = shape.settings;
}

void spread_fill_groups(const opencl::Description& device, const Profile& profile, std::vector<Draft>& drafts) {
    // Up to this size a hash has eight work-items. A lone stream crowds out no other, so it keeps that many.
    constexpr std::uint32_t most_when_alone = 32;
    const auto divide_up = [](std::uint32_t count, std::uint32_t by) { return (count + by - 1) / by; };
    for (Draft& draft : drafts) {
        if (profile.sharing_units == 0) return;
        Settings& settings = draft.stream.settings;
        const std::uint32_t most = std::min(settings.fill_worksize, drafts.size() == 1 ? most_when_alone : UINT32_MAX);
        const std::uint32_t local_memories = divide_up(single_units(device), profile.sharing_units);
        const std::uint32_t hashes = divide_up(settings.intensity, local_memories);
        if (draft.stream.origin("fill_worksize") == Origin::profile) {
            settings.fill_worksize = divide_up(hashes, divide_up(hashes, most));
        } else if (draft.stream.origin("fill_tables") == Origin::profile && settings.fill_tables == Tables::banked &&
                   settings.fill_worksize < hashes) {
            settings.fill_tables = Tables::four;
        }
    }
}

}  // namespace cnocl
