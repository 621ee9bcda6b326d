#include "backend/reference/aes.hpp"
#include "backend/reference/dispatch.hpp"
#include "backend/reference/phases.hpp"

namespace cnocl::reference {

void fill(InstructionSet set, const Algorithm& algorithm, const State& state, Scratchpad scratchpad) {
    const RoundKeys keys = round_keys(std::span{state}.first<32>());
    dispatch<InstructionSet::aes>(set, [&]<typename Cpu>(Cpu) {
        auto text = load<Text>(&state[64]);
        for (int i = 0; algorithm.quirks.heavy && i < 16; ++i) {
            stir<Cpu>(text, keys);
            mix(text);
        }
        for (std::size_t p = 0; p < scratchpad.size(); p += sizeof text) {
            stir<Cpu>(text, keys);
#pragma GCC unroll 8
            for (std::size_t j = 0; j < 8; ++j) store(&scratchpad[p + 16 * j], text[j]);
        }
    });
}

}  // namespace cnocl::reference
