#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <string>

#include "backend/plan/plan.hpp"
#include "opencl/runtime/description.hpp"
#include "support/error.hpp"

namespace cnocl {

/// Decides what to try next when a device fails at one algorithm: the same again, a pause, less memory, one of the
/// GPU's features fewer, or the plainest kernel. A fault that nothing else explains is a strike, and three strikes in a
/// row count against the kernel.
class Recovery {
public:
    /// As Driver::measure_free_memory.
    using MeasureMemory = std::function<std::uint64_t(std::uint64_t wanted)>;
    using Pause = std::chrono::milliseconds;

    Recovery(opencl::Description device, const Algorithm& algorithm, MeasureMemory measure_memory);

    /// For when all streams have passed their self-tests.
    void note_success() { strikes_ = plainest_since_ = absences_ = 0; }

    /// Changes the plan that failed, if that may help, logs what will be tried, and returns how long to wait first.
    /// Throws Error, naming the card and the cure, if nothing is left to try. All device memory must have been freed.
    [[nodiscard]] Pause respond(const Error& fault, Plan& plan);

private:
    [[nodiscard]] Pause respond_to_failed_call(const Error& fault, Plan& plan);
    void strike(const Error& fault, Plan& plan);
    [[nodiscard]] bool use_plainer_kernel(const Error& fault, Plan& plan);
    void use_less_memory(const Error& fault, std::uint64_t granted, Plan& plan) const;
    [[nodiscard]] std::uint64_t bytes_of(const Plan& plan) const;
    [[nodiscard]] std::string memory_advice(const Plan& plan, std::uint64_t granted, std::uint64_t usable) const;
    [[noreturn]] void give_up(const Error& fault, const std::string& cure) const;

    opencl::Description device_;
    Algorithm algorithm_;
    MeasureMemory measure_memory_;
    unsigned strikes_ = 0;
    unsigned plainest_since_ = 0;  ///< How many of the strikes came before the kernel was last made plainer.
    unsigned absences_ = 0;
};

}  // namespace cnocl
