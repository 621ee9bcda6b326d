// Loads, stores and atomic addition. A name is put together from a kind of memory, a verb and a format.

#include <cstring>

#include "backend/core/knob_values.hpp"
#include "tests/amd/interpreter/arithmetic.hpp"
#include "tests/amd/interpreter/wave.hpp"

namespace cnocl::test::amd {
namespace {

const std::map<std::string_view, unsigned> format_bytes{
    {"byte", 1},     {"ubyte", 1}, {"b8", 1},       {"u8", 1},      {"short", 2},     {"ushort", 2},   {"b16", 2},
    {"u16", 2},      {"dword", 4}, {"b32", 4},      {"dwordx2", 8}, {"b64", 8},       {"dwordx3", 12}, {"b96", 12},
    {"dwordx4", 16}, {"b128", 16}, {"dwordx8", 32}, {"b256", 32},   {"dwordx16", 64}, {"b512", 64}};

/// Where each lane's bytes are. Null for an inactive lane.
using Places = std::array<std::uint8_t*, most_lanes>;

template <typename Locate>
Places places_of(const Wave& wave, Locate locate) {
    Places places{};
    const Wide active = wave.active();
    for (unsigned lane = 0; lane < wave.lanes; ++lane) {
        if (has_lane(active, lane)) places[lane] = locate(lane);
    }
    return places;
}

/// What a load or store moves for each lane.
struct Transfer {
    bool store;
    unsigned bytes;
    Field field;  ///< Of the register, for a byte or a half. A load fills the rest of the field with zeros.

    void move_words(Lanes& values, const Places& places, unsigned lanes, unsigned offset) const {
        for (unsigned lane = 0; lane < lanes; ++lane) {
            if (places[lane] == nullptr) continue;
            if (store) std::memcpy(places[lane] + offset, &values[lane], 4);
            if (!store) std::memcpy(&values[lane], places[lane] + offset, 4);
        }
    }

    void move_part(Word& value, std::uint8_t* place) const {
        Word part = store ? value >> field.shift : 0;
        if (store) {
            std::memcpy(place, &part, bytes);
            return;
        }
        std::memcpy(&part, place, bytes);
        value = (value & ~(~Word{0} >> (32 - field.bits) << field.shift)) | part << field.shift;
    }

    /// Between memory and the registers from `first` on.
    void run(Wave& wave, const Places& places, unsigned first) const {
        for (unsigned word = 0; word < bytes / 4; ++word) {
            move_words(wave.vectors.at(first + word), places, wave.lanes, 4 * word);
        }
        for (unsigned lane = 0; bytes < 4 && lane < wave.lanes; ++lane) {
            if (places[lane] != nullptr) move_part(wave.vectors.at(first)[lane], places[lane]);
        }
    }
};

/// Before gfx8, a constant offset counts words.
Execute scalar_load(unsigned bytes, unsigned generation) {
    return [=](Wave& wave, const Instruction& instruction) {
        const Operand& offset = instruction.source(1);
        const Wide unit = generation < 8 && offset.kind == Operand::Kind::constant ? 4 : 1;
        const Wide address =
            wave.scalar(instruction.source(0)) + unit * wave.scalar(offset) + static_cast<Wide>(instruction.offset);
        const std::uint8_t* const place = wave.global->at(address, bytes);
        for (unsigned at = 0; at < bytes; at += 4) {
            Word& word = wave.scalars.at(instruction.operands[0].index + at / 4);
            word = 0;
            std::memcpy(&word, place + at, std::min(bytes, 4U));
        }
    };
}

void count_passes(const Wave& wave, const Places& places, unsigned bytes, bool is_look_up) {
    for (unsigned first = 0; first < wave.lanes; first += banks) {
        std::array<Word, banks> addresses{};
        std::size_t active = 0;
        for (const std::uint8_t* const place : std::span{places}.subspan(first, banks)) {
            if (place != nullptr) addresses[active++] = static_cast<Word>(place - wave.local.data());
        }
        const unsigned passes = passes_for({addresses.data(), active}, bytes);
        wave.counts->passes += passes;
        if (!is_look_up || active == 0) continue;
        wave.counts->look_ups += 1;
        wave.counts->look_up_passes += passes;
    }
}

/// A `stride` makes it an access to two addresses, whose offsets count in that unit.
Execute local_access(Transfer transfer, unsigned stride) {
    const bool store = transfer.store;
    const unsigned bytes = transfer.bytes;
    return [=](Wave& wave, const Instruction& instruction) {
        const Lanes addresses = wave.vectors.at(instruction.operands.at(store ? 0 : 1).index);
        const auto access = [&](std::int64_t offset, unsigned first_register) {
            const Places places = places_of(wave, [&](unsigned lane) {
                return within(wave.local, static_cast<Word>(addresses[lane] + offset), bytes);
            });
            transfer.run(wave, places, first_register);
            count_passes(wave, places, bytes, !store && bytes == 4 && stride == 0);
        };
        const unsigned data = instruction.operands.at(store ? 1 : 0).index;
        access(instruction.offset * std::max(stride, 1U), data);
        if (stride == 0) return;
        access(instruction.second_offset * stride, store ? instruction.operands.at(2).index : data + bytes / 4);
    };
}

enum class Space { buffer, global, scratch };

/// The operands are:
///   buffer:          data, address, descriptor, offset
///   all others:      [result,] address, [data,] [base]
struct VectorAccess {
    Space space;
    unsigned bytes;
    std::size_t address;
    std::size_t data;
    std::size_t base;

    [[nodiscard]] Places places(Wave& wave, const Instruction& instruction) const {
        const std::vector<Operand>& operands = instruction.operands;
        Wide start = static_cast<Wide>(instruction.offset);
        bool per_lane = space == Space::scratch;
        if (space == Space::buffer) {
            start += low_bits(wave.scalar(operands.at(base)), 48) + wave.scalar(operands.at(base + 1));
            per_lane = (wave.scalars.at(operands[base].index + 3) & descriptor_per_lane) != 0;
        } else if (base < operands.size()) {
            start += wave.scalar(operands[base]);
        }
        const std::size_t share = wave.scratch.size() / wave.lanes;
        return places_of(wave, [&](unsigned lane) {
            const Wide at = start + wave.lane_value(operands.at(address), lane);
            if (!per_lane) return wave.global->at(at, bytes);
            return within(std::span{wave.scratch}.subspan(lane * share, share), static_cast<Word>(at), bytes);
        });
    }
};

Execute vector_access(Space space, Transfer transfer) {
    const bool address_first = transfer.store && space != Space::buffer;
    const VectorAccess access{space, transfer.bytes, address_first ? 0U : 1U, address_first ? 1U : 0U, 2};
    return [=](Wave& wave, const Instruction& instruction) {
        transfer.run(wave, access.places(wave, instruction), instruction.operands.at(access.data).index);
    };
}

Execute atomic_add(Space space, const Instruction& decoded) {
    const bool returns = contains(decoded.text, "glc") || contains(decoded.text, "TH_ATOMIC_RETURN");
    const std::size_t first = returns ? 1 : 0;
    const VectorAccess access =
        space == Space::buffer ? VectorAccess{space, 4, 1, 0, 2} : VectorAccess{space, 4, first, first + 1, first + 2};
    return [=](Wave& wave, const Instruction& instruction) {
        const Places places = access.places(wave, instruction);
        for (unsigned lane = 0; lane < wave.lanes; ++lane) {
            if (places[lane] == nullptr) continue;
            Word old = 0;
            std::memcpy(&old, places[lane], 4);
            const Word sum = old + wave.vectors.at(instruction.operands.at(access.data).index)[lane];
            std::memcpy(places[lane], &sum, 4);
            if (returns) wave.vectors.at(instruction.operands[0].index)[lane] = old;
        }
    };
}

/// Takes "_d16" or "_d16_hi" out of the name, and returns the half of the register that it stands for.
Field take_half(std::string& name) {
    const std::size_t at = name.find("_d16");
    if (at == std::string::npos) return {};
    const bool high = contains(name, "_d16_hi");
    name.erase(at, high ? 7 : 4);
    return {high ? 16U : 0U, 16};
}

}  // namespace

Execute find_memory_operation(const Instruction& instruction, unsigned generation) {
    static const std::map<std::string_view, Space> spaces{
        {"buffer", Space::buffer}, {"flat", Space::global}, {"global", Space::global}, {"scratch", Space::scratch}};
    std::string name = instruction.name;
    const Field field = take_half(name);
    const std::vector<std::string_view> parts = split_words(name, "_");
    if (parts.size() < 3) return nullptr;
    const auto space = spaces.find(parts.front());
    if (space != spaces.end() && (name.ends_with("_atomic_add") || name.ends_with("_atomic_add_u32"))) {
        return atomic_add(space->second, instruction);
    }

    const auto format = format_bytes.find(parts.back());
    if (format == format_bytes.end()) return nullptr;
    const std::string verb = name.substr(parts.front().size() + 1, name.rfind('_') - parts.front().size() - 1);
    const bool store = verb.starts_with("write") || verb.starts_with("store");
    if (!store && !verb.starts_with("read") && !verb.starts_with("load")) return nullptr;
    const std::string form = verb.substr(store ? 5 : 4);
    const Transfer transfer{store, format->second, field};

    if (parts.front() == "ds") {
        if (form == "2" || form == "_2addr") return local_access(transfer, transfer.bytes);
        if (form == "2st64" || form == "_2addr_stride64") return local_access(transfer, 64 * transfer.bytes);
        return form.empty() ? local_access(transfer, 0) : nullptr;
    }
    if (parts.front() == "s" && verb == "load") return scalar_load(transfer.bytes, generation);
    return space != spaces.end() && form.empty() ? vector_access(space->second, transfer) : nullptr;
}

}  // namespace cnocl::test::amd
