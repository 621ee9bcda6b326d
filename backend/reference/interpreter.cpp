#include "backend/reference/interpreter.hpp"

#include <bit>
#include <utility>

namespace cnocl::reference {
namespace {

using Step = Interpreter::Step;
using Inputs = Interpreter::Inputs;

constexpr std::uint32_t apply(Op op, std::uint32_t dst, std::uint32_t src, std::uint32_t constant) {
    // clang-format off
    switch (op) {
        case Op::mul:          return dst * src;
        case Op::add:          return dst + src + constant;
        case Op::sub:          return dst - src;
        case Op::ror:          return std::rotr(dst, static_cast<int>(src % 32));
        case Op::rol:          return std::rotl(dst, static_cast<int>(src % 32));
        case Op::exclusive_or: break;
    }
    // clang-format on
    return dst ^ src;
}

/// An instruction's kind is 36 op + 9 dst + src.
constexpr std::size_t kinds = 6 * 4 * 9;

template <std::size_t kind>
CNOCL_IN_REGISTERS Halves execute(const Step* step, const Inputs& inputs, std::uint32_t r0, std::uint32_t r1,
                                  std::uint32_t r2, std::uint32_t r3) {
    constexpr auto op = static_cast<Op>(kind / 36);
    constexpr std::size_t dst = kind / 9 % 4;
    constexpr std::size_t src = kind % 9;
    std::array r{r0, r1, r2, r3};
    r[dst] = apply(op, r[dst], src < 4 ? r[src] : inputs[src - 4], step->constant);
    ++step;
    return step->handler(step, inputs, r[0], r[1], r[2], r[3]);
}

CNOCL_IN_REGISTERS Halves finish(const Step* /*step*/, const Inputs& /*inputs*/, std::uint32_t r0, std::uint32_t r1,
                                 std::uint32_t r2, std::uint32_t r3) {
    return {join(r0, r1), join(r2, r3)};
}

template <std::size_t... kind>
constexpr std::array<Interpreter::Handler, kinds> handlers_of(std::index_sequence<kind...> /*kinds*/) {
    return {execute<kind>...};
}

constexpr auto handlers = handlers_of(std::make_index_sequence<kinds>{});

}  // namespace

Interpreter::Interpreter(const Program& program) {
    for (std::size_t i = 0; i < program.size(); ++i) {
        const auto [op, dst, src, constant] = program[i];
        steps_.at(i) = {handlers.at(36 * static_cast<std::size_t>(op) + 9 * dst + src), constant};
    }
    steps_.at(program.size()) = {finish, 0};
}

}  // namespace cnocl::reference
