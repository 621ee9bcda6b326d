#pragma once

#include <cmath>
#include <functional>
#include <random>

#include "autotune/search/tuner.hpp"
#include "tests/support/scratch.hpp"

namespace cnocl::autotune::test {

using cnocl::test::Scratch;

/// A made-up card with 80 GiB.
inline opencl::Description big_card() {
    return {.device_name = "Test card",
            .device_type = "GPU",
            .vendor_id = 0x10de,
            .driver_version = "1.0",
            .compute_units = 132,
            .global_mem = std::uint64_t{80} << 30U,
            .max_alloc = std::uint64_t{20} << 30U,
            .local_mem = 49152,
            .max_work_group_size = 256,
            .pci = "0000:03:00.0",
            .nv_compute_capability = 90};
}

inline constexpr Candidate plain{{.intensity = 2112}, 2};

/// Makes trials up from true rates and noise, on a clock of its own.
class SimulatedRunner : public TrialRunner {
public:
    std::function<Trial(const TrialRequest&)> truth;
    double noise = 0;

    explicit SimulatedRunner(unsigned seed) : random_{seed} {}

    [[nodiscard]] double now() const override { return now_; }

    [[nodiscard]] std::optional<Trial> run(const TrialRequest& request) override {
        Trial trial = truth(request);
        trial.stage = request.stage;
        trial.candidate = request.candidate;
        trial.hashes_per_s *= std::exp(noise * std::normal_distribution{}(random_));
        const bool ends = now_ + trial.seconds <= request.deadline_s;
        now_ = std::min(now_ + trial.seconds, request.deadline_s);
        return ends ? std::optional{trial} : std::nullopt;
    }

private:
    std::mt19937 random_;
    double now_ = 0;
};

}  // namespace cnocl::autotune::test
