#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <utility>

#include "backend/engine/stream/launch_sizer.hpp"
#include "backend/engine/stream/progress_fence.hpp"
#include "backend/engine/stream/stream.hpp"
#include "opencl/runtime/device.hpp"

namespace cnocl {

/// A command queue that knows which of its launches have ended and how long each took, on any driver, and how much
/// must be queued to keep the device busy.
class LaunchQueue {
public:
    struct Launch {
        LaunchSizer* sizer;  ///< Learns from the launch when it has ended.
        Phase phase;
        std::uint32_t steps;
        std::uint32_t hashes;
        std::uint32_t tally_after;  ///< What slot 0's tally will be.
        double progress_after;      ///< The share of the main loop that will be done; 0 in other phases.
        double predicted_s;
        cl::Event event;
    };

    LaunchQueue(const cl::Context& context, const opencl::Device& device, bool among_others);

    [[nodiscard]] const cl::CommandQueue& handle() const { return queue_; }

    /// Sends a launch to the device.
    void launch(const cl::Kernel& kernel, std::size_t work_items, std::size_t group_items, Launch launch);

    /// Has the latest launch's tally reported, where the driver's events would tell too late that it has ended.
    void add_fence(const cl::Buffer& slots);

    /// Takes note of the launches that have ended, and returns the most progress that any of them made.
    /// Throws cl::Error if one has failed.
    double collect(double longest_launch_s);

    /// Adds to the progress that has `ended` what the running launch should have made by now.
    [[nodiscard]] double estimate_progress(double ended) const;

    /// Whether enough waits behind the running launch to keep the device busy until the next collect(). No more than
    /// that should be queued, so that an abandoned batch ends soon.
    [[nodiscard]] bool is_full(double longest_launch_s) const;

    [[nodiscard]] bool empty() const { return launches_.empty(); }
    [[nodiscard]] Clock::time_point running_since() const { return running_since_; }
    [[nodiscard]] Stream::Times take_times() { return std::exchange(times_, {}); }

private:
    [[nodiscard]] bool has_ended(const Launch& launch, bool late) const;
    [[nodiscard]] std::size_t count_ended(bool late);

    bool timed_by_host_;
    cl::CommandQueue queue_;
    std::unique_ptr<ProgressFence> fence_;
    std::deque<Launch> launches_;
    Clock::time_point running_since_;  ///< Of the first of the launches.
    Clock::time_point looked_at_;
    double look_interval_s_ = 0;
    Stream::Times times_;
};

}  // namespace cnocl
