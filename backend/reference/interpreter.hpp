#pragma once

#include <array>
#include <cstdint>

#include "backend/reference/block.hpp"
#include "backend/reference/program.hpp"

// Windows passes only four arguments in registers, and returns two halves through memory.
#ifdef _WIN64
#define CNOCL_IN_REGISTERS __attribute__((sysv_abi))
#else
#define CNOCL_IN_REGISTERS
#endif

namespace cnocl::reference {

/// Runs a cn/r program as threaded code. Every possible instruction is a tiny function, which ends by jumping to that
/// of the next, so R0 to R3 stay in the processor's registers and nothing is decoded.
class Interpreter {
public:
    /// R4 to R8.
    using Inputs = std::array<std::uint32_t, 5>;

    struct Step;
    using Handler = Halves(CNOCL_IN_REGISTERS*)(const Step* step, const Inputs& inputs, std::uint32_t r0,
                                                std::uint32_t r1, std::uint32_t r2, std::uint32_t r3);
    struct Step {
        Handler handler;
        std::uint32_t constant;
    };

    explicit Interpreter(const Program& program);

    /// Takes and returns R0 to R3, as the words of a block.
    [[nodiscard]] Halves run(Halves r, const Inputs& inputs) const {
        return steps_[0].handler(steps_.data(), inputs, low32(r.lo), high32(r.lo), low32(r.hi), high32(r.hi));
    }

private:
    std::array<Step, longest_program + 1> steps_{};
};

}  // namespace cnocl::reference
