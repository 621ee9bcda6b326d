#include "cli/algos.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "backend/config/json.hpp"
#include "cli/output.hpp"
#include "support/table.hpp"

namespace cnocl::cli {

void run_algos(bool json) {
    Json list = Json::array();
    std::vector<TableRow> rows{{"name", "scratchpad", "coins, now or earlier; other names"}};
    for (const Algorithm& algorithm : algorithms()) {
        list.push_back({{"name", algorithm.name},
                        {"aliases", aliases_of(algorithm)},
                        {"coins", coins_of(algorithm)},
                        {"scratchpad_bytes", algorithm.scratchpad_bytes}});
        rows.push_back({std::string{algorithm.name}, fmt::format("{} KiB", algorithm.scratchpad_bytes / 1024),
                        fmt::format("{}", fmt::join(coins_of(algorithm), ", "))});
        rows.push_back({"", "", fmt::format("  {}", fmt::join(aliases_of(algorithm), " "))});
    }
    print_now(json ? json_text({{"algos", list}}, 2)
                   : table_text(rows, "<><") +
                         "\nIn any name, \"cn\" and \"cryptonight\" are the same, and so are -, _, / and nothing.\n"
                         "Coins change their algorithms, so go by what your pool says.\n");
}

}  // namespace cnocl::cli
