#pragma once

#include <optional>
#include <string>

#include "backend/settings/plan.hpp"
#include "opencl/runtime/description.hpp"
#include "support/error.hpp"

namespace cnocl {

/// What to try next when a device fails at one algorithm: the same again, less memory, or the plainest kernel.
/// It only changes a plan, so it needs no device.
class Recovery {
public:
    Recovery(opencl::Description device, const Algorithm& algorithm, Plan plan);

    [[nodiscard]] const Algorithm& algorithm() const { return algorithm_; }
    [[nodiscard]] const Plan& plan() const { return plan_; }

    /// Faults are counted in a row: good work in between clears the count.
    void note_success() { strikes_ = 0; }

    /// Logs what will be tried. Throws Error, naming the card and the cure, if nothing is left to try.
    /// `bytes_held` is the device memory that had been granted.
    void respond(const Error& fault, std::uint64_t bytes_held);

private:
    void use_less_memory(const Error& fault, std::uint64_t bytes_held);
    void use_plainest_kernel(const Error& fault);
    [[noreturn]] void give_up(const Error& fault, const std::string& cure) const;

    opencl::Description device_;
    Algorithm algorithm_;
    Plan plan_;
    unsigned strikes_ = 0;
    bool plainest_ = false;
};

}  // namespace cnocl
