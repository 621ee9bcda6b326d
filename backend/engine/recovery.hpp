#pragma once

#include <chrono>
#include <functional>
#include <string>

#include "backend/plan/plan.hpp"
#include "opencl/runtime/description.hpp"
#include "support/error.hpp"

namespace cnocl {

/// What to try next when a device fails at one algorithm: the same again, a wait, less memory, or the plainest
/// kernel. It only changes a plan, and learns about the device through a gauge.
class Recovery {
public:
    /// As measure_free_memory.
    using Gauge = std::function<std::uint64_t(std::uint64_t wanted)>;
    using Pause = std::chrono::milliseconds;

    Recovery(opencl::Description device, const Algorithm& algorithm, Plan plan, Gauge gauge);

    [[nodiscard]] const Algorithm& algorithm() const { return algorithm_; }
    [[nodiscard]] const Plan& plan() const { return plan_; }

    /// Faults are counted in a row: good work in between clears the count.
    void note_success() { strikes_ = absences_ = 0; }

    /// Logs what will be tried, and returns how long to wait first. Throws Error, naming the card and the cure, if
    /// nothing is left to try. All device memory must have been freed.
    [[nodiscard]] Pause respond(const Error& fault);

private:
    [[nodiscard]] std::uint64_t wanted_bytes() const;
    [[nodiscard]] Pause respond_to_failed_call(const Error& fault);
    void strike(const Error& fault);
    void use_less_memory(const Error& fault, std::uint64_t granted);
    [[noreturn]] void give_up_on_memory(const Error& fault, std::uint64_t granted, std::uint64_t usable) const;
    void use_plainest_kernel(const Error& fault);
    [[noreturn]] void give_up(const Error& fault, const std::string& cure) const;

    opencl::Description device_;
    Algorithm algorithm_;
    Plan plan_;
    Gauge gauge_;
    unsigned strikes_ = 0;
    unsigned absences_ = 0;
    bool plainest_ = false;
};

}  // namespace cnocl
