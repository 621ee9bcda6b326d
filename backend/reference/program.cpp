#include "backend/reference/program.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "backend/core/words.hpp"
#include "backend/reference/final_hashes.hpp"

namespace cnocl::reference {
namespace {

constexpr std::size_t shortest_program = 60;
constexpr unsigned slots = 45;
constexpr std::uint8_t last_register = 8;

constexpr bool is_rotation(Op op) {
    return op == Op::ror || op == Op::rol;
}

constexpr unsigned delay(Op op) {
    if (op == Op::mul) return 3;
    return op == Op::add || is_rotation(op) ? 2 : 1;
}

constexpr unsigned depth(Op op) {
    return op == Op::mul ? 3 : 1;
}

class RandomBytes {
public:
    explicit RandomBytes(std::uint64_t height) {
        store(buffer_.data(), height);
        buffer_[20] = 0xDA;
    }

    template <typename T>
    T take() {
        if (used_ + sizeof(T) > buffer_.size()) {
            buffer_ = blake256(buffer_);
            used_ = 0;
        }
        return load<T>(&buffer_[std::exchange(used_, used_ + sizeof(T))]);
    }

private:
    Hash buffer_{};
    std::size_t used_ = sizeof(Hash);
};

/// An instruction but for its constant.
Instruction draw(RandomBytes& random) {
    constexpr std::array ops{Op::mul, Op::mul, Op::mul, Op::add, Op::sub, Op::ror, Op::exclusive_or, Op::exclusive_or};
    const auto v = random.take<std::uint8_t>();
    Instruction drawn{ops[v % 8], static_cast<std::uint8_t>(v / 8 % 4), static_cast<std::uint8_t>(v / 32)};
    if (drawn.op == Op::ror && random.take<std::uint8_t>() >= 128) drawn.op = Op::rol;
    if (drawn.op != Op::mul && !is_rotation(drawn.op) && drawn.src == drawn.dst) drawn.src = last_register;
    return drawn;
}

/// One try at a program, scheduled on an imagined processor with three units.
class Attempt {
public:
    Program run(RandomBytes& random) {
        for (int draws = 0; draws < 256 && !full(); ++draws) consider(draw(random), random);
        lengthen_chains();
        return program_;
    }

private:
    struct Place {
        unsigned slot = slots;
        unsigned unit = 0;
    };

    [[nodiscard]] bool full() const {
        return program_.size() == shortest_program || misses_ == 64 ||
               std::ranges::min(std::span{ready_}.first<4>()) >= slots;
    }

    /// Whether an optimiser could merge it with the last instruction on its register.
    [[nodiscard]] bool redundant(const Instruction& next) const {
        const auto& last = last_[next.dst];
        if (!last || next.op == Op::mul) return false;
        return (is_rotation(next.op) && is_rotation(last->first)) || *last == std::pair{next.op, tag_[next.src]};
    }

    [[nodiscard]] Place earliest_place(const Instruction& next) const {
        unsigned t = std::max(ready_[next.dst], ready_[next.src]);
        if (is_rotation(next.op)) t = std::max(t, 2 * rotations_);
        for (; t < slots; ++t) {
            for (unsigned unit = next.op == Op::mul ? 1 : 3; unit-- > 0;) {
                if (!busy_[t][unit] && !(next.op == Op::add && busy_[t + 1][unit])) return {t, unit};
            }
        }
        return {};
    }

    void consider(Instruction next, RandomBytes& random) {
        if (redundant(next)) return;
        const Place place = earliest_place(next);
        if (place.slot > ready_[next.dst] + 7) return;
        if (place.slot + delay(next.op) > slots) {
            ++misses_;
            return;
        }
        if (next.op == Op::add) next.constant = random.take<std::uint32_t>();
        keep(next, place);
    }

    void keep(const Instruction& next, Place place) {
        busy_[place.slot][place.unit] = true;
        if (next.op == Op::add) busy_[place.slot + 1][place.unit] = true;
        if (is_rotation(next.op)) ++rotations_;
        ready_[next.dst] = place.slot + delay(next.op);
        chain_[next.dst] = std::max(chain_[next.dst], chain_[next.src]) + depth(next.op);
        last_[next.dst] = {next.op, tag_[next.src]};
        tag_[next.dst] = program_.size();
        program_.push_back(next);
    }

    /// Adds instructions until one chain is long enough even for a processor with any number of units.
    void lengthen_chains() {
        constexpr std::array cycle{Op::ror, Op::mul, Op::mul};
        const auto chains = std::span{chain_}.first<4>();
        for (std::size_t i = 0; program_.size() < longest_program && std::ranges::max(chains) < slots; ++i) {
            const Op op = cycle[i % cycle.size()];
            const auto dst = static_cast<std::uint8_t>(std::ranges::min_element(chains) - chains.begin());
            const auto src = static_cast<std::uint8_t>(std::ranges::max_element(chains) - chains.begin());
            chains[dst] = chains[src] + depth(op);
            program_.push_back({op, dst, src});
        }
    }

    Program program_;
    std::array<unsigned, 9> ready_{};
    std::array<unsigned, 9> chain_{};
    std::array<std::size_t, 9> tag_{0, 1, 2, 3, 255, 255, 255, 255, 255};
    std::array<std::optional<std::pair<Op, std::size_t>>, 4> last_{};
    std::array<std::array<bool, 3>, slots + 1> busy_{};
    unsigned rotations_ = 0;
    unsigned misses_ = 0;
};

}  // namespace

Program generate_program(std::uint64_t height) {
    RandomBytes random{height};
    while (true) {
        Program program = Attempt{}.run(random);
        if (program.size() >= shortest_program && std::ranges::count(program, last_register, &Instruction::src) > 0) {
            return program;
        }
    }
}

}  // namespace cnocl::reference
