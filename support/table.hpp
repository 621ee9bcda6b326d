#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace cnocl {

using TableRow = std::vector<std::string>;

/// The rows in columns, for a terminal. `alignment` has a '<' or a '>' for each column.
[[nodiscard]] std::string table_text(const std::vector<TableRow>& rows, std::string_view alignment);

/// A rate with as many decimals as it deserves: "11530", "38.2", "0.914".
[[nodiscard]] std::string rate_text(double rate);

}  // namespace cnocl
