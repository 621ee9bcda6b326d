#include "backend/measure/phases.hpp"

#include <fmt/core.h>

#include <chrono>
#include <tuple>

#include "backend/engine/heat_guard.hpp"
#include "backend/engine/stream/errors.hpp"
#include "backend/engine/stream/feature_test.hpp"
#include "backend/engine/stream/opencl_stream.hpp"
#include "support/wakeup.hpp"

namespace cnocl {

struct Phases::Parts {
    Parts(const opencl::Device& device, const Algorithm& algorithm, const Settings& settings, SelfTest test,
          const RunLimits& run_limits)
        : cache{device, test}, heat_guard{device.description}, limits{run_limits} {
        heat_guard.wait_until_cool(limits);
        const bool tested = test == SelfTest::on;
        stream.configure(algorithm,
                         tested ? without_failing_features(cache.context(), device, algorithm, settings) : settings,
                         false);
        stream.reserve(settings.intensity);
    }

    void check_sound() const {
        if (!stream.idle()) throw Error{Status::device_failed, "the last batch failed; open the device again"};
    }

    /// Throws unless `phase` has run and the slot is one of the batch.
    void require(Phase phase, std::uint32_t slot) const {
        check_sound();
        if (phases_done <= static_cast<std::size_t>(phase)) {
            throw Error{Status::bad_input, fmt::format("there is nothing to read yet: run {} first", name(phase))};
        }
        if (slot >= hashes) {
            throw Error{Status::bad_input, fmt::format("there is no slot {} in a batch of {} hashes", slot, hashes)};
        }
    }

    KernelCache cache;
    OpenclStream stream{cache};
    HeatGuard heat_guard;
    RunLimits limits;
    std::uint32_t hashes = 0;  ///< 0 while no batch is loaded.
    std::size_t phases_done = 0;
    bool hung = false;
};

Phases::Phases(const opencl::Device& device, const Algorithm& algorithm, const Settings& settings, SelfTest test,
               const RunLimits& limits)
    : parts_{translating_errors([&] { return std::make_unique<Parts>(device, algorithm, settings, test, limits); })} {}

Phases::~Phases() {
    if (parts_->hung) std::ignore = parts_.release();  // Releasing what a hung launch uses would hang too.
}

void Phases::load(const Job& job, Range range) {
    check_hashable(job);
    check_range(range);
    const std::uint32_t intensity = parts_->stream.settings().intensity;
    if (range.count == 0 || range.count > intensity) {
        throw Error{Status::bad_input, fmt::format("a batch holds 1 to {} hashes, not {}", intensity, range.count)};
    }
    Algorithm built = parts_->stream.kernels().algorithm();
    built.iterations = job.algorithm.iterations;
    if (job.algorithm != built || built.iterations == 0) {
        throw Error{Status::bad_input, fmt::format("these kernels were built for {}, and cannot run this {} job",
                                                   built.name, job.algorithm.name)};
    }
    parts_->check_sound();

    parts_->hashes = 0;
    parts_->phases_done = 0;
    translating_errors([&] {
        if (built.quirks.program) parts_->stream.kernels().heights().build(job.height);
        parts_->stream.choose_kernels(job);
        parts_->stream.start({.job = std::make_shared<const Job>(job), .parts = {{range}}}, 1);
    });
    parts_->hashes = static_cast<std::uint32_t>(range.count);
}

double Phases::run(Phase phase) {
    if (parts_->hashes == 0 || parts_->phases_done != static_cast<std::size_t>(phase)) {
        throw Error{Status::bad_input, fmt::format("{} is not due: load a batch, then run cn0, cn1, cn2 and finalize, "
                                                   "once each and in that order",
                                                   name(phase))};
    }
    OpenclStream& stream = parts_->stream;
    translating_errors([&] {
        while (true) {
            parts_->heat_guard.wait_until_cool(parts_->limits);
            stream.advance(phase);
            if (stream.idle()) break;
            parts_->hung = Clock::now() > stream.deadline();
            if (parts_->hung) throw Error{Status::device_failed, "the device stopped answering"};
            os::sleep_for(std::chrono::microseconds{500});
        }
    });
    ++parts_->phases_done;
    return stream.take_times().seconds[phase];
}

State Phases::state(std::uint32_t slot) {
    parts_->require(Phase::cn0, slot);
    return translating_errors([&] { return parts_->stream.read_state(slot); });
}

Bytes Phases::scratchpad(std::uint32_t slot) {
    parts_->require(Phase::cn0, slot);
    return translating_errors([&] { return parts_->stream.read_scratchpad(slot); });
}

Hash Phases::hash(std::uint32_t slot) {
    parts_->require(Phase::finalize, slot);
    return translating_errors([&] { return parts_->stream.read_results().at(slot).hash; });
}

}  // namespace cnocl
