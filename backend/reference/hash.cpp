#include "backend/reference/hash.hpp"

#include "backend/core/words.hpp"
#include "backend/reference/final_hashes.hpp"

namespace cnocl::reference {

Hash hash(const Job& job) {
    PartialHash partial = cn0(job);
    cn1(job, partial);
    cn2(job, partial);
    return finalize(job.algorithm, partial.state);
}

Hash finalize(const Algorithm& algorithm, const State& state) {
    if (algorithm.base == Base::gpu) return load<Hash>(state.data());
    constexpr std::array functions{blake256, groestl256, jh256, skein512_256};
    return functions[state[0] % 4](state);
}

}  // namespace cnocl::reference
