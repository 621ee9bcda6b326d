#include "backend/reference/keccak.hpp"

#include <bit>

#include "backend/core/words.hpp"

namespace cnocl::reference {

State absorb(ByteView message) {
    constexpr std::size_t rate = 136;
    Bytes padded(message.begin(), message.end());
    padded.resize((message.size() / rate + 1) * rate);
    padded[message.size()] = 0x01;
    padded.back() |= 0x80;

    Lanes h{};
    for (std::size_t piece = 0; piece < padded.size(); piece += rate) {
        for (std::size_t i = 0; i < rate / 8; ++i) h[i] ^= load<std::uint64_t>(&padded[piece + 8 * i]);
        keccak_f(h);
    }
    return std::bit_cast<State>(h);
}

}  // namespace cnocl::reference
