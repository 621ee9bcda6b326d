#include "backend/engine/pipeline.hpp"

#include <algorithm>
#include <thread>
#include <vector>

namespace cnocl {
namespace {

using namespace std::chrono_literals;

/// A little less than even spacing, so that streams that are evenly spaced never wait for each other.
constexpr double evenness = 0.8;

}  // namespace

Pipeline::Pipeline(Board& board, const cl::Context& context, const opencl::Device& device, const Algorithm& algorithm,
                   const Plan& plan)
    : board_{board},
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
        tracks_.push_back({Stream{*kernels, stream.settings, plan.streams.size() > 1}});
    }
}

bool Pipeline::stop() {
    for (Track& track : tracks_) {
        if (track.run) board_.put_back(track.run->batch);
        track.run.reset();
        track.stream.abandon();
    }
    for (Track& track : tracks_) {
        try {
            for (track.stream.advance(); !track.stream.idle(); track.stream.advance()) {
                board_.promise(track.stream.deadline());
                if (board_.hung()) return false;
                std::this_thread::sleep_for(1ms);
            }
        } catch (const cl::Error&) {
            continue;  // A launch that failed has ended too.
        }
    }
    return true;
}

void Pipeline::advance() {
    for (Track& track : tracks_) advance(track);
}

void Pipeline::advance(Track& track) {
    Stream& stream = track.stream;
    if (track.run && !board_.is_current(track.run->batch)) {
        stream.abandon();
        track.run.reset();
    }
    const double mixed_before = stream.mixed();
    stream.advance();

    const Stream::Times times = stream.take_times();
    board_.locked([&](Statistics& statistics) {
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

void Pipeline::finish(Track& track, Run& run) {
    const bool proves = run.checks.audit.valid() && (track.stream.used_built_height() || !compiles_heights_);
    board_.locked([&](Statistics& statistics) { statistics.checks += run.checks.count(); });

    std::vector<Result> results = track.stream.read_results();
    auditor_.judge(run.checks, results);
    board_.deliver(run.batch, results);

    if (proves) track.proven = build_of(*run.batch.job);
    batch_time_ = Clock::now() - run.start;
}

void Pipeline::feed() {
    if (latest_ != nullptr && latest_->run && latest_->stream.mixed() < spacing_) return;
    const auto track = std::ranges::find_if(tracks_, [](const Track& one) { return !one.run && one.stream.idle(); });
    if (track == tracks_.end()) return;

    const std::uint32_t intensity = track->stream.settings().intensity;
    const bool canary = intensity > 1 && auditor_.wants_slot();
    const std::optional<Batch> batch = board_.take(algorithm_, intensity - (canary ? 1 : 0), tracks_.size());
    if (!batch) return;

    Run& run = track->run.emplace(Run{.batch = *batch, .start = Clock::now()});
    Lot lot = batch->lot();
    run.hashes = lot.size();
    run.checks = auditor_.begin(batch->job, lot, canary, track->proven == build_of(*batch->job));

    // Room for a canary from the start spares a later allocation.
    track->stream.reserve(std::min(intensity, run.hashes + 1));
    track->stream.load(*batch->job, lot, spacing_);
    track->stream.advance();
    track->used = true;
    latest_ = &*track;
}

std::uint64_t Pipeline::build_of(const Job& job) const {
    return compiles_heights_ ? job.height : 0;
}

bool Pipeline::has_worked() const {
    return batch_time_ && std::ranges::all_of(tracks_, [](const Track& track) { return track.proven || !track.used; });
}

bool Pipeline::idle() const {
    return std::ranges::all_of(tracks_, [](const Track& track) { return !track.run && track.stream.idle(); });
}

// A finished stream stands still until it is noticed, so polling keeps pace with the batches and the launches.
Clock::duration Pipeline::patience() const {
    Clock::duration longest = batch_time_ ? *batch_time_ / 16 : 2ms;
    for (const Track& track : tracks_) {
        longest = std::min(longest, Clock::duration{1ms} * track.stream.settings().launch_ms / 8);
    }
    return std::clamp<Clock::duration>(longest, 200us, 20ms);
}

Clock::time_point Pipeline::deadline() const {
    Clock::time_point earliest = Clock::time_point::max();
    for (const Track& track : tracks_) earliest = std::min(earliest, track.stream.deadline());
    return earliest;
}

std::uint64_t Pipeline::memory_bytes() const {
    std::uint64_t bytes = 0;
    for (const Track& track : tracks_) bytes += track.stream.memory_bytes();
    return bytes;
}

}  // namespace cnocl
