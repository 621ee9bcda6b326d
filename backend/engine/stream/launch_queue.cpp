#include "backend/engine/stream/launch_queue.hpp"

#include <algorithm>

#include "backend/engine/stream/batch_format.hpp"
#include "backend/gpus/quirks.hpp"
#include "opencl/runtime/wait.hpp"

namespace cnocl {
namespace {

/// The host may sleep for a whole tick of a coarse timer, 15.6 ms on Windows. Longer gaps are accidents, not habits.
constexpr double longest_usual_interval_s = 0.02;

bool needs_fence(const opencl::Device& device, bool among_others) {
    return among_others && driver_quirks(device.description).events_complete_in_order;
}

}  // namespace

// The host's clock times the launches where the driver's time stamps are no use: a fence's copies would spoil them, and
// with some drivers a look at a timed launch blocks until it ends.
LaunchQueue::LaunchQueue(const cl::Context& context, const opencl::Device& device, bool among_others)
    : timed_by_host_{needs_fence(device, among_others) || driver_quirks(device.description).profiling_blocks},
      queue_{context, device.handle, cl_command_queue_properties{timed_by_host_ ? 0U : CL_QUEUE_PROFILING_ENABLE}},
      fence_{needs_fence(device, among_others) ? std::make_unique<ProgressFence>(context, queue_) : nullptr} {}

void LaunchQueue::launch(const cl::Kernel& kernel, std::size_t work_items, std::size_t group_items, Launch launch) {
    queue_.enqueueNDRangeKernel(kernel, cl::NullRange, work_items, group_items, nullptr, &launch.event);
    if (launches_.empty()) running_since_ = looked_at_ = Clock::now();
    launches_.push_back(std::move(launch));
    // AMD's drivers and rusticl complete all launches of one flush together, so each launch gets a flush of its own.
    if (!fence_) queue_.flush();
}

void LaunchQueue::add_fence(const cl::Buffer& slots) {
    if (!fence_) return;
    fence_->enqueue(slots, batch_format::tally_offset);
    queue_.flush();
}

bool LaunchQueue::has_ended(const Launch& launch, bool late) const {
    if (fence_) {
        // Tallies wrap round, and the fence may still hold one of an earlier batch.
        if (fence_->value() - launch.tally_after <= launches_.back().tally_after - launch.tally_after) return true;
        if (!late) return false;  // Only a late launch is worth a driver call.
    }
    return opencl::has_ended(launch.event);
}

std::size_t LaunchQueue::count_ended(bool late) {
    try {
        std::size_t count = 0;
        while (count < launches_.size() && has_ended(launches_[count], late)) ++count;
        return count;
    } catch (const cl::Error&) {
        launches_.clear();  // After a failure the driver may never end the others.
        throw;
    }
}

double LaunchQueue::collect(double longest_launch_s) {
    if (launches_.empty()) return 0;
    const Clock::time_point now = Clock::now();
    const double seen_running_s = seconds_between(running_since_, looked_at_);
    const double interval_s = seconds_between(std::exchange(looked_at_, now), now);
    look_interval_s_ = std::min(std::max(interval_s, 0.9 * look_interval_s_), longest_usual_interval_s);

    const std::size_t count = count_ended(seen_running_s + interval_s >= longest_launch_s);
    double predicted_s = 0;
    for (std::size_t i = 0; i < count; ++i) predicted_s += launches_[i].predicted_s;

    double progress = 0;
    for (std::size_t i = 0; i < count; ++i, launches_.pop_front()) {
        const Launch& ended = launches_.front();
        // By the host's clock, launches that ended between the same two looks share that time as they were predicted
        // to.
        const double seconds = timed_by_host_
                                   ? (i == 0 ? seen_running_s : 0) + interval_s * ended.predicted_s / predicted_s
                                   : opencl::device_seconds(ended.event);
        ended.sizer->record(ended.steps, ended.hashes, seconds);
        times_.seconds[ended.phase] += seconds;
        times_.longest_launch_s = std::max(times_.longest_launch_s, seconds);
        progress = std::max(progress, ended.progress_after);
        running_since_ = now;
    }
    return progress;
}

double LaunchQueue::estimate_progress(double ended) const {
    if (launches_.empty()) return ended;
    const Launch& running = launches_.front();
    const double share = std::min(seconds_between(running_since_, Clock::now()) / running.predicted_s, 1.0);
    return ended + share * std::max(running.progress_after - ended, 0.0);
}

bool LaunchQueue::is_full(double longest_launch_s) const {
    double waiting_s = 0;
    for (std::size_t i = 1; i < launches_.size(); ++i) waiting_s += launches_[i].predicted_s;
    return waiting_s >= std::max(longest_launch_s / 4, 2 * look_interval_s_);
}

}  // namespace cnocl
