#include "tests/amd/interpreter/launch.hpp"

#include <algorithm>
#include <utility>

#include "backend/core/words.hpp"
#include "tests/amd/interpreter/wave.hpp"

namespace cnocl::test::amd {
namespace {

/// What registers and memory hold before they are written: on a card, anything.
constexpr std::uint8_t junk_byte = 0xCD;
constexpr Word junk = 0xCDCDCDCD;

/// Twice what the longest full-size hash takes.
constexpr std::uint64_t most_instructions = 1'000'000'000;

/// What the driver tells every wave of a launch.
struct Dispatch {
    Wide packet;
    Wide arguments;
    unsigned group_size;
};

/// The layouts are those of HSA's dispatch packet, and of the hidden arguments of code object version 5.
Dispatch make_dispatch(Memory& memory, Buffer arguments, unsigned groups, unsigned group_size) {
    const std::array<std::uint16_t, 3> group_shape{static_cast<std::uint16_t>(group_size), 1, 1};
    Buffer packet(64);
    store(&packet[4], group_shape);
    store(&packet[12], std::array<Word, 3>{groups * group_size, 1, 1});

    const std::size_t hidden = (arguments.size() + 7) / 8 * 8;
    arguments.resize(hidden + 256);
    store(&arguments[hidden], std::array<Word, 3>{groups, 1, 1});
    store(&arguments[hidden + 12], group_shape);
    arguments[hidden + 64] = 1;  // Dimensions.
    return {memory.add(std::move(packet)), memory.add(std::move(arguments)), group_size};
}

/// The scalar registers begin with those of these that the kernel asks for, in this order.
void set_initial_scalars(Wave& wave, const Kernel& kernel, const Dispatch& dispatch, unsigned group) {
    wave.scalars.fill(junk);
    unsigned next = 0;
    const auto offer = [&](std::string_view setting, std::initializer_list<Word> words) {
        if (kernel.setting(setting) == 0) return;
        for (const Word word : words) wave.scalars.at(next++) = word;
    };
    offer("user_sgpr_private_segment_buffer", {0, 0, ~Word{0}, descriptor_per_lane});
    offer("user_sgpr_dispatch_ptr", {low32(dispatch.packet), high32(dispatch.packet)});
    offer("user_sgpr_queue_ptr", {0, 0});
    offer("user_sgpr_kernarg_segment_ptr", {low32(dispatch.arguments), high32(dispatch.arguments)});
    next = kernel.setting("user_sgpr_count");
    if (kernel.generation >= 12) next = sgpr::ttmp0 + 9;
    offer("system_sgpr_workgroup_id_x", {group});
    if (kernel.generation >= 12) next = sgpr::ttmp0 + 7;
    offer("system_sgpr_workgroup_id_y", {0});
    offer("system_sgpr_workgroup_id_z", {0});
    offer("system_sgpr_private_segment_wavefront_offset", {0});
}

Wave make_wave(const Kernel& kernel, const Dispatch& dispatch, unsigned group, unsigned first_item) {
    Wave wave;
    wave.lanes = kernel.wave_lanes();
    wave.flushes_denormals = kernel.setting("float_denorm_mode_32") == 0;
    wave.scratch.assign(std::size_t{wave.lanes} * kernel.resources.scratch_bytes, junk_byte);
    set_initial_scalars(wave, kernel, dispatch, group);
    wave.set_mask(sgpr::exec, ~Wide{0} >> (most_lanes - std::min(wave.lanes, dispatch.group_size - first_item)));

    wave.vectors.resize(std::max(kernel.resources.vgprs, 1U));
    for (Lanes& values : wave.vectors) values.fill(junk);
    for (unsigned lane = 0; lane < wave.lanes; ++lane) wave.vectors[0][lane] = first_item + lane;
    return wave;
}

/// Both halves of a dual-issued pair read their sources before either writes.
void execute_pair(Wave& wave, const Instruction& first, const Instruction& second) {
    Lanes& target = wave.vectors.at(first.operands.at(0).index);
    Lanes other = target;
    first.execute(wave, first);
    std::swap(target, other);
    second.execute(wave, second);
    target = other;
}

/// Runs up to a barrier or the end, and counts how often each instruction is executed.
void run_wave(Wave& wave, const Kernel& kernel, std::vector<std::uint64_t>& executions, std::uint64_t& total) {
    for (wave.status = Wave::Status::running; wave.status == Wave::Status::running;) {
        const Instruction& instruction = kernel.code.at(wave.next);
        ++executions[wave.next++];
        try {
            if (++total > most_instructions) throw Fault{"the kernel does not end"};
            if (instruction.partner.empty()) {
                instruction.execute(wave, instruction);
            } else {
                execute_pair(wave, instruction, instruction.partner.front());
            }
        } catch (const std::exception& error) {
            throw Fault{std::string{error.what()} + ", at " + instruction.text};
        }
    }
}

}  // namespace

Counts launch(const Kernel& kernel, Memory& memory, Buffer arguments, unsigned groups, unsigned group_size) {
    const Dispatch dispatch = make_dispatch(memory, std::move(arguments), groups, group_size);
    Counts counts;
    std::vector<std::uint64_t> executions(kernel.code.size());
    for (unsigned group = 0; group < groups; ++group) {
        Buffer local(kernel.resources.local_bytes, junk_byte);
        std::vector<Wave> waves;
        for (unsigned item = 0; item < group_size; item += kernel.wave_lanes()) {
            Wave& wave = waves.emplace_back(make_wave(kernel, dispatch, group, item));
            wave.global = &memory;
            wave.local = local;
            wave.counts = &counts;
        }

        // Each wave runs as far ahead of the others as barriers let it, so a barrier that is missing shows.
        for (std::uint64_t total = 0; !waves.empty();) {
            for (Wave& wave : waves) run_wave(wave, kernel, executions, total);
            std::erase_if(waves, [](const Wave& wave) { return wave.status == Wave::Status::ended; });
        }
    }
    for (std::size_t i = 0; i < executions.size(); ++i) {
        const Instruction& instruction = kernel.code[i];
        const auto times = static_cast<double>(executions[i]);
        counts.slots += times * issue_slots(instruction, kernel);
        if (instruction.name == "s_barrier" || instruction.name == "s_barrier_wait") counts.barriers += times;
        if (instruction.name == "ds_swizzle_b32" || instruction.name == "ds_bpermute_b32") {
            counts.passes += times * kernel.wave_lanes() / banks;
        }
    }
    return counts;
}

}  // namespace cnocl::test::amd
