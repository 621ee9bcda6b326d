#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <vector>

#include "backend/core/job.hpp"
#include "backend/plan/device_selection.hpp"

namespace cnocl::cli {

struct CheckOptions {
    DeviceChoice choice;
    std::vector<std::string> algorithms;
    std::uint32_t seconds = 0;
    bool json = false;
};

/// `cnocl check`: finds out whether each card computes correctly.
void run_check(const CheckOptions& options);

struct CheckList {
    std::vector<Algorithm> known_answers;
    std::vector<Algorithm> under_load;
    std::chrono::duration<double> load_time{};  ///< For each of those.
};

enum class CheckResult { pass, fail, skip, warn };

struct CheckRow {
    std::string name;
    CheckResult result = CheckResult::pass;
    std::string detail;     ///< What was found, if there is anything to say.
    std::string points_to;  ///< After a failure or a warning: what to suspect, and what to try.
    bool was_too_hot = false;
};

/// One row for each probe and each entry of the list, in the same order on every card.
[[nodiscard]] std::vector<CheckRow> check_card(const Card& card, const CheckList& list);

/// Mines at full load for about `time`, and says in the row how much was compared. If the card had to pause for its
/// heat, the row is a warning. Throws Error at the first fault.
void check_under_load(const Card& card, const Algorithm& algorithm, std::chrono::duration<double> time, CheckRow& row);

}  // namespace cnocl::cli
