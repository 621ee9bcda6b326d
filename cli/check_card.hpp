#pragma once

#include "backend/engine/heat_guard.hpp"
#include "backend/measure/diagnosis.hpp"
#include "backend/plan/device_selection.hpp"
#include "cli/check_row.hpp"

namespace cnocl::cli {

/// Runs the steps of a check on one card, and after a wrong hash looks for its cause.
class CardChecker {
public:
    explicit CardChecker(const Card& card) : card_{card}, heat_guard_{card.device.description} {}

    /// It starts once the card is cool enough. A failure is a row too, and so is a step that Ctrl-C has ended.
    [[nodiscard]] CheckRow run(const CheckStep& step);

private:
    void check_probe(const CheckStep& step, CheckRow& row);
    void check_algorithm(const CheckStep& step, CheckRow& row);
    void blame(const Diagnosis& diagnosis, bool was_under_load, CheckRow& row);

    const Card& card_;
    HeatGuard heat_guard_;
    KnobValues last_cure_;  ///< One fault of the compiler usually spoils many algorithms.
};

}  // namespace cnocl::cli
