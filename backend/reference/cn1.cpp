#include <bit>
#include <utility>

#include "backend/reference/aes.hpp"
#include "backend/reference/floats.hpp"
#include "backend/reference/gpu.hpp"
#include "backend/reference/hash.hpp"
#include "backend/reference/keccak.hpp"
#include "backend/reference/program.hpp"
#include "backend/reference/steps.hpp"

namespace cnocl::reference {
namespace {

/// The main loop of every algorithm but cn/gpu.
class MainLoop {
public:
    MainLoop(const Job& job, const Lanes& h, Bytes& scratchpad)
        : base_{job.algorithm.base},
          quirks_{job.algorithm.quirks},
          mask_{job.algorithm.mask},
          scratchpad_{scratchpad.data()},
          a_{h[0] ^ h[4], h[1] ^ h[5]},
          b_{h[2] ^ h[6], h[3] ^ h[7]},
          p_{a_.lo & mask_},
          tweak_{base_ == Base::v1 ? h[24] ^ load<std::uint64_t>(&job.blob[35]) : 0},
          e_{h[8] ^ h[10], h[9] ^ h[11]},
          quot_{h[12]},
          root_{low32(h[13])},
          program_{quirks_.program ? generate_program(job.height) : Program{}},
          r_{low32(h[12]), high32(h[12]), low32(h[13]), high32(h[13])} {}

    void iterate() {
        cipher_half();
        multiply_half();
        if (quirks_.heavy) division_step();
        e_ = b_;
        b_ = c_;
    }

private:
    [[nodiscard]] Block read(std::uint64_t at) const { return load<Block>(scratchpad_ + at); }
    void write(std::uint64_t at, Block block) { store(scratchpad_ + at, block); }

    void cipher_half() {
        Block x = read(p_);
        if (quirks_.float_step) x = float_step(x, f_);
        c_ = quirks_.tube ? tube_round(x, a_) : aes_round(x, a_);
        if (base_ == Base::v2) shuffle(p_);
        write(p_, base_ == Base::v1 ? tweak_byte_11(b_ ^ c_) : b_ ^ c_);
    }

    void multiply_half() {
        const bool plain_v2 = base_ == Base::v2 && !quirks_.program;
        const std::uint64_t q = c_.lo & mask_;
        Block d = read(q);
        Block g = a_;
        if (plain_v2) divide_and_root(d);
        if (quirks_.program) program_step(d, g);
        Block m = swapped_product(c_.lo, d.lo);
        if (plain_v2) {
            write(q ^ 16, read(q ^ 16) ^ m);
            m ^= read(q ^ 32);
        }
        if (base_ == Base::v2) shuffle(q);
        g = g + m;
        Block y = g;
        if (base_ == Base::v1) y.hi ^= tweak_;
        if (quirks_.xorlo) y.hi ^= y.lo;
        write(q, y);
        a_ = g ^ d;
        p_ = a_.lo & mask_;
    }

    /// Rewrites the other three blocks of the line that holds `s`.
    void shuffle(std::uint64_t s) {
        Block u1 = read(s ^ 16);
        const Block u2 = read(s ^ 32);
        Block u3 = read(s ^ 48);
        if (quirks_.reverse) std::swap(u1, u3);
        write(s ^ 16, u3 + e_);
        write(s ^ 32, u1 + b_);
        write(s ^ 48, u2 + a_);
        if (quirks_.program) c_ ^= u1 ^ u2 ^ u3;
    }

    void divide_and_root(Block& d) {
        d.lo ^= quot_ ^ join(0, root_);
        quot_ = packed_division(c_.hi, (low32(c_.lo) + 2 * root_) | 0x80000001);
        root_ = sqrt33(c_.lo + quot_);
    }

    void program_step(Block& d, Block& g) {
        d.lo ^= join(r_[0] + r_[1], r_[2] + r_[3]);
        r_ = {r_[0], r_[1], r_[2], r_[3], low32(a_.lo), low32(a_.hi), low32(b_.lo), low32(e_.lo), low32(e_.hi)};
        run_program(program_, r_);
        g ^= block_of({r_[2], r_[3], r_[0], r_[1]});
    }

    void division_step() {
        const Block x = read(p_);
        const std::uint32_t k = low32(x.hi);
        const std::uint64_t z = heavy_division(x.lo, k);
        write(p_, {x.lo ^ z, x.hi});
        p_ = ((quirks_.invert ? ~k : k) ^ z) & mask_;
    }

    Base base_;
    Quirks quirks_;
    std::uint64_t mask_;
    std::uint8_t* scratchpad_;

    Block a_;
    Block b_;
    Block c_{};
    std::uint64_t p_;
    std::uint64_t tweak_;  ///< Base 1.
    Block e_;              ///< Base 2.
    std::uint64_t quot_;   ///< Base 2 with no program.
    std::uint32_t root_;
    Program program_;  ///< cn/r.
    Registers r_;
    Floats f_{};  ///< cn/ccx.
};

}  // namespace

void cn1(const Job& job, PartialHash& partial) {
    const NearestRounding rounding;
    if (job.algorithm.base == Base::gpu) {
        gpu_loop(job.algorithm, partial.state, partial.scratchpad);
        return;
    }
    MainLoop loop{job, std::bit_cast<Lanes>(partial.state), partial.scratchpad};
    for (std::uint32_t i = 0; i < job.algorithm.iterations; ++i) loop.iterate();
}

}  // namespace cnocl::reference
