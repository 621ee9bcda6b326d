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
                                         {"cn-extremelite", "cn/upx2"},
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

TEST_CASE("a name that has meant two algorithms names both, and a misspelt one gets the right spelling") {
    using doctest::Contains;
    CHECK_THROWS_WITH(static_cast<void>(algorithm_named("Conceal")), Contains("has meant cn/ccx and cn/gpu"));
    CHECK_THROWS_WITH(static_cast<void>(algorithm_named("cn-haevy")), Contains("did you mean \"cn-heavy/0\""));
    CHECK_THROWS_WITH(static_cast<void>(algorithm_named("cryptonight_gpuu")), Contains("did you mean \"cn/gpu\""));
}

TEST_CASE("no algorithm is suggested for the name of another, and a coin's name leads to its own") {
    for (const char* name : {"cn/dark", "cn/3", "cn-lite/2", "cn/xtl", "cn/wow", "ethash", "x", ""})
        CHECK(advice_on_name(name) == "ask the pool for the algorithm's name");
    CHECK(advice_on_name("kawpow").starts_with("that is KawPow"));
    CHECK(advice_on_name("rx/0").starts_with("that is RandomX"));
    CHECK(advice_on_name("uplexa").starts_with("that is a coin, which has used cn/upx2;"));
    CHECK(advice_on_name("X-Cash").starts_with("that is a coin, which has used cn/double;"));
}

}  // namespace cnocl::test
