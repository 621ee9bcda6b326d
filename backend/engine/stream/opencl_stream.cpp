#include "backend/engine/stream/opencl_stream.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <cmath>

#include "backend/core/words.hpp"
#include "backend/engine/stream/batch_format.hpp"
#include "backend/reference/hash.hpp"
#include "support/error.hpp"

namespace cnocl {
namespace {

/// Tallies start from the batch's id. Ids lie far apart, so that a tally left in memory by an earlier batch never
/// passes for this one's.
std::uint32_t next_batch_id() {
    static std::atomic<std::uint32_t> count{static_cast<std::uint32_t>(Clock::now().time_since_epoch().count())};
    return ++count * 0x9E3779B1U;
}

}  // namespace

void OpenclStream::configure(const Algorithm& algorithm, const Settings& settings, bool among_others) {
    kernels_ = cache_.get(algorithm, settings);
    settings_ = settings;
    if (!queue_ || among_others != among_others_) queue_.emplace(kernels_->context(), kernels_->device(), among_others);
    among_others_ = among_others;
}

bool OpenclStream::choose_kernels(const Job& job) {
    compiled_height_.reset();
    awaited_height_.reset();
    if (job.algorithm.quirks.program && !settings_.interpreted) awaited_height_ = job.height;
    return look_for_compiled_height();
}

/// Returns whether the wait for it is over.
bool OpenclStream::look_for_compiled_height() {
    if (!awaited_height_) return true;
    const std::optional<CompiledHeights::Entry> entry = kernels_->heights().find(*awaited_height_);
    if (!entry) return false;
    compiled_height_ = entry->kernel;
    awaited_height_.reset();
    return true;
}

void OpenclStream::reserve(std::uint32_t hashes) {
    const Settings sized = sized_for(hashes, settings_);
    buffers_.reserve(kernels_->context(), kernels_->device().description, kernels_->algorithm(), sized);
}

void OpenclStream::start(const Batch& batch, double mark) {
    const Algorithm& algorithm = batch.job->algorithm;
    hashes_ = batch.size();
    finalizes_on_cpu_ = batch.method.is_plainest;
    padded_hashes_ = round_up(hashes_, settings_.worksize);
    // Room for a later batch's canary spares an allocation then. Batches of blobs come in all sizes.
    const std::uint32_t room = batch.has_own_blobs() ? std::bit_ceil(hashes_) : hashes_ + (batch.canary ? 0 : 1);
    reserve(std::max(hashes_, std::min(room, settings_.intensity)));

    stages_ = stages_of(kernels_->device().description, algorithm, settings_);
    std::uint32_t steps = 0;
    for (const Stage& stage : stages_) steps += stage.phase == Phase::finalize ? 0 : stage.steps;
    batch_id_ = next_batch_id();
    const Bytes input = batch_format::make_input(batch, batch_id_, steps);
    buffers_.reserve_input(kernels_->context(), input.size());
    queue_->handle().enqueueWriteBuffer(buffers_.input(), CL_TRUE, 0, input.size(), input.data());

    mark_step_ = static_cast<std::uint32_t>(std::ceil(mark * algorithm.iterations));
    progress_ = 0;
    stage_ = 0;
    step_ = 0;
    tally_ = batch_id_;
}

void OpenclStream::collect() {
    if (queue_) progress_ = std::max(progress_, queue_->collect(longest_launch_s()));
}

void OpenclStream::advance(Phase last) {
    collect();
    while (stage_ < stages_.size() && stages_[stage_].phase <= last && !queue_->is_full(longest_launch_s())) launch();
}

void OpenclStream::launch() {
    const Stage& stage = stages_[stage_];
    const bool main_loop = stage.phase == Phase::cn1;
    look_for_compiled_height();
    const bool compiled = main_loop && compiled_height_;
    cl::Kernel& kernel = compiled ? *compiled_height_ : kernels_->of(stage).handle;
    LaunchSizer& sizer = compiled ? kernels_->heights().sizer() : kernels_->of(stage).sizer;

    const std::uint32_t stop = main_loop && step_ < mark_step_ ? mark_step_ : stage.steps;
    const std::uint32_t steps = sizer.slice(stop - step_, padded_hashes_, longest_launch_s());
    const std::uint32_t end = step_ + steps;
    buffers_.bind(kernel, padded_hashes_, step_, end);
    tally_ += steps;
    const std::size_t lanes = stage.lanes;
    queue_->launch(kernel, lanes * round_up(padded_hashes_, stage.group_hashes), lanes * stage.group_hashes,
                   {.sizer = &sizer,
                    .phase = stage.phase,
                    .steps = steps,
                    .hashes = padded_hashes_,
                    .tally_after = tally_,
                    .progress_after = main_loop ? static_cast<double>(end) / stage.steps : 0,
                    .predicted_s = sizer.predict(steps, padded_hashes_, longest_launch_s())});

    step_ = end < stage.steps ? end : 0;
    if (step_ == 0) ++stage_;
    // Skip the fence after a one-step kernel if another launch follows at once. A fence costs as much as a launch.
    if (stage.steps > 1 || stage_ == stages_.size() || queue_->is_full(longest_launch_s())) {
        queue_->add_fence(buffers_.slots());
    }
}

Clock::time_point OpenclStream::deadline() const {
    return (idle() ? Clock::now() : queue_->running_since()) + std::chrono::milliseconds{settings_.deadline_ms};
}

std::vector<Result> OpenclStream::read_results() {
    batch_format::Output output;
    queue_->handle().enqueueReadBuffer(buffers_.output(), CL_TRUE, 0, sizeof output, &output);
    if (output.completed != batch_id_ + hashes_ || output.count > hashes_) {
        throw Error{Status::no_work, "a launch ended without doing its work"};
    }

    std::vector<Result> results{output.first_results.begin(), output.first_results.end()};
    results.resize(output.count);
    if (output.count > output.first_results.size()) {
        queue_->handle().enqueueReadBuffer(buffers_.output(), CL_TRUE, offsetof(batch_format::Output, first_results),
                                           results.size() * sizeof(Result), results.data());
    }

    std::ranges::sort(results, {}, &Result::slot);
    if (std::ranges::adjacent_find(results, {}, &Result::slot) != results.end() ||
        (!results.empty() && results.back().slot >= hashes_)) {
        throw Error{Status::wrong_result, "the list of results is garbled"};
    }
    if (finalizes_on_cpu_) finalize_on_cpu(results);
    return results;
}

// All settings share the final hash's kernel, so a batch that is to check the usual kernels must do without it.
void OpenclStream::finalize_on_cpu(std::vector<Result>& results) {
    Bytes slots(std::size_t{hashes_} * batch_format::slot_size);
    queue_->handle().enqueueReadBuffer(buffers_.slots(), CL_TRUE, 0, slots.size(), slots.data());
    for (auto& [slot, hash] : results)
        hash = reference::finalize(kernels_->algorithm(),
                                   load<State>(&slots[std::size_t{slot} * batch_format::slot_size]));
}

State OpenclStream::read_state(std::uint32_t slot) {
    State state;
    queue_->handle().enqueueReadBuffer(buffers_.slots(), CL_TRUE, std::size_t{slot} * batch_format::slot_size,
                                       state.size(), state.data());
    return state;
}

Bytes OpenclStream::read_scratchpad(std::uint32_t slot) {
    Bytes bytes(stored_bytes(kernels_->algorithm(), settings_));
    const cl::Buffer plain{kernels_->context(), CL_MEM_WRITE_ONLY, bytes.size()};
    cl::Kernel gather = kernels_->build("inspect.cl", "gather_scratchpad");
    gather.setArg(buffers_.bind(gather, padded_hashes_, slot, slot + 1), plain);
    queue_->handle().enqueueNDRangeKernel(gather, cl::NullRange, bytes.size() / 16);
    queue_->handle().enqueueReadBuffer(plain, CL_TRUE, 0, bytes.size(), bytes.data());
    return bytes;
}

}  // namespace cnocl
