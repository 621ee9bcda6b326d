// AMD's profiles, as they are planned for the cards that are compiled for.

#include <doctest/doctest.h>

#include <algorithm>

#include "backend/core/knob_values.hpp"
#include "backend/gpus/limits.hpp"
#include "backend/gpus/profile.hpp"
#include "backend/plan/plan.hpp"
#include "tests/amd/harness/cards.hpp"

namespace cnocl::test {
namespace {

TEST_CASE("every AMD family runs the kernels of one of the cards that are compiled for") {
    std::vector<AmdCard> cards = amd_cards();
    cards.push_back(terascale_card());
    for (const std::string_view family : split_words(amd_profile_rows().front().families)) {
        for (const Algorithm& algorithm : algorithms()) {
            Settings settings = profile_for(family, algorithm).settings;
            settings.intensity = settings.worksize;
            const auto same = [&](const AmdCard& card) {
                opencl::Description roomy = card.description;  // With little memory, work-groups may be smaller.
                roomy.global_mem = roomy.max_alloc = std::uint64_t{1} << 36U;
                Settings planned = default_settings(roomy, algorithm);
                planned.fill_worksize = settings.fill_worksize;  // The plan sizes it for each card.
                return planned == settings;
            };
            CHECK_MESSAGE(std::ranges::any_of(cards, same), std::string{family}, " ", std::string{algorithm.name});
        }
    }
}

TEST_CASE("fill and fold load every compute unit evenly, with one work-group wherever another stream needs room") {
    const auto divide_up = [](std::uint32_t count, std::uint32_t by) { return (count + by - 1) / by; };
    for (const AmdCard& card : amd_cards()) {
        const std::uint32_t units = single_units(card.description);
        for (const Algorithm& algorithm : algorithms()) {
            INFO(card.target, " ", card.division(), " ", std::string{algorithm.name});
            const std::vector<Settings> streams = make_plan(card.description, algorithm).settings();
            const Settings& settings = streams.at(0);
            CHECK(settings.fill_tables == Tables::banked);
            const std::uint32_t groups = divide_up(divide_up(settings.intensity, settings.fill_worksize), units);
            CHECK(groups * settings.fill_worksize < divide_up(settings.intensity, units) + groups);
            if (streams.size() > 1) CHECK(groups == 1);
        }
    }
}

TEST_CASE("a config's small fill_worksize does not get the tables that only one group has room for") {
    const ConfigEntry entry{.values = {{"fill_worksize", 8}}};
    const Plan plan = make_plan(amd_cards().back().description, algorithm_named("cn/2"), {{entry}});
    CHECK(plan.settings().at(0).fill_tables == Tables::four);
}

}  // namespace
}  // namespace cnocl::test
