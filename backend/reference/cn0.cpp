#include "backend/reference/aes.hpp"
#include "backend/reference/gpu.hpp"
#include "backend/reference/hash.hpp"
#include "backend/reference/keccak.hpp"

namespace cnocl::reference {
namespace {

void fill(const Algorithm& algorithm, const State& state, Bytes& scratchpad) {
    const RoundKeys keys = round_keys(std::span{state}.first<32>());
    auto text = load<Text>(&state[64]);
    for (int i = 0; algorithm.quirks.heavy && i < 16; ++i) {
        stir(text, keys);
        mix(text);
    }
    for (std::size_t p = 0; p < scratchpad.size(); p += sizeof text) {
        stir(text, keys);
        store(&scratchpad[p], text);
    }
}

}  // namespace

PartialHash cn0(const Job& job) {
    check_hashable(job);
    PartialHash partial{absorb(job.blob), Bytes(job.algorithm.scratchpad_bytes)};
    if (job.algorithm.base == Base::gpu) {
        gpu_fill(partial.state, partial.scratchpad);
    } else {
        fill(job.algorithm, partial.state, partial.scratchpad);
    }
    return partial;
}

}  // namespace cnocl::reference
