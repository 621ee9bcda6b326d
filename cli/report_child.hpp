#pragma once

#include <chrono>
#include <string>

#include "backend/plan/device_selection.hpp"
#include "cli/check_row.hpp"

/// Each row of a report runs in a process of its own, which a driver may abort or hang.
namespace cnocl::cli {

inline constexpr const char* report_child_command = "report-row";

/// What became of a row.
struct ChildRow {
    std::string row;  ///< As JSON text. If the process gave none, a failed row that says how it ended.
    std::string log;  ///< The end of whatever else it printed.
    bool has_hung = false;
};

[[nodiscard]] ChildRow check_in_child(const DeviceChoice& card, const CheckStep& step, std::chrono::seconds limit);

/// The child's side.
[[noreturn]] void serve_report_row(const DeviceChoice& card, const CheckStep& step);

}  // namespace cnocl::cli
