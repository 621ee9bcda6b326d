#include <bit>

#include "backend/reference/aes.hpp"
#include "backend/reference/dispatch.hpp"
#include "backend/reference/keccak.hpp"
#include "backend/reference/phases.hpp"

namespace cnocl::reference {

void fold(InstructionSet set, const Algorithm& algorithm, State& state, Scratchpad scratchpad) {
    const bool mixes = algorithm.quirks.heavy || algorithm.base == Base::gpu;
    const RoundKeys keys = round_keys(std::span{state}.subspan<32, 32>());
    dispatch<InstructionSet::aes>(set, [&]<typename Cpu>(Cpu) {
        auto text = load<Text>(&state[64]);
        for (int pass = 0; pass < (mixes ? 2 : 1); ++pass) {
            for (std::size_t p = 0; p < scratchpad.size(); p += sizeof text) {
#pragma GCC unroll 8
                for (std::size_t j = 0; j < 8; ++j) text[j] ^= load<Block>(&scratchpad[p + 16 * j]);
                stir<Cpu>(text, keys);
                if (mixes) mix(text);
            }
        }
        for (int i = 0; mixes && i < 16; ++i) {
            stir<Cpu>(text, keys);
            mix(text);
        }
        store(&state[64], text);
    });

    auto lanes = std::bit_cast<Lanes>(state);
    keccak_f(lanes);
    state = std::bit_cast<State>(lanes);
}

}  // namespace cnocl::reference
