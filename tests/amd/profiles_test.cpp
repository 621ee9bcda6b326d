// The cards that are compiled for must stand for all of AMD's profiles.

#include <doctest/doctest.h>

#include <algorithm>

#include "backend/core/knob_values.hpp"
#include "backend/gpus/profile.hpp"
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
                return default_settings(roomy, algorithm) == settings;
            };
            CHECK_MESSAGE(std::ranges::any_of(cards, same), std::string{family}, " ", std::string{algorithm.name});
        }
    }
}

}  // namespace
}  // namespace cnocl::test
