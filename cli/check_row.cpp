#include "cli/check_row.hpp"

#include <nlohmann/json.hpp>

#include "opencl/probes/known_answers.hpp"

namespace cnocl::cli {

std::vector<CheckStep> check_steps(std::span<const Algorithm> algorithms, std::span<const Algorithm> under_load,
                                   double load_seconds) {
    std::vector<CheckStep> steps;
    for (const probes::KnownAnswer& probe : probes::known_answers()) steps.push_back({std::string{probe.name}});
    for (const Algorithm& algorithm : algorithms) steps.push_back({std::string{algorithm.name}});
    for (const Algorithm& algorithm : under_load) {
        if (load_seconds > 0) steps.push_back({std::string{algorithm.name}, load_seconds});
    }
    return steps;
}

std::string_view name_of(CheckResult result) {
    constexpr std::array names{"pass", "fail", "skip", "warn"};
    return names.at(static_cast<std::size_t>(result));
}

Json row_to_json(const CheckRow& row) {
    Json object{
        {"name", row.name}, {"result", name_of(row.result)}, {"detail", row.detail}, {"points_to", row.points_to}};
    if (!row.cure.empty()) object["cure"] = parse_json("{" + row.cure + "}");
    if (!row.hashes_per_s) return object;
    object.update({{"hashes_per_s", *row.hashes_per_s},
                   {"watts", or_null(row.watts)},
                   {"hashes_per_joule", row.watts ? Json(*row.hashes_per_s / *row.watts) : Json()},
                   {"highest_celsius", or_null(row.highest_celsius)}});
    return object;
}

}  // namespace cnocl::cli
