#include "cli/check_card.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "backend/engine/stream/errors.hpp"
#include "backend/engine/stream/stages.hpp"
#include "cli/cards.hpp"
#include "cli/check_load.hpp"
#include "opencl/probes/known_answers.hpp"
#include "support/log.hpp"
#include "support/process.hpp"

namespace cnocl::cli {
namespace {

/// For any failure but a wrong hash.
const char* suspect_of(Status status) {
    switch (status) {
        case Status::build_failed:
            return "the driver's compiler: see its message below";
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

/// As the members of an entry in the config.
std::string members_text(const KnobValues& values) {
    const std::string object = json_text(values_to_json(values), 0);
    return object.substr(2, object.size() - 5);
}

}  // namespace

CheckRow CardChecker::run(const CheckStep& step) {
    CheckRow row{step.name()};
    try {
        if (os::interrupted()) throw Error{Status::cancelled, ""};
        log::info("{}: checking {}", label(card_.device.description), row.name);
        translating_errors(
            [&] { find_algorithm(step.subject) != nullptr ? check_algorithm(step, row) : check_probe(step, row); });
    } catch (const Error& error) {
        if (error.status() == Status::cancelled) return {row.name, CheckResult::skip, error.what()};
        row.result = CheckResult::fail;
        row.detail += (row.detail.empty() ? "" : "; then ") + std::string{error.what()};
        if (row.points_to.empty()) row.points_to = suspect_of(error.status());
    }
    return row;
}

void CardChecker::check_probe(const CheckStep& step, CheckRow& row) {
    heat_guard_.wait_until_cool(strictest_limits(card_));
    for (const probes::KnownAnswer& probe : probes::known_answers()) {
        try {
            if (const probes::Warning warning = probe.name == step.subject ? probe.check(card_.device) : std::nullopt) {
                row = {row.name, CheckResult::warn, *warning,
                       "a known flaw of the driver, in a built-in that mining does not use"};
            }
        } catch (const Error& error) {
            if (error.status() == Status::wrong_result) row.points_to = probe.points_to;
            throw;
        }
    }
}

void CardChecker::check_algorithm(const CheckStep& step, CheckRow& row) {
    const Algorithm& algorithm = algorithm_named(step.subject);
    const Plan plan = card_.planner(algorithm);
    if (plan.streams.empty()) {
        row = {row.name, CheckResult::skip, "the config turns it off"};
        return;
    }
    heat_guard_.wait_until_cool(plan.limits);
    HashTest test{card_.device, {}, {}, plan.limits};
    const auto aim_at_last_slot = [&](const Settings& settings) {
        test.settings = settings;
        test.job = sample_job(algorithm).with_nonce(settings.intensity - 1);
    };
    aim_at_last_slot(plan.streams.front().settings);
    std::optional<std::uint32_t> wrong_nonce;
    try {
        if (step.load_seconds > 0) return check_under_load(card_, algorithm, step.load_seconds, row, wrong_nonce);
        std::vector<Settings> kinds = plan.settings();
        kinds.erase(std::unique(kinds.begin(), kinds.end()), kinds.end());
        for (const Settings& settings : kinds) {
            aim_at_last_slot(sized_for(1, settings));
            if (const std::optional<std::string> wrong = find_wrong_hash(test))
                throw Error{Status::wrong_result, *wrong};
        }
    } catch (const Error& error) {
        if (error.status() != Status::wrong_result) throw;
        row = {row.name, CheckResult::fail, error.what()};
        if (wrong_nonce) test.job = test.job.with_nonce(*wrong_nonce);
        log::info("{}: a wrong hash; looking for its cause", label(card_.device.description));
        blame(diagnose(test, last_cure_), step.load_seconds > 0, row);
    }
}

void CardChecker::blame(const Diagnosis& diagnosis, bool was_under_load, CheckRow& row) {
    row.detail += fmt::format("; {} of {} more tries were wrong{}", diagnosis.wrong_tries, diagnosis.tries,
                              diagnosis.repeats ? " in the same way" : "");
    if (diagnosis.first_wrong_phase) row.detail += fmt::format(", first in {}", name(*diagnosis.first_wrong_phase));
    if (!diagnosis.repeats && !diagnosis.is_plainest_right) {
        const bool is_memory = diagnosis.first_wrong_phase == Phase::cn1 && !row.name.ends_with("cn/gpu");
        row.points_to =
            fmt::format("the overclock{}, since the fault does not repeat: lower the {}",
                        was_under_load ? ", heat or power" : "", is_memory ? "memory clock first" : "clocks");
        return;
    }
    row.is_plainest_right = diagnosis.is_plainest_right;
    row.detail += fmt::format("; the plainest kernel is {}", diagnosis.is_plainest_right ? "right" : "wrong too");
    if (!diagnosis.is_plainest_right) {
        row.points_to = "the driver's compiler or cnocl: try another driver version, and run cnocl report";
    } else if (diagnosis.cure.empty()) {
        row.points_to = "the driver's compiler: no setting avoids it, but mining falls back to the plainest kernel";
    } else {
        row.cure = members_text(last_cure_ = diagnosis.cure);
        row.points_to = "the driver's compiler: avoid it with " + row.cure;
    }
}

}  // namespace cnocl::cli
