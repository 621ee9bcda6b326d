#include "backend/reference/gpu.hpp"

#include <utility>

#include "backend/reference/dispatch.hpp"
#include "backend/reference/gpu_core.hpp"

namespace cnocl::reference {
namespace {

constexpr std::array<unsigned, 16> pick{0x0123, 0x0231, 0x0312, 0x0321, 0x1023, 0x1230, 0x1302, 0x1320,
                                        0x2103, 0x2031, 0x2310, 0x2301, 0x3120, 0x3201, 0x3012, 0x3021};
constexpr std::array<float, 16> seed_128ths{172, 164, 174, 175, 183, 179, 177, 167,
                                            181, 163, 161, 165, 169, 173, 171, 187};

template <typename Half, std::size_t... i>
[[gnu::always_inline]] inline auto concatenate(Half low, Half high, std::index_sequence<i...> /*elements*/) {
    return __builtin_shufflevector(low, high, i...);
}

/// The calls lie in the order of turn, block and word, so that each turn's results have the shape of a line. This makes
/// the vector that starts at call 4 * `place`. `of_entry` gives the four words' values for an entry of the tables.
template <std::size_t bytes, typename OfEntry>
[[gnu::always_inline]] inline Vector<float, bytes> gather(std::size_t place, const OfEntry& of_entry) {
    if constexpr (bytes == sizeof(Floats)) {
        const std::size_t turn = place / 4;
        const std::size_t block = place % 4;
        return of_entry(4 * block + turn);
    } else {
        return concatenate(gather<bytes / 2>(place, of_entry), gather<bytes / 2>(place + bytes / 32, of_entry),
                           std::make_index_sequence<bytes / 4>{});
    }
}

template <typename F, typename OfEntry>
[[gnu::always_inline]] inline PerCall<F> per_call(const OfEntry& of_entry) {
    PerCall<F> values;
#pragma GCC unroll 16
    for (std::size_t x = 0; x < values.size(); ++x) values[x] = gather<sizeof(F)>(x * sizeof(F) / 16, of_entry);
    return values;
}

/// Turns each block of a vector right by up to three bytes, as 128 bits.
template <typename W, std::size_t... w>
[[gnu::always_inline]] inline W ror_blocks(W y, unsigned bytes, std::index_sequence<w...> /*words*/) {
    const W next_words = __builtin_shufflevector(y, y, (w / 4 * 4 + (w + 1) % 4)...);
    return bytes == 0 ? y : y >> 8 * bytes | next_words << (32 - 8 * bytes);
}

template <typename F>
GpuCarry iterate(GpuCore<F>& core, std::uint8_t* line, Floats back) {
    const auto v = [&](std::size_t block) { return load<Words>(line + 16 * block); };
#pragma GCC unroll 4
    for (unsigned i = 0; i < 4; ++i) {
        core.n[i] = per_call<F>([&](std::size_t entry) { return to_floats(v(digit(pick[entry], i))); });
    }
    const auto seed = per_call<F>([](std::size_t entry) { return Floats{} + seed_128ths[entry] / 128; });
    const PerCall<F> z = core.run(seed, gather<sizeof(F)>(0, [&](std::size_t /*entry*/) { return back; }));

    // O and s, for as many blocks at once as a vector holds.
    using W = WordsFor<F>;
    constexpr std::size_t parts = 64 / sizeof(F);
    std::array<W, parts> outputs{};
    std::array<F, parts> sums;
#pragma GCC unroll 4
    for (std::size_t part = 0; part < parts; ++part) {
#pragma GCC unroll 4
        for (unsigned turn = 0; turn < 4; ++turn) {
            const W y = to_words(z[turn * parts + part] * big);
            outputs[part] ^= ror_blocks(y, turn, std::make_index_sequence<sizeof(W) / 4>{});
        }
        sums[part] = (z[part] + z[parts + part]) + (z[2 * parts + part] + z[3 * parts + part]);
    }

    const auto o = as<std::array<Words, 4>>(outputs);
    const auto s = as<std::array<Floats, 4>>(sums);
#pragma GCC unroll 4
    for (std::size_t block = 0; block < 4; ++block) store(line + 16 * block, v(block) ^ o[block]);
    const Floats total = bits(0x7FFFFFFF, 0, (s[0] + s[1]) + (s[2] + s[3]));
    const Words next = to_words(total * 16777216.0F) ^ (o[0] ^ o[1] ^ o[2] ^ o[3]);
    return {next[0] ^ next[1] ^ next[2] ^ next[3], total * 0.015625F};
}

}  // namespace

GpuCarry gpu_iterations(InstructionSet set, const Algorithm& algorithm, GpuCarry carry, Scratchpad scratchpad) {
    dispatch(set, [&]<typename Cpu>(Cpu) {
        GpuCore<Vector<float, Cpu::vector_bytes>> core;
        const std::uint32_t mask = algorithm.mask;
        std::uint8_t* const lines = scratchpad.data();
        GpuCarry last = carry;  // Copies of the arguments stay in registers.
        for (std::uint32_t left = algorithm.iterations; left > 0; --left) {
            last = iterate(core, lines + (last.address & mask), last.back);
        }
        carry = last;
    });
    return carry;
}

void gpu_loop(InstructionSet set, const Algorithm& algorithm, const State& state, Scratchpad scratchpad) {
    gpu_iterations(set, algorithm, {load<std::uint32_t>(state.data()) >> 8}, scratchpad);
}

}  // namespace cnocl::reference
