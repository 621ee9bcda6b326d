#include "backend/engine/dispatcher.hpp"

#include "backend/engine/faults.hpp"
#include "backend/engine/gauge.hpp"
#include "backend/engine/pipeline.hpp"
#include "backend/engine/recovery.hpp"
#include "support/log.hpp"

namespace cnocl {
namespace {

using namespace std::chrono_literals;

constexpr auto status_period = 60s;
constexpr auto longest_setup = 5min;  // Compilers can be very slow.
constexpr auto longest_gauging = 60s;
constexpr auto longest_teardown = 30s;

class Dispatcher {
public:
    Dispatcher(Board& board, const Card& card, OnFault on_fault) : board_{board}, card_{card}, on_fault_{on_fault} {}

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
        if (pipeline_) {
            board_.promise(pipeline_->deadline());
            pipeline_->advance();
            if (pipeline_->has_worked()) recovery_->note_success();
        }
        const std::optional<Algorithm> due = board_.due_algorithm();
        if (due && (!pipeline_ || pipeline_->algorithm() != *due)) {
            if (pipeline_ && !pipeline_->idle()) return;
            set_up(*due);
        }
        if (pipeline_) pipeline_->feed();
    }

    bool rest() {
        const bool busy = pipeline_ && !pipeline_->idle();
        board_.promise(busy ? pipeline_->deadline() : Clock::now() + longest_teardown);
        return board_.rest(busy ? pipeline_->patience() : 1s);
    }

    void set_up(const Algorithm& algorithm) {
        board_.promise(Clock::now() + longest_setup);
        pipeline_.reset();
        algorithm_ = algorithm;
        if (!recovery_ || recovery_->algorithm() != algorithm) {
            recovery_.reset();
            recovery_.emplace(card_.device.description, algorithm, announced_plan(), [this](std::uint64_t wanted) {
                board_.promise(Clock::now() + longest_gauging);
                return gauge_memory(card_.device, wanted);
            });
        }
        if (!context_) context_.emplace(card_.device.handle);
        pipeline_ = std::make_unique<Pipeline>(board_, *context_, card_.device, algorithm, recovery_->plan());
    }

    [[nodiscard]] Plan announced_plan() const {
        Plan plan = card_.planner(algorithm_);
        if (plan.streams.empty()) throw Error{Status::bad_input, plan.summary};
        if (!plan.summary.empty()) log::info("{}", plan.summary);
        for (const std::string& note : plan.notes) log::info("{}: {}", board_.label(), note);
        return plan;
    }

    /// Every fault costs the context and all work in flight, since neither can be trusted after one.
    void respond(const Error& fault) {
        tear_down();
        if (fault.status() == Status::wrong_result || fault.status() == Status::device_failed) {
            board_.locked([](Statistics& statistics) { ++statistics.errors; });
        }
        try {
            if (on_fault_ == OnFault::stop || !recovery_ || board_.hung()) throw fault;
            pause(recovery_->respond(fault));
        } catch (const Error& last_word) {
            recovery_.reset();
            board_.fail(algorithm_, last_word);
        }
        board_.stir();
    }

    /// Ends early if the board is closed.
    void pause(Clock::duration time) {
        const Clock::time_point end = Clock::now() + time;
        board_.promise(end + longest_teardown);
        while (Clock::now() < end && board_.rest(end - Clock::now())) {
        }
    }

    void tear_down() {
        if (pipeline_ && !pipeline_->stop()) {
            // Releasing what a hung launch uses would hang too.
            [[maybe_unused]] const Pipeline* const abandoned = pipeline_.release();
        }
        board_.promise(Clock::now() + longest_setup);  // A cn/r build may have to end first.
        pipeline_.reset();
        context_.reset();
        board_.locked([](Statistics& statistics) { statistics.memory_bytes = 0; });
    }

    void report() {
        const Clock::time_point now = Clock::now();
        if (now - reported_at_ < status_period) return;
        const Statistics totals = board_.locked([](const Statistics& statistics) { return statistics; });
        if (!algorithm_.name.empty()) {
            const std::chrono::duration<double> elapsed = now - reported_at_;
            log::info("{}: {} at {:.1f} H/s, {} errors in {} checks", board_.label(), algorithm_.name,
                      static_cast<double>(totals.hashes - reported_hashes_) / elapsed.count(), totals.errors,
                      totals.checks);
        }
        reported_at_ = now;
        reported_hashes_ = totals.hashes;
    }

    Board& board_;
    const Card& card_;
    OnFault on_fault_;
    Algorithm algorithm_;
    std::optional<cl::Context> context_;
    std::optional<Recovery> recovery_;
    std::unique_ptr<Pipeline> pipeline_;
    Clock::time_point reported_at_ = Clock::now();
    std::uint64_t reported_hashes_ = 0;
};

}  // namespace

void dispatch(Board& board, const Card& card, OnFault on_fault) noexcept {
    try {
        Dispatcher{board, card, on_fault}.run();
    } catch (const std::exception& error) {
        log::write(log::Level::error, error.what());
    }
    board.sign_off();
}

}  // namespace cnocl
