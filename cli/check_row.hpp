#pragma once

#include <optional>
#include <string>
#include <vector>

#include "backend/config/json.hpp"
#include "backend/core/algorithm.hpp"

namespace cnocl::cli {

/// One row of a check, before it has run: a probe, an algorithm's known answer, or an algorithm at full load.
struct CheckStep {
    /// "aes", "cn/2" or "load cn/2".
    [[nodiscard]] std::string name() const { return load_seconds > 0 ? "load " + subject : subject; }

    std::string subject;  ///< A probe's name or an algorithm's.
    double load_seconds = 0;
};

/// The probes, a known answer for each of `algorithms`, and `load_seconds` for each of `under_load`.
[[nodiscard]] std::vector<CheckStep> check_steps(std::span<const Algorithm> algorithms,
                                                 std::span<const Algorithm> under_load, double load_seconds);

enum class CheckResult { pass, fail, skip, warn };

struct CheckRow {
    std::string name;
    CheckResult result = CheckResult::pass;
    std::string detail;     ///< What was found, if there is anything to say.
    std::string points_to;  ///< After a failure or a warning: what to suspect, and what to try.

    // Only after a wrong hash that repeats.
    bool is_plainest_right = false;
    std::string cure;  ///< The config's keys with which the card computes correctly, if that is known.

    // Only under load.
    std::optional<double> hashes_per_s;
    std::optional<double> watts;
    std::optional<double> highest_celsius;
    bool was_too_hot = false;
};

[[nodiscard]] std::string_view name_of(CheckResult result);
[[nodiscard]] Json row_to_json(const CheckRow& row);

}  // namespace cnocl::cli
