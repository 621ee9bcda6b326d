#include <bit>

#include "backend/reference/aes.hpp"
#include "backend/reference/hash.hpp"
#include "backend/reference/keccak.hpp"

namespace cnocl::reference {

void cn2(const Job& job, PartialHash& partial) {
    auto& [state, scratchpad] = partial;
    const bool mixes = job.algorithm.quirks.heavy || job.algorithm.base == Base::gpu;
    const RoundKeys keys = round_keys(std::span{state}.subspan<32, 32>());
    auto text = load<Text>(&state[64]);

    for (int pass = 0; pass < (mixes ? 2 : 1); ++pass) {
        for (std::size_t p = 0; p < scratchpad.size(); p += sizeof text) {
            for (std::size_t j = 0; j < text.size(); ++j) text[j] ^= load<Block>(&scratchpad[p + 16 * j]);
            stir(text, keys);
            if (mixes) mix(text);
        }
    }
    for (int i = 0; mixes && i < 16; ++i) {
        stir(text, keys);
        mix(text);
    }

    store(&state[64], text);
    auto lanes = std::bit_cast<Lanes>(state);
    keccak_f(lanes);
    state = std::bit_cast<State>(lanes);
}

}  // namespace cnocl::reference
