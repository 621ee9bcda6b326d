#include "backend/reference/hash.hpp"

#include "backend/core/words.hpp"
#include "backend/reference/final_hashes.hpp"
#include "backend/reference/keccak.hpp"
#include "backend/reference/phases.hpp"
#include "backend/reference/rounding.hpp"
#include "backend/reference/scratchpad_lease.hpp"

namespace cnocl::reference {
namespace {

State absorb_and_fill(InstructionSet set, const Job& job, Scratchpad scratchpad) {
    check_hashable(job);
    const State state = absorb(job.blob);
    if (job.algorithm.base == Base::gpu) {
        gpu_fill(set, state, scratchpad);
    } else {
        fill(set, job.algorithm, state, scratchpad);
    }
    return state;
}

void iterate(InstructionSet set, const Job& job, const State& state, Scratchpad scratchpad) {
    const NearestRounding rounding;
    if (job.algorithm.base == Base::gpu) {
        gpu_loop(set, job.algorithm, state, scratchpad);
    } else {
        main_loop(set, job, state, scratchpad);
    }
}

}  // namespace

Hash hash(const Job& job) {
    return hash_with(best_instruction_set(), job);
}

Hash hash_with(InstructionSet set, const Job& job) {
    const ScratchpadLease lease;
    const Scratchpad scratchpad = lease.first(job.algorithm.scratchpad_bytes);
    State state = absorb_and_fill(set, job, scratchpad);
    iterate(set, job, state, scratchpad);
    fold(set, job.algorithm, state, scratchpad);
    return finalize(job.algorithm, state);
}

PartialHash cn0(const Job& job) {
    PartialHash partial{{}, Bytes(job.algorithm.scratchpad_bytes)};
    partial.state = absorb_and_fill(best_instruction_set(), job, partial.scratchpad);
    return partial;
}

void cn1(const Job& job, PartialHash& partial) {
    iterate(best_instruction_set(), job, partial.state, partial.scratchpad);
}

void cn2(const Job& job, PartialHash& partial) {
    fold(best_instruction_set(), job.algorithm, partial.state, partial.scratchpad);
}

Hash finalize(const Algorithm& algorithm, const State& state) {
    if (algorithm.base == Base::gpu) return load<Hash>(state.data());
    constexpr std::array functions{blake256, groestl256, jh256, skein512_256};
    return functions[state[0] % 4](state);
}

}  // namespace cnocl::reference
