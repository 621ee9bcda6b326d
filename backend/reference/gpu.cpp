#include "backend/reference/gpu.hpp"

#include <bit>
#include <cstring>

#include "backend/reference/dispatch.hpp"
#include "backend/reference/keccak.hpp"
#include "backend/reference/phases.hpp"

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

template <typename F>
[[gnu::always_inline]] inline F pin(F x) {
    return bits(0xFEFFFFFF, 0x00800000, x);
}

template <typename F>
using PerCall = std::array<F, 256 / sizeof(F)>;

template <typename F>
[[gnu::always_inline]] inline PerCall<F> core(const std::array<PerCall<F>, 4>& n, PerCall<F> c, F back) {
    constexpr std::size_t vectors = c.size();
    PerCall<F> r{};
    for (int pass = 0; pass < 4; ++pass) {
        PerCall<F> num{};
        PerCall<F> den{};
        for (const unsigned group : order) {
#pragma GCC unroll 16
            for (std::size_t x = 0; x < vectors; ++x) {
                const F s = n[digit(group, 0)][x] * c[x];
                const F u = pin((n[digit(group, 1)][x] + c[x]) * (s * s));
                const F t = n[digit(group, 2)][x] * c[x];
                const F v = pin((n[digit(group, 3)][x] - c[x]) * (t * t));
                num[x] += u;
                den[x] += v;
                c[x] = ((c[x] + back) + 0.734375F) + wrap(u + v);
            }
        }
#pragma GCC unroll 16
        for (std::size_t x = 0; x < vectors; ++x) r[x] += num[x] / bits(0xFF7FFFFF, 0x40000000, den[x]);
    }
#pragma GCC unroll 16
    for (F& x : r) x = wrap(x);
    return r;
}

template <typename F>
[[gnu::always_inline]] inline F joined(const Floats* parts) {
    if constexpr (sizeof(F) == 16) {
        return parts[0];
    } else if constexpr (sizeof(F) == 32) {
        return __builtin_shufflevector(parts[0], parts[1], 0, 1, 2, 3, 4, 5, 6, 7);
    } else {
        using H = Vector<float, 32>;
        return __builtin_shufflevector(joined<H>(parts), joined<H>(parts + 2), 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12,
                                       13, 14, 15);
    }
}

template <typename F, typename Entry>
[[gnu::always_inline]] inline PerCall<F> per_call(const Entry& of_entry) {
    std::array<Floats, 16> entries;
#pragma GCC unroll 16
    for (std::size_t entry = 0; entry < 16; ++entry) entries[entry] = of_entry(entry);
    PerCall<F> result;
#pragma GCC unroll 16
    for (std::size_t x = 0; x < result.size(); ++x) result[x] = joined<F>(&entries[x * sizeof(F) / 16]);
    return result;
}

Words ror_bytes(Words y, unsigned bytes) {
    return bytes == 0 ? y : y >> 8 * bytes | Words{y[1], y[2], y[3], y[0]} << (32 - 8 * bytes);
}

template <typename Cpu>
std::uint32_t iterate(Line& line, Floats& back) {
    using F = Vector<float, Cpu::vector_bytes>;
    std::array<PerCall<F>, 4> n;
#pragma GCC unroll 4
    for (unsigned i = 0; i < 4; ++i)
        n[i] = per_call<F>([&](std::size_t entry) { return to_floats(line[digit(pick[entry], i)]); });
    const auto seed = per_call<F>([](std::size_t entry) { return Floats{} + seed_128ths[entry] / 128; });
    const auto z =
        as<std::array<std::array<Floats, 4>, 4>>(core<F>(n, seed, per_call<F>([&](std::size_t) { return back; })[0]));

    Words next{};
    std::array<Floats, 4> s{};
#pragma GCC unroll 4
    for (std::size_t block = 0; block < 4; ++block) {
        Words out{};
#pragma GCC unroll 4
        for (unsigned turn = 0; turn < 4; ++turn) out ^= ror_bytes(to_words(z[block][turn] * big), turn);
        line[block] ^= out;
        next ^= out;
        s[block] = (z[block][0] + z[block][1]) + (z[block][2] + z[block][3]);
    }
    const Floats total = bits(0x7FFFFFFF, 0, (s[0] + s[1]) + (s[2] + s[3]));
    next ^= to_words(total * 16777216.0F);
    back = total * 0.015625F;
    return next[0] ^ next[1] ^ next[2] ^ next[3];
}

}  // namespace

std::uint32_t gpu_iteration(InstructionSet set, Line& line, Floats& back) {
    std::uint32_t next = 0;
    dispatch(set, [&]<typename Cpu>(Cpu) { next = iterate<Cpu>(line, back); });
    return next;
}

void gpu_fill(InstructionSet set, const State& state, Scratchpad scratchpad) {
    const auto h = std::bit_cast<Lanes>(state);
    dispatch(set, [&]<typename Cpu>(Cpu) {
        using Lane = Vector<std::uint64_t, Cpu::vector_bytes>;
        constexpr std::size_t at_once = Cpu::vector_bytes / 8;
        const std::size_t pieces = scratchpad.size() / 512;
        for (std::size_t first = 0; first < pieces; first += at_once) {
            std::array<Lane, 25> copies{};
            for (std::size_t i = 0; i < h.size(); ++i) copies[i] ^= h[i];
            for (std::size_t k = 0; k < at_once; ++k) copies[0][k] ^= first + k;
            std::size_t done = 0;
            for (const std::size_t bytes : {160U, 176U, 176U}) {
                keccak_f(copies);
                for (std::size_t k = 0; k < at_once && first + k < pieces; ++k) {
                    for (std::size_t i = 0; i < bytes / 8; ++i)
                        store<std::uint64_t>(&scratchpad[512 * (first + k) + done + 8 * i], copies[i][k]);
                }
                done += bytes;
            }
        }
    });
}

void gpu_loop(InstructionSet set, const Algorithm& algorithm, const State& state, Scratchpad scratchpad) {
    std::uint32_t p = (load<std::uint32_t>(state.data()) >> 8) & algorithm.mask;
    Floats back{};
    for (std::uint32_t i = 0; i < algorithm.iterations; ++i) {
        auto line = load<Line>(&scratchpad[p]);
        const std::uint32_t next = gpu_iteration(set, line, back);
        store(&scratchpad[p], line);
        p = next & algorithm.mask;
    }
}

}  // namespace cnocl::reference
