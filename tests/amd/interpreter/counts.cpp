#include "tests/amd/interpreter/counts.hpp"

#include <algorithm>
#include <array>

namespace cnocl::test::amd {

Counts Counts::operator+(const Counts& other) const {
    return {slots + other.slots, barriers + other.barriers, passes + other.passes, look_ups + other.look_ups,
            look_up_passes + other.look_up_passes};
}

Counts Counts::operator*(double factor) const {
    return {slots * factor, barriers * factor, passes * factor, look_ups * factor, look_up_passes * factor};
}

unsigned issue_slots(const Instruction& instruction, const Kernel& kernel) {
    const std::string_view name = instruction.name;
    if (!name.starts_with("v_")) return 0;
    const bool multiplies = name == "v_mul_lo_u32" || name == "v_mul_hi_u32" || name == "v_mul_hi_i32" ||
                            name.ends_with("u64_u32") || name.ends_with("i64_i32");
    const bool estimates = contains(name, "_rcp_") || contains(name, "_rsq_") || contains(name, "_sqrt_");
    const bool slow_fma = contains(name, "_fma") && (kernel.processor == "gfx601" || kernel.processor == "gfx803");
    if (multiplies || slow_fma || (estimates && kernel.generation < 10)) return 4;
    return name.ends_with("64") ? 2 : 1;
}

unsigned passes_for(std::span<const Word> addresses, unsigned bytes) {
    std::array<std::array<Word, banks>, banks> wanted;  // Each bank's words. No lane wants two from one bank.
    std::array<unsigned, banks> sizes{};
    for (const Word address : addresses) {
        for (Word word = address / 4; word <= (address + bytes - 1) / 4; ++word) {
            unsigned& size = sizes[word % banks];
            const Word* const first = wanted[word % banks].data();
            if (std::find(first, first + size, word) == first + size) wanted[word % banks].at(size++) = word;
        }
    }
    return std::ranges::max(sizes);
}

double cycles_of(const Counts& counts, unsigned generation) {
    return std::max(counts.slots * cycles_per_slot(generation), counts.passes * cycles_per_pass);
}

}  // namespace cnocl::test::amd
