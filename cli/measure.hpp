#pragma once

#include <cstddef>
#include <functional>
#include <memory>

#include "backend/engine/worker.hpp"
#include "backend/plan/plan.hpp"

namespace cnocl::cli {

/// Mines made-up jobs on one device the way XMRig would, and times it.
class Measurement {
public:
    /// `on_progress` is given the seconds measured so far, now and then.
    Measurement(const Card& card, const Algorithm& algorithm, std::function<void(double)> on_progress);

    struct Steady {
        double hashes_per_s = 0;
        double host_cores = 0;  ///< Processor time of this whole process, per second.
        Statistics totals;
    };

    /// Warms up, then times whole rounds of all streams for at least `seconds`. Several hashes are compared with the
    /// reference. Throws Error if the device fails or any is wrong.
    [[nodiscard]] Steady steady(double seconds);

    /// After steady(): `jobs` new jobs of `job_seconds` each, with rising heights. Counts only hashes whose results
    /// came back while their job was current. Like XMRig, it sees a new job only between two calls.
    [[nodiscard]] double useful_hashes_per_s(double job_seconds, unsigned jobs);

private:
    void next_job();
    void submit();

    Job job_;
    Plan plan_;
    std::shared_ptr<Engine> engine_;
    Worker worker_;
    std::function<void(double)> on_progress_;
    std::uint64_t next_nonce_ = 0;
};

/// Device seconds of each phase of one batch that has the device to itself.
[[nodiscard]] PerPhase<double> time_phases(const opencl::Device& device, const Algorithm& algorithm,
                                           const Settings& settings);

}  // namespace cnocl::cli
