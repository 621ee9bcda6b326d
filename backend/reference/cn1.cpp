#include <bit>
#include <stdexcept>
#include <string>
#include <utility>

#include "backend/reference/aes.hpp"
#include "backend/reference/dispatch.hpp"
#include "backend/reference/interpreter.hpp"
#include "backend/reference/keccak.hpp"
#include "backend/reference/phases.hpp"
#include "backend/reference/steps.hpp"

namespace cnocl::reference {
namespace {

/// The main loop of every algorithm but cn/gpu. It is one long chain of dependent steps, so a block is kept as Halves
/// if it leads to the next address, and as a Block if it does not.
template <typename Cpu, Base base, Quirks quirks>
class MainLoop {
public:
    MainLoop(const Job& job, const Lanes& h, Scratchpad scratchpad, const Interpreter& interpreter)
        : mask_{job.algorithm.mask},
          scratchpad_{scratchpad.data()},
          a_{h[0] ^ h[4], h[1] ^ h[5]},
          b_{h[2] ^ h[6], h[3] ^ h[7]},
          p_{a_.lo & mask_},
          tweak_{base == Base::v1 ? h[24] ^ load<std::uint64_t>(&job.blob[35]) : 0},
          e_{h[8] ^ h[10], h[9] ^ h[11]},
          quot_and_root_{h[12] ^ h[13] << 32},
          root_{low32(h[13])},
          interpreter_{interpreter},
          r_{h[12], h[13]} {}

    void iterate() {
        cipher_half();
        multiply_half();
        if (quirks.heavy) division_step();
        e_ = b_;
        b_ = c_;
    }

private:
    [[nodiscard]] Block read(std::uint64_t at) const { return load<Block>(scratchpad_ + at); }
    [[nodiscard]] Halves read_halves(std::uint64_t at) const { return load<Halves>(scratchpad_ + at); }
    void write(std::uint64_t at, Block block) { store(scratchpad_ + at, block); }
    void write(std::uint64_t at, Halves block) {
        store(scratchpad_ + at, block.lo);
        store(scratchpad_ + at + 8, block.hi);
    }

    void cipher_half() {
        Block x = read(p_);
        if (quirks.float_step) x = float_step(x, f_);
        c_ = quirks.tube ? tube_round<Cpu>(x, block_of(a_)) : aes_round<Cpu>(x, block_of(a_));
        if (base == Base::v2) shuffle(p_);
        if (base == Base::v1) {
            write(p_, tweak_byte_11(halves_of(b_ ^ c_)));
        } else {
            write(p_, b_ ^ c_);
        }
    }

    void multiply_half() {
        constexpr bool plain_v2 = base == Base::v2 && !quirks.program;
        const Halves c = halves_of(c_);
        const std::uint64_t q = c.lo & mask_;
        Halves d = read_halves(q);
        Halves g = a_;
        if (plain_v2) divide_and_root(c, d);
        if (quirks.program) program_step(d, g);
        Halves m = swapped_product(c.lo, d.lo);
        if (plain_v2) {
            // Read first, or the compiler would take it out of the shuffle's vector, which comes later.
            const Halves neighbour = read_halves(q ^ 32);
            write(q ^ 16, read(q ^ 16) ^ block_of(m));
            m = m ^ neighbour;
        }
        if (base == Base::v2) shuffle(q);
        g = g + m;
        Halves y = g;
        if (base == Base::v1) y.hi ^= tweak_;
        if (quirks.xorlo) y.hi ^= y.lo;
        write(q, y);
        a_ = g ^ d;
        p_ = a_.lo & mask_;
    }

    /// Rewrites the other three blocks of the line that holds `s`.
    void shuffle(std::uint64_t s) {
        Block u1 = read(s ^ 16);
        const Block u2 = read(s ^ 32);
        Block u3 = read(s ^ 48);
        if (quirks.reverse) std::swap(u1, u3);
        write(s ^ 16, u3 + e_);
        write(s ^ 32, u1 + b_);
        write(s ^ 48, u2 + block_of(a_));
        if (quirks.program) c_ ^= u1 ^ u2 ^ u3;
    }

    void divide_and_root(Halves c, Halves& d) {
        d.lo ^= quot_and_root_;
        const std::uint64_t quot = packed_division(c.hi, (low32(c.lo) + 2 * root_) | 0x80000001);
        root_ = sqrt33(c.lo + quot);
        quot_and_root_ = quot ^ join(0, root_);
    }

    void program_step(Halves& d, Halves& g) {
        d.lo ^= join(low32(r_.lo) + high32(r_.lo), low32(r_.hi) + high32(r_.hi));
        r_ = interpreter_.run(r_, {low32(a_.lo), low32(a_.hi), low32(b_[0]), low32(e_[0]), low32(e_[1])});
        g = {g.lo ^ r_.hi, g.hi ^ r_.lo};
    }

    void division_step() {
        const Halves x = read_halves(p_);
        const std::uint32_t k = low32(x.hi);
        const std::uint64_t z = heavy_division(x.lo, k);
        store(scratchpad_ + p_, x.lo ^ z);
        p_ = ((quirks.invert ? ~k : k) ^ z) & mask_;
    }

    std::uint64_t mask_;
    std::uint8_t* scratchpad_;

    Halves a_;
    Block b_;
    Block c_{};
    std::uint64_t p_;
    std::uint64_t tweak_;          ///< Base 1.
    Block e_;                      ///< Base 2.
    std::uint64_t quot_and_root_;  ///< Base 2 with no program: what the next iteration XORs into d.
    std::uint32_t root_;
    const Interpreter& interpreter_;  ///< cn/r.
    Halves r_;                        ///< R0 to R3.
    Floats f_{};                      ///< cn/ccx.
};

/// Runs the loop if the algorithm has just this base and these quirks.
template <Base base, Quirks quirks = Quirks{}>
bool run_as(InstructionSet set, const Job& job, const State& state, Scratchpad scratchpad) {
    if (job.algorithm.base != base || job.algorithm.quirks != quirks) return false;
    const Interpreter interpreter{quirks.program ? generate_program(job.height) : Program{}};
    dispatch<InstructionSet::avx2>(set, [&]<typename Cpu>(Cpu) {
        MainLoop<Cpu, base, quirks> loop{job, std::bit_cast<Lanes>(state), scratchpad, interpreter};
        for (std::uint32_t left = job.algorithm.iterations; left > 0; --left) loop.iterate();
    });
    return true;
}

}  // namespace

void main_loop(InstructionSet set, const Job& job, const State& state, Scratchpad scratchpad) {
    constexpr std::array variants{
        run_as<Base::v0>,
        run_as<Base::v0, Quirks{.float_step = true}>,
        run_as<Base::v0, Quirks{.heavy = true}>,
        run_as<Base::v0, Quirks{.heavy = true, .invert = true}>,
        run_as<Base::v1>,
        run_as<Base::v1, Quirks{.xorlo = true}>,
        run_as<Base::v1, Quirks{.xorlo = true, .heavy = true, .tube = true}>,
        run_as<Base::v2>,
        run_as<Base::v2, Quirks{.reverse = true}>,
        run_as<Base::v2, Quirks{.program = true}>,
    };
    for (const auto variant : variants) {
        if (variant(set, job, state, scratchpad)) return;
    }
    throw std::logic_error{"the CPU's main loop is not compiled for the quirks of " + std::string{job.algorithm.name}};
}

}  // namespace cnocl::reference
