#include <doctest/doctest.h>

#include <ostream>

#include "backend/core/algorithm.hpp"

namespace cnocl::test {

TEST_CASE("the spellings of pools and other miners are accepted, and no alias means two algorithms") {
    for (const auto& [spelling, name] : {std::pair{"cn-gpu", "cn/gpu"},
                                         {"cnr", "cn/r"},
                                         {"cryptonight_ccx", "cn/ccx"},
                                         {"cryptonight_upx", "cn/upx2"},
                                         {"CN_HEAVY_XHV", "cn-heavy/xhv"},
                                         {"cnv8_trtl", "cn-pico"},
                                         {"cnv8", "cn/2"},
                                         {"cn_saber", "cn-heavy/tube"},
                                         {"cryptonight-lite/1", "cn-lite/1"},
                                         {"cn/pico/tlo", "cn-pico/tlo"}}) {
        CHECK(algorithm_named(spelling).name == name);
    }
    for (const Algorithm& algorithm : algorithms()) {
        CHECK_FALSE(coins_of(algorithm).empty());
        for (const std::string_view alias : aliases_of(algorithm)) CHECK(algorithm_named(alias).name == algorithm.name);
    }
}

TEST_CASE("a name that has meant two algorithms names both, and an unknown one gets the nearest") {
    using doctest::Contains;
    CHECK_THROWS_WITH(static_cast<void>(algorithm_named("Conceal")), Contains("has meant cn/ccx and cn/gpu"));
    CHECK_THROWS_WITH(static_cast<void>(algorithm_named("cn-haevy")), Contains("did you mean \"cn-heavy/0\""));
    CHECK_THROWS_WITH(static_cast<void>(algorithm_named("cryptonight_gpuu")), Contains("did you mean \"cn/gpu\""));
}

}  // namespace cnocl::test
