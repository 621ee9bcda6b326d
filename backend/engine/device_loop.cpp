#include "backend/engine/device_loop.hpp"

#include "backend/engine/recovery.hpp"
#include "backend/engine/scheduler.hpp"
#include "backend/engine/stream/errors.hpp"
#include "backend/engine/stream/free_memory.hpp"
#include "support/log.hpp"

namespace cnocl {
namespace {

using namespace std::chrono_literals;

constexpr auto status_period = 60s;
constexpr auto longest_setup = 5min;  // Compilers can be very slow.
constexpr auto longest_gauging = 60s;
constexpr auto longest_teardown = 30s;

class DeviceLoop {
public:
    DeviceLoop(WorkQueue& queue, const Card& card, OnFault on_fault)
        : work_queue_{queue}, card_{card}, on_fault_{on_fault} {}

    void run() {
        do {
            try {
                translating_errors([this] { step(); });
            } catch (const Error& fault) {
                respond(fault);
            } catch (const std::exception& fault) {
                respond(Error{Status::device_failed, fault.what()});
            }
            report();
        } while (rest());
        tear_down();
    }

private:
    void step() {
        if (scheduler_) {
            work_queue_.promise(scheduler_->deadline());
            scheduler_->advance();
            if (scheduler_->has_worked()) recovery_->note_success();
        }
        const std::optional<Algorithm> due = work_queue_.due_algorithm();
        if (due && (!scheduler_ || scheduler_->algorithm() != *due)) {
            if (scheduler_ && !scheduler_->idle()) return;
            set_up(*due);
        }
        if (scheduler_) scheduler_->feed();
    }

    bool rest() {
        const bool busy = scheduler_ && !scheduler_->idle();
        work_queue_.promise(busy ? scheduler_->deadline() : Clock::now() + longest_teardown);
        return work_queue_.rest(busy ? scheduler_->patience() : 1s);
    }

    void set_up(const Algorithm& algorithm) {
        work_queue_.promise(Clock::now() + longest_setup);
        scheduler_.reset();
        algorithm_ = algorithm;
        if (!recovery_ || recovery_->algorithm() != algorithm) {
            recovery_.reset();
            recovery_.emplace(card_.device.description, algorithm, announced_plan(), [this](std::uint64_t wanted) {
                work_queue_.promise(Clock::now() + longest_gauging);
                return measure_free_memory(card_.device, wanted);
            });
        }
        if (!context_) context_.emplace(card_.device.handle);
        scheduler_ = std::make_unique<Scheduler>(work_queue_, *context_, card_.device, algorithm, recovery_->plan());
    }

    [[nodiscard]] Plan announced_plan() const {
        Plan plan = card_.planner(algorithm_);
        if (plan.streams.empty()) throw Error{Status::bad_input, plan.summary};
        if (!plan.summary.empty()) log::info("{}", plan.summary);
        for (const std::string& note : plan.notes) log::info("{}: {}", work_queue_.label(), note);
        return plan;
    }

    /// Every fault costs the context and all work in flight, since neither can be trusted after one.
    void respond(const Error& fault) {
        tear_down();
        if (fault.status() == Status::wrong_result || fault.status() == Status::device_failed) {
            work_queue_.locked([](Statistics& statistics) { ++statistics.errors; });
        }
        try {
            if (on_fault_ == OnFault::stop || !recovery_ || work_queue_.hung()) throw fault;
            pause(recovery_->respond(fault));
        } catch (const Error& last_word) {
            recovery_.reset();
            work_queue_.fail(algorithm_, last_word);
        }
        work_queue_.stir();
    }

    /// Ends early if the queue is closed.
    void pause(Clock::duration time) {
        const Clock::time_point end = Clock::now() + time;
        work_queue_.promise(end + longest_teardown);
        while (Clock::now() < end && work_queue_.rest(end - Clock::now())) {
        }
    }

    void tear_down() {
        if (scheduler_ && !scheduler_->stop()) {
            // Releasing what a hung launch uses would hang too.
            [[maybe_unused]] const Scheduler* const abandoned = scheduler_.release();
        }
        work_queue_.promise(Clock::now() + longest_setup);  // A cn/r build may have to end first.
        scheduler_.reset();
        context_.reset();
        work_queue_.locked([](Statistics& statistics) { statistics.memory_bytes = 0; });
    }

    void report() {
        const Clock::time_point now = Clock::now();
        if (now - reported_at_ < status_period) return;
        const Statistics totals = work_queue_.locked([](const Statistics& statistics) { return statistics; });
        if (!algorithm_.name.empty()) {
            const std::chrono::duration<double> elapsed = now - reported_at_;
            log::info("{}: {} at {:.1f} H/s, {} errors in {} checks", work_queue_.label(), algorithm_.name,
                      static_cast<double>(totals.hashes - reported_hashes_) / elapsed.count(), totals.errors,
                      totals.checks);
        }
        reported_at_ = now;
        reported_hashes_ = totals.hashes;
    }

    WorkQueue& work_queue_;
    const Card& card_;
    OnFault on_fault_;
    Algorithm algorithm_;
    std::optional<cl::Context> context_;
    std::optional<Recovery> recovery_;
    std::unique_ptr<Scheduler> scheduler_;
    Clock::time_point reported_at_ = Clock::now();
    std::uint64_t reported_hashes_ = 0;
};

}  // namespace

void dispatch(WorkQueue& queue, const Card& card, OnFault on_fault) noexcept {
    try {
        DeviceLoop{queue, card, on_fault}.run();
    } catch (const std::exception& error) {
        log::write(log::Level::error, error.what());
    }
    queue.sign_off();
}

}  // namespace cnocl
