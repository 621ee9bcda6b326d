#include "backend/engine/scheduler.hpp"

#include <algorithm>
#include <chrono>
#include <utility>

#include "backend/engine/lower_plan.hpp"
#include "backend/engine/stream/errors.hpp"
#include "backend/engine/stream/stages.hpp"
#include "backend/plan/resources.hpp"
#include "support/log.hpp"

namespace cnocl {
namespace {

using namespace std::chrono_literals;

/// A batch starts when the one before it has done this much of an even share of its main loop. A little less than the
/// whole share lets evenly staggered streams run without ever waiting for each other.
constexpr double stagger = 0.8;

/// Under a light load of blobs, callers wait for the next start, so even gaps count for more than busy streams. This
/// allows for the fill and the fold too.
constexpr double light_stagger = 1.2;

/// Memory that a new plan or a lighter load of blobs does not need is kept this long, in case it is wanted again.
constexpr auto surplus_lifetime = 10s;

/// How many hangs may each leave their context and memory behind.
constexpr std::size_t most_set_aside = 2;

/// A launch that failed has ended too.
bool has_come_to_rest(Stream& stream) {
    try {
        translating_errors([&] { stream.collect(); });
    } catch (const Error& error) {
        log::debug("while stopping: {}", error.what());
    }
    return stream.idle();
}

}  // namespace

Scheduler::Scheduler(EngineState& engine, Driver& driver) : engine_{engine}, driver_{driver}, verifier_{engine.now} {}

void Scheduler::change_plan(const Algorithm& algorithm, const Plan& plan) {
    algorithm_ = algorithm;
    planned_streams_ = plan.streams.size();
    planned_hashes_ = plan.hashes_in_flight();
    while (streams_.size() < planned_streams_) streams_.push_back({driver_.open_stream()});
    latest_.reset();
    batch_time_.reset();
    plan_changed_at_ = engine_.now();
    verified_ = false;

    std::uint64_t held = 0;
    std::uint64_t planned = 0;
    std::uint64_t if_all_is_kept = 0;
    for (std::size_t i = 0; i < streams_.size(); ++i) {
        StreamState& state = streams_[i];
        state.path.reset();
        state.runs_plainest = state.has_finished = false;
        state.settings = i < planned_streams_ ? std::optional{plan.streams[i].settings} : std::nullopt;
        if (state.settings) state.stream->configure(algorithm, *state.settings, planned_streams_ > 1);
        held += state.stream->memory_bytes();
        planned += planned_bytes(state);
        if_all_is_kept += std::max(state.stream->memory_bytes(), planned_bytes(state));
    }
    // The device is known to have room for the old plan and for the new one, but not for a mixture larger than both.
    if (if_all_is_kept > std::max(held, planned)) free_surplus_memory();
    publish_state();
}

std::uint64_t Scheduler::planned_bytes(const StreamState& state) const {
    return state.settings ? stream_bytes(algorithm_, *state.settings) : 0;
}

void Scheduler::free_surplus_memory() {
    for (StreamState& state : streams_) {
        if (state.is_free() && state.stream->memory_bytes() > planned_bytes(state)) state.stream->free_memory();
    }
    streams_.resize(planned_streams_);
}

void Scheduler::advance() {
    for (std::size_t i = 0; i < planned_streams_; ++i) advance(streams_[i]);
    if (engine_.now() - plan_changed_at_ >= surplus_lifetime) free_surplus_memory();
    publish_state();
}

void Scheduler::hold() {
    for (std::size_t i = 0; i < planned_streams_; ++i) streams_[i].stream->collect();
}

// A main loop that leaves no room for another kernel waits until the batch before it has ended. Otherwise it would hold
// up that batch's last, brief kernels and so its winners, and be under way when the host's next call brings a new job.
Phase Scheduler::last_phase_now(const StreamState& state) const {
    const auto is_folding = [](const StreamState& other) {
        return other.batch && other.stream->progress() == 1 && !other.stream->idle();
    };
    const bool waits = fill_beside_fold_ && state.stream->progress() == 0 && std::ranges::any_of(streams_, is_folding);
    return waits ? Phase::cn0 : Phase::finalize;
}

void Scheduler::advance(StreamState& state) {
    Stream& stream = *state.stream;
    if (state.batch && !engine_.queue.is_wanted(*state.batch)) {
        engine_.statistics.update([&](Statistics& totals) {
            totals.hashes_dropped += state.batch->size() * stream.progress();
            ++totals.interruptions;
        });
        stream.abandon();
        state.batch.reset();
    }
    const Phase last = last_phase_now(state);
    stream.advance(last);
    const Stream::Times times = stream.take_times();
    if (times.longest_launch_s > 0) engine_.queue.note_progress();
    engine_.statistics.update([&](Statistics& totals) {
        for (const Phase phase : all_phases) totals.seconds[phase] += times.seconds[phase];
        totals.longest_launch_s = std::max(totals.longest_launch_s, times.longest_launch_s);
    });
    if (state.batch && last == Phase::finalize && stream.idle() && state.batch->checks_are_ready()) finish(state);
    if (state.is_free() && state.had_blobs && engine_.now() - state.filled_at >= surplus_lifetime) stream.free_memory();
}

void Scheduler::finish(StreamState& state) {
    const Batch& batch = *state.batch;
    const std::uint32_t canaries = batch.canary ? 1 : 0;
    engine_.statistics.update([&](Statistics& totals) { totals.checks += batch.audits.size() + canaries; });

    const std::vector<Result> results = state.stream->read_results();
    if (const std::optional<Error> fault = verifier_.judge(batch, *state.path, results)) throw Error{*fault};
    verified_ =
        std::ranges::all_of(streams_, [&](const auto& one) { return !one.path || verifier_.trusts(*one.path); });
    const Clock::time_point now = engine_.now();
    batch_time_ = now - state.started_at;
    state.has_finished = state.has_finished || !state.runs_plainest;
    const Settings used = sized_for(batch.size(), *state.settings);
    if (4 * stream_bytes(algorithm_, used) >= state.stream->memory_bytes()) state.filled_at = now;

    const double under_way = hashes_under_way() - batch.size() * state.stream->progress();

    // The totals come first, so that a worker that has its results finds them counted.
    publish_state();
    engine_.statistics.update([&](Statistics& totals) {
        totals.hashes += batch.size() - canaries;
        ++totals.batches;
        totals.last_batch_at = now;
        totals.hashes_under_way = under_way;
        totals.interruptions += state.path->final_kernels && !state.had_blobs ? 0 : 1;
        totals.had_blobs = state.had_blobs;
    });
    engine_.card.apply(CardEvent::batch_finished);
    engine_.queue.deliver(batch, results);
    state.batch.reset();
}

double Scheduler::hashes_under_way() const {
    double hashes = 0;
    for (const StreamState& state : streams_)
        hashes += state.batch ? state.batch->size() * state.stream->estimated_progress() : 0;
    return hashes;
}

// Streams take turns, or a small and quick one could keep a large one from ever getting a batch.
std::optional<std::size_t> Scheduler::next_free_stream() const {
    for (std::size_t turn = 0; turn < planned_streams_; ++turn) {
        const std::size_t index = ((latest_ ? *latest_ + 1 : 0) + turn) % planned_streams_;
        if (streams_[index].is_free()) return index;
    }
    return std::nullopt;
}

// For its fill to run beside a fold, a batch must start when the main loop of the one before it has ended.
double Scheduler::spacing_after(const Batch& batch, const Settings& settings) const {
    const bool is_light = batch.has_own_blobs() && 2 * batch.size() < settings.intensity;
    return fill_beside_fold_
               ? 1
               : std::min((is_light ? light_stagger : stagger) / static_cast<double>(planned_streams_), 1.0);
}

/// Nothing unless blobs wait for the plainest kernel, and it has been built.
std::optional<Settings> Scheduler::plainest_if_ready(const Settings& usual) {
    if (!engine_.queue.needs_plainest(algorithm_)) return std::nullopt;
    const Settings plain = plainest(engine_.device, algorithm_, usual);
    is_building_ = !driver_.build_ahead(algorithm_, plain);
    return is_building_ ? std::nullopt : std::optional{plain};
}

void Scheduler::feed() {
    is_starved_ = is_building_ = false;
    const std::optional<std::size_t> index = next_free_stream();
    if (!index) return;
    if (latest_ && streams_[*latest_].batch && streams_[*latest_].stream->progress() < spacing_) return;

    StreamState& state = streams_[*index];
    const std::optional<Settings> plain = plainest_if_ready(*state.settings);
    const bool canary = state.settings->intensity > 1 && verifier_.wants_canary();
    state.batch = engine_.queue.take(algorithm_, state.settings->intensity - (canary ? 1 : 0), planned_hashes_,
                                     plain ? plain->intensity : 0);
    is_starved_ = !state.batch;
    if (is_starved_) return;

    Batch& batch = *state.batch;
    const Settings& settings = batch.method.is_plainest ? plain.value() : *state.settings;
    if (std::exchange(state.runs_plainest, batch.method.is_plainest) != batch.method.is_plainest)
        state.stream->configure(algorithm_, settings, planned_streams_ > 1);
    state.started_at = engine_.now();
    state.had_blobs = batch.has_own_blobs();
    latest_ = index;
    if (canary) verifier_.add_canary(batch);
    fill_beside_fold_ = should_fill_beside_fold(engine_.device, algorithm_, sized_for(batch.size(), settings));
    state.path = code_path(engine_.device, *index, settings, batch, state.stream->choose_kernels(*batch.job));
    verifier_.add_audits(batch, *state.path);
    spacing_ = spacing_after(batch, settings);
    state.stream->start(batch, spacing_);
    state.stream->advance(last_phase_now(state));
}

void Scheduler::stop() {
    for (StreamState& state : streams_) {
        if (state.batch) engine_.queue.put_back(*state.batch);
        state.batch.reset();
        state.stream->abandon();
    }
}

bool Scheduler::has_stopped() {
    return std::ranges::all_of(streams_, [](StreamState& state) { return has_come_to_rest(*state.stream); });
}

bool Scheduler::set_streams_aside() {
    if (set_aside_.size() == most_set_aside) return false;
    set_aside_.push_back(std::exchange(streams_, {}));
    return true;
}

bool Scheduler::free_streams_set_aside() {
    for (std::vector<StreamState>& streams : set_aside_) {
        std::erase_if(streams, [](const StreamState& state) { return has_come_to_rest(*state.stream); });
    }
    if (std::erase_if(set_aside_, [](const auto& streams) { return streams.empty(); }) > 0) publish_state();
    return set_aside_.empty();
}

void Scheduler::reset() {
    streams_.clear();
    planned_streams_ = 0;
    verified_ = is_building_ = false;
    verifier_.forget_tests();
    publish_state();
}

bool Scheduler::idle() const {
    return std::ranges::all_of(streams_, &StreamState::is_free);
}

bool Scheduler::is_running() const {
    return std::ranges::any_of(streams_, [](const StreamState& state) { return !state.stream->idle(); });
}

bool Scheduler::is_proven() const {
    const auto is_trusted = [&](const StreamState& state) {
        return state.has_finished && verifier_.trusts(state.path.value());
    };
    return planned_streams_ > 0 && std::ranges::all_of(std::span{streams_}.first(planned_streams_), is_trusted);
}

// A finished stream stands still until it is noticed, so polling keeps pace with the batches and the launches. A fill
// that is to run beside a fold needs closer polling: the fold is short, and the fill must start early in it.
Clock::duration Scheduler::poll_interval() const {
    Clock::duration longest = batch_time_ ? *batch_time_ / (fill_beside_fold_ ? 128 : 16) : 2ms;
    for (const StreamState& state : streams_) {
        if (state.settings) longest = std::min(longest, Clock::duration{1ms} * state.settings->launch_ms / 8);
    }
    return std::clamp<Clock::duration>(longest, 200us, 20ms);
}

Clock::time_point Scheduler::deadline() const {
    Clock::time_point earliest = Clock::time_point::max();
    for (const StreamState& state : streams_) {
        if (state.settings) earliest = std::min(earliest, state.stream->deadline());
    }
    return earliest;
}

void Scheduler::publish_state() {
    std::uint64_t bytes = 0;
    for (const StreamState& state : streams_) bytes += state.stream->memory_bytes();
    for (const std::vector<StreamState>& streams : set_aside_) {
        for (const StreamState& state : streams) bytes += state.stream->memory_bytes();
    }
    engine_.statistics.update([&](Statistics& totals) {
        totals.memory_bytes = bytes;
        totals.verified = verified_;
    });
}

}  // namespace cnocl
