#include "tests/engine/fakes.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "backend/plan/resources.hpp"

namespace cnocl::test {
namespace {

class FakeStream final : public Stream {
public:
    FakeStream(FakeDevice& device, const FakeClock& clock) : device_{device}, clock_{clock} {}
    ~FakeStream() override { device_.memory_held -= bytes_; }
    FakeStream(const FakeStream&) = delete;
    FakeStream& operator=(const FakeStream&) = delete;

    void configure(const Algorithm& algorithm, const Settings& settings, bool /*among_others*/) override {
        check_present();
        algorithm_ = algorithm;
        settings_ = settings;
    }

    bool choose_kernels(const Job& /*job*/) override { return device_.final_kernels; }

    void start(const Batch& batch, double /*mark*/) override {
        check_present();
        Settings sized = settings_;
        if (batch.has_own_blobs()) sized.intensity = batch.size();
        reserve(stream_bytes(algorithm_, sized));
        results_.clear();
        for (std::uint32_t slot = 0; slot < batch.size(); ++slot) {
            const Job job = batch.job_at(slot);
            Result& result = results_.emplace_back(Result{slot, reference::hash(job)});
            if (device_.is_wrong(job, settings_) || device_.spoils(slot)) result.hash[31] ^= 0x80U;
        }
        // Audits run on real threads. Waiting for them here keeps the fake clock's story the same in every run.
        for (const Batch::Check& audit : batch.audits) audit.expected.wait();
        started_at_ = clock_.now();
        takes_ = device_.batch_time(settings_);
        ends_at_ = started_at_ + takes_;
        left_.reset();
        running_ = is_filling_ = true;
        did_no_work_ = device_.drops_launch(settings_);
        number_ = device_.starts.size();
        device_.starts.push_back({started_at_, batch.size(), settings_});
    }

    void advance(Phase last) override {
        if (is_filling_ && last == Phase::cn0) return;
        if (std::exchange(is_filling_, false)) {
            device_.starts.at(number_).main_loop_at = clock_.now();
            ends_at_ = clock_.now() + takes_;
        }
        if (left_) {
            ends_at_ = clock_.now() + *std::exchange(left_, std::nullopt);
            running_ = true;
        }
        if (!running_ || device_.hung) return;
        running_ = !device_.lost && clock_.now() < ends_at_ + device_.fold_time;
        check_present();
    }

    // Its launches are so short that it comes to rest at once.
    void collect() override {
        if (!running_ || device_.hung) return;
        running_ = false;
        if (ends_at_ > clock_.now()) left_ = ends_at_ - clock_.now();
    }

    void abandon() override {
        is_filling_ = false;
        ends_at_ = clock_.now();
        left_.reset();
    }

    [[nodiscard]] bool idle() const override { return !running_; }
    [[nodiscard]] double progress() const override {
        if (is_filling_) return 0;
        const Clock::duration left = left_.value_or(std::max(ends_at_ - clock_.now(), Clock::duration{}));
        return std::chrono::duration<double>{takes_ - left} / takes_;
    }

    [[nodiscard]] Clock::time_point deadline() const override {
        return (running_ ? started_at_ : clock_.now()) + std::chrono::milliseconds{settings_.deadline_ms};
    }

    [[nodiscard]] std::vector<Result> read_results() override {
        if (did_no_work_) throw Error{Status::no_work, "a launch did no work"};
        return results_;
    }

    [[nodiscard]] Times take_times() override { return {.longest_launch_s = running_ && !device_.hung ? 0.01 : 0}; }
    [[nodiscard]] std::uint64_t memory_bytes() const override { return bytes_; }
    void free_memory() override { device_.memory_held -= std::exchange(bytes_, 0); }

private:
    void check_present() const {
        if (device_.lost) throw Error{Status::device_failed, "the fake device is gone"};
    }

    void reserve(std::uint64_t bytes) {
        if (bytes_ >= bytes) return;
        free_memory();
        if (device_.memory_held + bytes > device_.memory_limit) throw Error{Status::out_of_memory, "no room"};
        bytes_ = bytes;
        device_.memory_held += bytes;
        device_.most_memory_held = std::max(device_.most_memory_held, device_.memory_held);
        ++device_.allocations;
    }

    FakeDevice& device_;
    const FakeClock& clock_;
    Algorithm algorithm_;
    Settings settings_;
    std::uint64_t bytes_ = 0;
    std::size_t number_ = 0;  ///< Of its batch among the device's starts.
    std::vector<Result> results_;
    Clock::time_point started_at_;
    Clock::time_point ends_at_;
    Clock::duration takes_{1s};
    std::optional<Clock::duration> left_;  ///< While it is held.
    bool running_ = false;
    bool is_filling_ = false;
    bool did_no_work_ = false;
};

class FakeDriver final : public Driver {
public:
    FakeDriver(FakeDevice& device, const FakeClock& clock) : device_{device}, clock_{clock} {}

    std::unique_ptr<Stream> open_stream() override { return std::make_unique<FakeStream>(device_, clock_); }

    Settings without_failing_features(const Algorithm& /*algorithm*/, const Settings& settings) override {
        Settings tested = settings;
        device_.drop_failing_features(tested);
        return tested;
    }

    bool build_ahead(const Algorithm& /*algorithm*/, const Settings& settings) override {
        Settings kernels = settings;
        kernels.intensity = 0;
        auto build = std::ranges::find(builds_, kernels, &Build::kernels);
        if (build == builds_.end()) build = builds_.insert(build, {kernels, clock_.now() + device_.build_time});
        return clock_.now() >= build->ends_at;
    }

    void reset() override {
        ++device_.resets;
        builds_.clear();
    }

    std::uint64_t measure_free_memory(std::uint64_t wanted) override {
        return device_.lost ? 0 : std::min(wanted, device_.memory_limit);
    }

    std::uint64_t reported_free_memory() override { return 0; }

private:
    struct Build {
        Settings kernels;
        Clock::time_point ends_at;
    };

    FakeDevice& device_;
    const FakeClock& clock_;
    std::vector<Build> builds_;
};

}  // namespace

Job tiny_job(std::uint8_t seed, std::string_view algorithm) {
    Job job = seeded_job(algorithm, seed);
    job.algorithm = job.algorithm.shrunken(1024, 16);
    return job;
}

opencl::Description small_card() {
    return {.device_name = "Fake",
            .global_mem = 1U << 20U,
            .max_alloc = 65536,
            .local_mem = 32768,
            .max_work_group_size = 256};
}

Plan plan_of(const std::vector<Settings>& streams) {
    Plan plan;
    for (const Settings& settings : streams) plan.streams.push_back({settings});
    return plan;
}

FakeEngine::FakeEngine(const std::vector<Settings>& streams, opencl::Description description)
    : state{std::move(description), std::make_shared<PlanTable>("the card", Planner{}), readings, clock.source()},
      loop{state, std::make_unique<FakeDriver>(device, clock), OnFault::recover} {
    set_plan(plan_of(streams));
}

void FakeEngine::set_plan(const Plan& plan) const {
    state.plans->set_planner([plan](const Algorithm&) { return plan; });
}

WorkQueue::WorkerId FakeEngine::add_worker(const Job& job, WorkQueue::Patience patience) {
    const WorkQueue::WorkerId worker = state.queue.add_worker(patience);
    state.queue.set_job(worker, std::make_shared<const Job>(job));
    return worker;
}

// A real thread would be woken from a long sleep by a worker's next range.
void FakeEngine::step() {
    readings->add({.has_thermometer = true, .celsius = {device.celsius}}, clock.now());
    clock.advance(device.is_stuck() ? 20ms : std::min<Clock::duration>(loop.step(), 20ms));
}

WorkQueue::Delivery FakeEngine::wait(WorkQueue::WorkerId worker) {
    const Clock::time_point limit = clock.now() + 1h;
    while (clock.now() < limit) {
        if (auto delivery = state.queue.collect(worker, {})) return *delivery;
        step();
        state.watchdog.check();
    }
    throw std::logic_error{"the worker would wait for ever"};
}

std::vector<Winner> FakeEngine::scan(WorkQueue::WorkerId worker, Range range, std::uint64_t target) {
    state.queue.post(worker, range, target, WorkQueue::Wait::for_results);
    std::vector<Winner> winners = wait(worker).winners;
    std::ranges::sort(winners);
    return winners;
}

FakeHost::FakeHost(FakeEngine& engine, const Job& job, std::uint32_t range_size)
    : engine_{engine}, worker_{engine.add_worker(job, WorkQueue::Patience::endless)}, range_size_{range_size} {}

void FakeHost::step() {
    WorkQueue& queue = engine_.state.queue;
    while (const auto delivery = queue.collect(worker_, {})) {
        std::ranges::copy(delivery->winners, std::back_inserter(winners));
        gave_up_ranges = gave_up_ranges || (delivery->ranges_left == 0 && is_down(engine_.state.card.state()));
        if (next_nonce > 0) call_times.push_back(engine_.clock.now() - called_at_);
        called_at_ = engine_.clock.now();
        queue.post(worker_, {next_nonce, range_size_}, target, WorkQueue::Wait::for_room);
        next_nonce += range_size_;
    }
    engine_.step();
    engine_.state.watchdog.check();
}

void FakeHost::mine_for(Clock::duration time) {
    for (const Clock::time_point end = engine_.clock.now() + time; engine_.clock.now() < end;) step();
}

Clock::duration FakeHost::mine_until(const std::function<bool()>& done) {
    const Clock::time_point start = engine_.clock.now();
    while (!done()) {
        if (engine_.clock.now() - start > 2h) throw std::logic_error{"that would never happen"};
        step();
    }
    return engine_.clock.now() - start;
}

void FakeHost::set_job(const Job& job) {
    engine_.state.queue.set_job(worker_, std::make_shared<const Job>(job));
}

void FakeHost::pause_for(Clock::duration time) {
    std::ranges::copy(engine_.wait(worker_).winners, std::back_inserter(winners));
    for (const Clock::time_point end = engine_.clock.now() + time; engine_.clock.now() < end;) engine_.step();
    called_at_ = engine_.clock.now();
    engine_.state.queue.post(worker_, {next_nonce, range_size_}, target, WorkQueue::Wait::for_room);
    next_nonce += range_size_;
}

void FakeHost::restart(const Job& job) {
    engine_.state.queue.remove_worker(worker_);
    for (int step = 0; step < 30 && !engine_.state.is_at_rest; ++step) engine_.step();
    worker_ = engine_.add_worker(job, WorkQueue::Patience::endless);
    called_at_ = engine_.clock.now();
    gave_up_ranges = true;
}

std::vector<Winner> FakeHost::finish() {
    do std::ranges::copy(engine_.scan(worker_, {next_nonce, 0}), std::back_inserter(winners));
    while (engine_.state.queue.has_ranges());
    std::ranges::sort(winners);
    return winners;
}

}  // namespace cnocl::test
