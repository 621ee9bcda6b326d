#include "backend/reference/gpu.hpp"

#include <bit>
#include <cmath>
#include <cstring>

#include "backend/reference/floats.hpp"
#include "backend/reference/keccak.hpp"

namespace cnocl::reference {
namespace {

// One hex digit per index, the first leftmost.
constexpr std::array<unsigned, 8> order{0x0123, 0x1230, 0x2301, 0x3012, 0x3210, 0x2103, 0x1032, 0x0321};
constexpr std::array<unsigned, 16> pick{0x0123, 0x0231, 0x0312, 0x0321, 0x1023, 0x1230, 0x1302, 0x1320,
                                        0x2103, 0x2031, 0x2310, 0x2301, 0x3120, 0x3201, 0x3012, 0x3021};
constexpr std::array<float, 16> seed_128ths{172, 164, 174, 175, 183, 179, 177, 167,
                                            181, 163, 161, 165, 169, 173, 171, 187};

constexpr unsigned digit(unsigned group, unsigned i) {
    return group >> (12 - 4 * i) & 15;
}

/// One value for each of an iteration's 64 independent calls of the core. Running them side by side, in the innermost
/// loop, lets the compiler use vector instructions.
constexpr std::size_t calls = 64;
using PerCall = std::array<float, calls>;

constexpr std::size_t call_of(std::size_t block, std::size_t turn, std::size_t word) {
    return 16 * block + 4 * turn + word;
}

struct CoreInputs {
    std::array<PerCall, 4> n;
    PerCall seed;
    PerCall back;
};

float pin(float x) {
    return bits(0xFEFFFFFF, 0x00800000, x);
}

PerCall core(const CoreInputs& in) {
    PerCall c = in.seed;
    PerCall r{};
    for (int pass = 0; pass < 4; ++pass) {
        PerCall num{};
        PerCall den{};
        for (const unsigned group : order) {
            const PerCall& ni = in.n[digit(group, 0)];
            const PerCall& nj = in.n[digit(group, 1)];
            const PerCall& nk = in.n[digit(group, 2)];
            const PerCall& nl = in.n[digit(group, 3)];
            for (std::size_t x = 0; x < calls; ++x) {
                const float s = ni[x] * c[x];
                const float u = pin((nj[x] + c[x]) * (s * s));
                const float t = nk[x] * c[x];
                const float v = pin((nl[x] - c[x]) * (t * t));
                num[x] += u;
                den[x] += v;
                c[x] = ((c[x] + in.back[x]) + 0.734375F) + wrap(u + v);
            }
        }
        for (std::size_t x = 0; x < calls; ++x) r[x] += num[x] / bits(0xFF7FFFFF, 0x40000000, den[x]);
    }
    PerCall z{};
    for (std::size_t x = 0; x < calls; ++x) z[x] = wrap(r[x]);
    return z;
}

CoreInputs core_inputs(const Line& line, const Floats& back) {
    CoreInputs in{};
    for (std::size_t entry = 0; entry < pick.size(); ++entry) {
        for (unsigned i = 0; i < 4; ++i) {
            const Words v = line[digit(pick[entry], i)];
            for (std::size_t w = 0; w < 4; ++w) in.n[i][4 * entry + w] = to_float(v[w]);
        }
        for (std::size_t w = 0; w < 4; ++w) {
            in.seed[4 * entry + w] = seed_128ths[entry] / 128;
            in.back[4 * entry + w] = back[w];
        }
    }
    return in;
}

/// What is XORed into one block: its four turns' results, each turned right by a byte more, as 128 bits.
Words block_output(const PerCall& z, std::size_t block) {
    Words out{};
    for (std::size_t turn = 0; turn < 4; ++turn) {
        Words y{};
        for (std::size_t w = 0; w < 4; ++w) y[w] = to_word(z[call_of(block, turn, w)] * big);
        for (std::size_t w = 0; w < 4; ++w) out[w] ^= low32(join(y[w], y[(w + 1) % 4]) >> (8 * turn));
    }
    return out;
}

}  // namespace

std::uint32_t gpu_iteration(Line& line, Floats& back) {
    const PerCall z = core(core_inputs(line, back));
    std::uint32_t next = 0;
    for (std::size_t block = 0; block < 4; ++block) {
        const Words out = block_output(z, block);
        for (std::size_t w = 0; w < 4; ++w) {
            line[block][w] ^= out[w];
            next ^= out[w];
        }
    }
    for (std::size_t w = 0; w < 4; ++w) {
        const auto s = [&](std::size_t block) {
            return (z[call_of(block, 0, w)] + z[call_of(block, 1, w)]) +
                   (z[call_of(block, 2, w)] + z[call_of(block, 3, w)]);
        };
        const float total = std::fabs((s(0) + s(1)) + (s(2) + s(3)));
        next ^= to_word(total * 16777216.0F);
        back[w] = total * 0.015625F;
    }
    return next;
}

void gpu_fill(const State& state, Bytes& scratchpad) {
    std::size_t p = 0;
    for (std::uint64_t piece = 0; p < scratchpad.size(); ++piece) {
        auto copy = std::bit_cast<Lanes>(state);
        copy[0] ^= piece;
        for (const std::size_t bytes : {160U, 176U, 176U}) {
            keccak_f(copy);
            std::memcpy(&scratchpad[p], copy.data(), bytes);
            p += bytes;
        }
    }
}

void gpu_loop(const Algorithm& algorithm, const State& state, Bytes& scratchpad) {
    std::uint32_t p = (load<std::uint32_t>(state.data()) >> 8) & algorithm.mask;
    Floats back{};
    for (std::uint32_t i = 0; i < algorithm.iterations; ++i) {
        auto line = load<Line>(&scratchpad[p]);
        const std::uint32_t next = gpu_iteration(line, back);
        store(&scratchpad[p], line);
        p = next & algorithm.mask;
    }
}

}  // namespace cnocl::reference
