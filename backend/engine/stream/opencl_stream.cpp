#include "backend/engine/stream/opencl_stream.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <utility>

#include "backend/engine/stream/batch_format.hpp"
#include "opencl/runtime/wait.hpp"
#include "support/error.hpp"

namespace cnocl {
namespace {

/// Far apart from each other, so that what an earlier batch left in memory never passes for this one's tally.
std::uint32_t next_batch_id() {
    static std::atomic<std::uint32_t> count{static_cast<std::uint32_t>(Clock::now().time_since_epoch().count())};
    return ++count * 0x9E3779B1U;
}

}  // namespace

OpenclStream::OpenclStream(std::shared_ptr<Kernels> kernels, const Settings& settings, bool among_others)
    : kernels_{std::move(kernels)},
      settings_{settings},
      stages_{stages_of(kernels_->algorithm(), settings)},
      stage_{stages_.size()} {
    for (const Stage& stage : stages_) stage_kernels_.emplace_back(kernels_->program(stage.phase), stage.kernel);
    const bool rings = among_others && kernels_->device().description.nv_compute_capability != 0;
    const cl_command_queue_properties time_stamps = rings ? 0 : CL_QUEUE_PROFILING_ENABLE;
    queue_ = cl::CommandQueue{kernels_->context(), kernels_->device().handle, time_stamps};
    if (rings) fence_ = std::make_unique<ProgressFence>(kernels_->context(), queue_);
}

void OpenclStream::reserve(std::uint32_t hashes) {
    Settings sized = settings_;
    sized.intensity = round_up(hashes, settings_.worksize);
    if (!buffers_ || buffers_->capacity < sized.intensity) buffers_.emplace(*kernels_, sized);
}

void OpenclStream::load(const Job& job, const Lot& lot, double mark) {
    hashes_ = lot.size();
    padded_hashes_ = round_up(hashes_, settings_.worksize);
    reserve(hashes_);
    stages_ = stages_of(job.algorithm, settings_);

    batch_id_ = next_batch_id();
    std::uint32_t steps = 0;
    for (const Stage& stage : stages_) steps += stage.phase == Phase::finalize ? 0 : stage.steps;
    const batch_format::Input input = batch_format::make_input(job, lot, batch_id_, steps);
    queue_.enqueueWriteBuffer(buffers_->input, CL_TRUE, 0, sizeof input, &input);

    height_ = job.height;
    mark_step_ = static_cast<std::uint32_t>(std::ceil(mark * job.algorithm.iterations));
    stage_ = 0;
    step_ = 0;
    steps_launched_ = 0;
    mixed_ = 0;
    used_built_height_ = false;
}

void OpenclStream::advance(Phase last) {
    reap();
    const std::size_t before = launches_.size();
    while (stage_ < stages_.size() && stages_[stage_].phase <= last && wants_launch()) launch();
    if (launches_.size() > before) queue_.flush();
}

bool OpenclStream::has_ended(const Launch& launch, double running_s) const {
    if (fence_) {
        const std::uint32_t steps_done = fence_->heard() - batch_id_;
        if (steps_done >= launch.steps_after && steps_done <= steps_launched_) return true;
        if (running_s < settings_.launch_ms * 1e-3) return false;  // Only a late launch is worth a driver call.
    }
    return opencl::has_ended(launch.event);
}

// The doorbell's copies would spoil the driver's time stamps, so with one the host's clock stands in. Launches that end
// between two looks then share one figure, which bounds each of them.
void OpenclStream::reap() {
    const Clock::time_point now = Clock::now();
    const double running_s = std::chrono::duration<double>{now - running_since_}.count();
    for (; !launches_.empty() && has_ended(launches_.front(), running_s); launches_.pop_front()) {
        const Launch& ended = launches_.front();
        const double seconds = fence_ ? running_s : opencl::device_seconds(ended.event);
        ended.pace->record(ended.steps, padded_hashes_, seconds);
        if (!fence_ || running_since_ != now) times_.seconds[ended.phase] += seconds;
        times_.longest_launch_s = std::max(times_.longest_launch_s, seconds);
        mixed_ = std::max(mixed_, ended.mixed_after);
        running_since_ = now;
    }
}

// Enough is queued behind the running launch to keep the device busy until the next advance(), and no more, so that
// an abandoned batch ends soon.
bool OpenclStream::wants_launch() const {
    double waiting_s = 0;
    for (std::size_t i = 1; i < launches_.size(); ++i) waiting_s += launches_[i].predicted_s;
    return waiting_s < settings_.launch_ms * 1e-3 / 4;
}

void OpenclStream::launch() {
    const Stage& stage = stages_[stage_];
    cl::Kernel kernel = stage_kernels_[stage_];
    LaunchSizer* pace = &kernels_->pace(stage.kernel);
    if (kernels_->algorithm().quirks.program) {
        const std::optional<cl::Program> built = kernels_->find_height(height_);
        if (built && stage.phase == Phase::cn1) {
            kernel = cl::Kernel{*built, stage.kernel};
            pace = &kernels_->pace("built height");  // Several times quicker than the interpreter.
            used_built_height_ = true;
        }
    }

    const double longest_s = settings_.launch_ms * 1e-3;
    const std::uint32_t stop = stage.phase == Phase::cn1 && step_ < mark_step_ ? mark_step_ : stage.steps;
    const std::uint32_t steps = pace->slice(stop - step_, padded_hashes_, longest_s);
    const std::uint32_t end = step_ + steps;
    buffers_->bind(kernel, padded_hashes_, step_, end);

    cl::Event event;
    const std::size_t lanes = stage.lanes;
    queue_.enqueueNDRangeKernel(kernel, cl::NullRange, lanes * round_up(padded_hashes_, stage.group_hashes),
                                lanes * stage.group_hashes, nullptr, &event);
    if (launches_.empty()) running_since_ = Clock::now();
    steps_launched_ += steps;
    launches_.push_back({event, pace, stage.phase, steps, steps_launched_,
                         stage.phase == Phase::cn1 ? static_cast<double>(end) / stage.steps : 0,
                         pace->predict(steps, padded_hashes_, longest_s)});

    step_ = end < stage.steps ? end : 0;
    if (step_ == 0) ++stage_;
    // A ring costs the host as much as a launch, so a brief launch that another follows at once goes without.
    const bool awaited = stage.steps > 1 || stage_ == stages_.size() || !wants_launch();
    if (fence_ && awaited) fence_->ring(buffers_->slots, batch_format::tally_offset);
}

Clock::time_point OpenclStream::deadline() const {
    return (idle() ? Clock::now() : running_since_) + std::chrono::milliseconds{settings_.deadline_ms};
}

std::vector<Result> OpenclStream::read_results() {
    batch_format::Output output;
    queue_.enqueueReadBuffer(buffers_->output, CL_TRUE, 0, sizeof output, &output);
    if (output.completed != batch_id_ + hashes_ || output.count > hashes_) {
        throw Error{Status::wrong_result, "a launch ended without doing its work"};
    }

    std::vector<Result> results{output.first_results.begin(), output.first_results.end()};
    results.resize(output.count);
    if (output.count > output.first_results.size()) {
        queue_.enqueueReadBuffer(buffers_->output, CL_TRUE, offsetof(batch_format::Output, first_results),
                                 results.size() * sizeof(Result), results.data());
    }

    std::ranges::sort(results, {}, &Result::slot);
    if (std::ranges::adjacent_find(results, {}, &Result::slot) != results.end() ||
        (!results.empty() && results.back().slot >= hashes_)) {
        throw Error{Status::wrong_result, "the list of results is garbled"};
    }
    return results;
}

State OpenclStream::read_state(std::uint32_t slot) {
    State state;
    queue_.enqueueReadBuffer(buffers_->slots, CL_TRUE, std::size_t{slot} * batch_format::slot_size, state.size(),
                             state.data());
    return state;
}

Bytes OpenclStream::read_scratchpad(std::uint32_t slot) {
    Bytes bytes(stored_bytes(kernels_->algorithm(), settings_));
    const cl::Buffer plain{kernels_->context(), CL_MEM_WRITE_ONLY, bytes.size()};
    cl::Kernel gather{kernels_->build("inspect.cl"), "gather_scratchpad"};
    gather.setArg(buffers_->bind(gather, padded_hashes_, slot, slot + 1), plain);
    queue_.enqueueNDRangeKernel(gather, cl::NullRange, bytes.size() / 16);
    queue_.enqueueReadBuffer(plain, CL_TRUE, 0, bytes.size(), bytes.data());
    return bytes;
}

}  // namespace cnocl
