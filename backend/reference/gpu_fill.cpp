#include <algorithm>
#include <bit>

#include "backend/core/words.hpp"
#include "backend/reference/dispatch.hpp"
#include "backend/reference/keccak.hpp"
#include "backend/reference/phases.hpp"
#include "backend/reference/vector.hpp"

namespace cnocl::reference {
namespace {

constexpr std::size_t piece_bytes = 512;

/// Fills up to one piece for each element of a vector, from piece `first` on.
template <typename Lane>
void fill_pieces(const Lanes& h, std::size_t first, std::size_t count, Scratchpad scratchpad) {
    std::array<Lane, 25> copies{};
    for (std::size_t i = 0; i < h.size(); ++i) copies[i] ^= h[i];
    for (std::size_t k = 0; k < count; ++k) copies[0][k] ^= first + k;
    std::size_t p = first * piece_bytes;
    for (const std::size_t bytes : {160U, 176U, 176U}) {
        keccak_f(copies);
        for (std::size_t i = 0; i < bytes / 8; ++i, p += 8) {
#pragma GCC unroll 8
            for (std::size_t k = 0; k < count; ++k) {
                store<std::uint64_t>(&scratchpad[p + k * piece_bytes], copies[i][k]);
            }
        }
    }
}

}  // namespace

void gpu_fill(InstructionSet set, const State& state, Scratchpad scratchpad) {
    const auto h = std::bit_cast<Lanes>(state);
    const std::size_t pieces = scratchpad.size() / piece_bytes;
    dispatch(set, [&]<typename Cpu>(Cpu) {
        using Lane = Vector<std::uint64_t, Cpu::vector_bytes>;
        constexpr std::size_t at_once = sizeof(Lane) / 8;
        for (std::size_t first = 0; first < pieces; first += at_once) {
            fill_pieces<Lane>(h, first, std::min(at_once, pieces - first), scratchpad);
        }
    });
}

}  // namespace cnocl::reference
