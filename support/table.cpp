#include "support/table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "support/text.hpp"

namespace cnocl {

std::string table_text(const std::vector<TableRow>& rows, std::string_view alignment) {
    std::vector<std::size_t> widths(alignment.size());
    for (const TableRow& row : rows) {
        for (std::size_t i = 0; i < row.size(); ++i) widths.at(i) = std::max(widths.at(i), row[i].size());
    }
    std::string text;
    for (const TableRow& row : rows) {
        std::string line;
        for (std::size_t i = 0; i < row.size(); ++i) {
            const std::string padding(widths[i] - row[i].size(), ' ');
            line += (alignment[i] == '>' ? padding + row[i] : row[i] + padding) + "  ";
        }
        text += printable(line.erase(line.find_last_not_of(' ') + 1)) + '\n';
    }
    return text;
}

std::string rate_text(double rate) {
    const int decimals = rate > 0 ? 3 - static_cast<int>(std::floor(std::log10(rate))) : 0;
    return fmt::format("{:.{}f}", rate, std::clamp(decimals, 0, 3));
}

}  // namespace cnocl
