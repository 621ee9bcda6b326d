#include <fmt/core.h>

#include <algorithm>
#include <future>

#include "backend/engine/heat_guard.hpp"
#include "backend/engine/stream/errors.hpp"
#include "backend/measure/phases.hpp"
#include "backend/plan/host_batch.hpp"
#include "backend/reference/hash.hpp"
#include "cli/cards.hpp"
#include "cli/check.hpp"
#include "opencl/probes/known_answers.hpp"
#include "support/log.hpp"

namespace cnocl::cli {
namespace {

std::string_view points_to(Status status, std::string_view if_wrong) {
    switch (status) {
        case Status::no_work:
        case Status::wrong_result:
            return if_wrong;
        case Status::build_failed:
            return "the driver's compiler: try another driver version";
        case Status::out_of_memory:
            return "too little free memory: close other programs that use the card, or lower intensity";
        case Status::unsupported:
            return "a feature that the card or its driver lacks: mine another algorithm";
        case Status::bad_input:
            return "the config: see cnocl config check";
        default:
            return "a lost, hung or hot card: check its power, riser, fans and overclock";
    }
}

/// One work-group with the settings that mining would use. Its last hash is compared, and so is each final hash.
void check_known_answer(const opencl::Device& device, const Job& job, Settings settings, const RunLimits& limits) {
    settings.intensity = settings.worksize;
    const std::uint32_t last = settings.intensity - 1;
    std::future<Hash> reference = std::async(std::launch::async, reference::hash, job.with_nonce(last));
    Phases phases{device, job.algorithm, settings, SelfTest::on, limits};
    phases.load(job, {0, settings.intensity});
    for (const Phase phase : all_phases) phases.run(phase);
    const Hash expected = reference.get();
    if (const Hash got = phases.hash(last); got != expected) {
        throw Error{Status::wrong_result, fmt::format("expected {}, got {}", to_hex(expected), to_hex(got))};
    }
}

class Checker {
public:
    explicit Checker(const Card& card) : card_{card}, heat_guard_{card.device.description} {}

    /// `check` may fill in the row, and fails it by throwing. It starts once the card is cool enough for `limits`.
    template <typename Check>
    void run(std::string name, std::string_view if_wrong, const RunLimits& limits, Check check) {
        CheckRow& row = rows_.emplace_back(CheckRow{.name = std::move(name)});
        log::info("{}: checking {}", label(card_.device.description), row.name);
        try {
            heat_guard_.wait_until_cool(limits);
            translating_errors([&] { check(row); });
        } catch (const Error& error) {
            row = {row.name, CheckResult::fail, error.what(), std::string{points_to(error.status(), if_wrong)}};
        }
    }

    /// The same for a check that takes the algorithm's plan, unless the config turns the algorithm off.
    template <typename Check>
    void run(std::string name, std::string_view if_wrong, const Algorithm& algorithm, Check check) {
        run(std::move(name), if_wrong, plan_or_nothing(card_.planner, algorithm).limits, [&](CheckRow& row) {
            const Plan plan = card_.planner(algorithm);
            if (plan.streams.empty()) {
                row = {row.name, CheckResult::skip, "the config turns it off"};
            } else {
                check(row, plan);
            }
        });
    }

    [[nodiscard]] bool any_failed() const {
        return std::ranges::count(rows_, CheckResult::fail, &CheckRow::result) > 0;
    }
    [[nodiscard]] const std::vector<CheckRow>& rows() const { return rows_; }

private:
    const Card& card_;
    HeatGuard heat_guard_;
    std::vector<CheckRow> rows_;
};

}  // namespace

std::vector<CheckRow> check_card(const Card& card, const CheckList& list) {
    Checker checker{card};
    const RunLimits limits = strictest_limits(card);
    for (const probes::KnownAnswer& probe : probes::known_answers()) {
        checker.run(std::string{probe.name}, probe.points_to, limits, [&](CheckRow& row) {
            if (const probes::Warning warning = probe.check(card.device)) {
                row = {row.name, CheckResult::warn, *warning,
                       "a known flaw of the driver, in a built-in that mining does not use"};
            }
        });
    }

    const char* const if_wrong = checker.any_failed()
                                     ? "the same cause as the failed probe"
                                     : "the memory clock or, if it fails at stock clocks too, the compiler or cnocl";
    for (const Algorithm& algorithm : list.known_answers) {
        checker.run(std::string{algorithm.name}, if_wrong, algorithm, [&](CheckRow&, const Plan& plan) {
            for (std::size_t i = 0; i < plan.streams.size(); ++i) {
                const Settings& settings = plan.streams[i].settings;
                if (i > 0 && settings == plan.streams[i - 1].settings) continue;
                check_known_answer(card.device, sample_job(algorithm), settings, plan.limits);
            }
        });
    }

    const char* const if_wrong_under_load = checker.any_failed() ? "the same cause as the failures above"
                                                                 : "the overclock, heat or power: lower the clocks";
    for (const Algorithm& algorithm : list.under_load) {
        checker.run(fmt::format("load {}", algorithm.name), if_wrong_under_load, algorithm,
                    [&](CheckRow& row, const Plan&) { check_under_load(card, algorithm, list.load_time, row); });
    }
    return checker.rows();
}

}  // namespace cnocl::cli
