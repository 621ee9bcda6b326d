#include "backend/engine/scheduler.hpp"

#include <algorithm>
#include <thread>
#include <vector>

namespace cnocl {
namespace {

using namespace std::chrono_literals;

/// A little less than even spacing, so that streams that are evenly spaced never wait for each other.
constexpr double evenness = 0.8;

}  // namespace

Scheduler::Scheduler(WorkQueue& queue, const cl::Context& context, const opencl::Device& device,
                     const Algorithm& algorithm, const Plan& plan)
    : work_queue_{queue},
      algorithm_{algorithm},
      compiles_heights_{algorithm.quirks.program && !plan.interpreted},
      spacing_{evenness / static_cast<double>(plan.streams.size())} {
    std::vector<std::shared_ptr<Kernels>> built;
    for (const StreamPlan& stream : plan.streams) {
        auto kernels = std::ranges::find_if(built, [&](const auto& other) { return other->serve(stream.settings); });
        if (kernels == built.end()) {
            kernels = built.insert(kernels, std::make_shared<Kernels>(context, device, algorithm, stream.settings));
            if (plan.interpreted) (*kernels)->keep_interpreting();
        }
        tracks_.push_back({OpenclStream{*kernels, stream.settings, plan.streams.size() > 1}});
    }
}

bool Scheduler::stop() {
    for (Track& track : tracks_) {
        if (track.run) work_queue_.put_back(track.run->batch);
        track.run.reset();
        track.stream.abandon();
    }
    for (Track& track : tracks_) {
        try {
            for (track.stream.advance(); !track.stream.idle(); track.stream.advance()) {
                work_queue_.promise(track.stream.deadline());
                if (work_queue_.hung()) return false;
                std::this_thread::sleep_for(1ms);
            }
        } catch (const cl::Error&) {
            continue;  // A launch that failed has ended too.
        }
    }
    return true;
}

void Scheduler::advance() {
    for (Track& track : tracks_) advance(track);
}

void Scheduler::advance(Track& track) {
    OpenclStream& stream = track.stream;
    if (track.run && !work_queue_.is_current(track.run->batch)) {
        stream.abandon();
        track.run.reset();
    }
    const double mixed_before = stream.mixed();
    stream.advance();

    const OpenclStream::Times times = stream.take_times();
    work_queue_.locked([&](Statistics& statistics) {
        if (track.run) statistics.progress += (stream.mixed() - mixed_before) * track.run->hashes;
        for (const Phase phase : all_phases) statistics.seconds[phase] += times.seconds[phase];
        statistics.longest_launch_s = std::max(statistics.longest_launch_s, times.longest_launch_s);
        statistics.memory_bytes = memory_bytes();
    });
    if (track.run && stream.idle() && track.run->checks.ready()) {
        finish(track, *track.run);
        track.run.reset();
    }
}

void Scheduler::finish(Track& track, Run& run) {
    const bool proves = run.checks.audit.valid() && (track.stream.used_built_height() || !compiles_heights_);
    work_queue_.locked([&](Statistics& statistics) { statistics.checks += run.checks.count(); });

    std::vector<Result> results = track.stream.read_results();
    verifier_.judge(run.checks, results);
    work_queue_.deliver(run.batch, results);

    if (proves) track.proven = build_of(*run.batch.job);
    batch_time_ = Clock::now() - run.start;
}

void Scheduler::feed() {
    if (latest_ != nullptr && latest_->run && latest_->stream.mixed() < spacing_) return;
    const auto track = std::ranges::find_if(tracks_, [](const Track& one) { return !one.run && one.stream.idle(); });
    if (track == tracks_.end()) return;

    const std::uint32_t intensity = track->stream.settings().intensity;
    const bool canary = intensity > 1 && verifier_.wants_slot();
    const std::optional<Batch> batch = work_queue_.take(algorithm_, intensity - (canary ? 1 : 0), tracks_.size());
    if (!batch) return;

    Run& run = track->run.emplace(Run{.batch = *batch, .start = Clock::now()});
    Lot lot = batch->lot();
    run.hashes = lot.size();
    run.checks = verifier_.begin(batch->job, lot, canary, track->proven == build_of(*batch->job));

    // Room for a canary from the start spares a later allocation.
    track->stream.reserve(std::min(intensity, run.hashes + 1));
    track->stream.load(*batch->job, lot, spacing_);
    track->stream.advance();
    track->used = true;
    latest_ = &*track;
}

std::uint64_t Scheduler::build_of(const Job& job) const {
    return compiles_heights_ ? job.height : 0;
}

bool Scheduler::has_worked() const {
    return batch_time_ && std::ranges::all_of(tracks_, [](const Track& track) { return track.proven || !track.used; });
}

bool Scheduler::idle() const {
    return std::ranges::all_of(tracks_, [](const Track& track) { return !track.run && track.stream.idle(); });
}

// A finished stream stands still until it is noticed, so polling keeps pace with the batches and the launches.
Clock::duration Scheduler::patience() const {
    Clock::duration longest = batch_time_ ? *batch_time_ / 16 : 2ms;
    for (const Track& track : tracks_) {
        longest = std::min(longest, Clock::duration{1ms} * track.stream.settings().launch_ms / 8);
    }
    return std::clamp<Clock::duration>(longest, 200us, 20ms);
}

Clock::time_point Scheduler::deadline() const {
    Clock::time_point earliest = Clock::time_point::max();
    for (const Track& track : tracks_) earliest = std::min(earliest, track.stream.deadline());
    return earliest;
}

std::uint64_t Scheduler::memory_bytes() const {
    std::uint64_t bytes = 0;
    for (const Track& track : tracks_) bytes += track.stream.memory_bytes();
    return bytes;
}

}  // namespace cnocl
