#pragma once

#include <algorithm>
#include <array>
#include <cstddef>

#include "backend/reference/floats.hpp"

namespace cnocl::reference {

/// The tables of cn/gpu have one hex digit per index, the first leftmost.
[[nodiscard]] constexpr unsigned digit(unsigned group, unsigned i) {
    return group >> (12 - 4 * i) & 15;
}

/// A value for each of an iteration's 64 calls of the core, in vectors of floats of the type `F`.
template <typename F>
using PerCall = std::array<F, 64 * sizeof(float) / sizeof(F)>;

/// The core function of cn/gpu, for all calls of an iteration side by side.
template <typename F>
class GpuCore {
public:
    GpuCore() {
        for (std::size_t g = 0; g < groups_.size(); ++g) {
            const auto input = [&](unsigned i) { return n[digit(order[g % order.size()], i)].data(); };
            groups_[g] = {input(0), input(1), input(2), input(3)};
        }
    }
    GpuCore(const GpuCore&) = delete;
    GpuCore& operator=(const GpuCore&) = delete;

    /// A vector's products are started a few vectors before they are summed, and each group is fetched early.
    /// Otherwise instructions that wait for their operands fill the processor's queue, and leave its units idle.
    [[nodiscard, gnu::always_inline]] PerCall<F> run(const PerCall<F>& seed, F back) const {
        constexpr std::size_t ahead = std::min<std::size_t>(3, vectors / 2);
        PerCall<F> c = seed;
        PerCall<F> r{};
        std::array<Products, vectors> products;
        Group group = groups_[0];
#pragma GCC unroll 16
        for (std::size_t x = 0; x < ahead; ++x) products[x] = multiply(group, x, c[x]);

        for (int pass = 0; pass < 4; ++pass) {
            PerCall<F> num{};
            PerCall<F> den{};
            for (std::size_t g = 0; g < order.size(); ++g) {
                const Group next_group = groups_[g + 1];
#pragma GCC unroll 16
                for (std::size_t x = 0; x < vectors; ++x) {
                    const auto [u, v] = products[x];
                    num[x] += u;
                    den[x] += v;
                    c[x] = ((c[x] + back) + 0.734375F) + wrap(u + v);

                    const std::size_t later = (x + ahead) % vectors;
                    products[later] = multiply(later > x ? group : next_group, later, c[later]);
                }
                group = next_group;
            }
#pragma GCC unroll 16
            for (std::size_t x = 0; x < vectors; ++x) r[x] += num[x] / bits(0xFF7FFFFF, 0x40000000, den[x]);
        }
#pragma GCC unroll 16
        for (F& z : r) z = wrap(z);
        return r;
    }

    /// The inputs, which the caller sets before each run.
    std::array<PerCall<F>, 4> n{};

private:
    static constexpr std::array<unsigned, 8> order{0x0123, 0x1230, 0x2301, 0x3012, 0x3210, 0x2103, 0x1032, 0x0321};
    static constexpr std::size_t vectors = std::tuple_size_v<PerCall<F>>;

    /// n[i], n[j], n[k] and n[l] for one group of ORDER.
    struct Group {
        const F *i, *j, *k, *l;
    };

    struct Products {
        F u, v;
    };

    [[nodiscard, gnu::always_inline]] static F pin(F x) {
        return bits(0xFEFFFFFF, 0x00800000, x);
    }

    [[nodiscard, gnu::always_inline]] static Products multiply(const Group& group, std::size_t x, F c) {
        const F s = group.i[x] * c;
        const F t = group.k[x] * c;
        return {pin((group.j[x] + c) * (s * s)), pin((group.l[x] - c) * (t * t))};
    }

    std::array<Group, order.size() + 1> groups_{};  ///< The first comes again at the end.
};

}  // namespace cnocl::reference
