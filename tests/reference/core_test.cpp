#include <doctest/doctest.h>

#include <initializer_list>
#include <ostream>
#include <utility>

#include "backend/core/job.hpp"
#include "backend/reference/hash.hpp"
#include "support/error.hpp"

namespace cnocl {
namespace {

/// Whether the action is refused as bad input, with `cause` in the message.
template <typename Action>
bool refused(const Action& action, std::string_view cause) {
    try {
        action();
    } catch (const Error& error) {
        return error.status() == Status::bad_input && std::string_view{error.what()}.find(cause) != std::string::npos;
    }
    return false;
}

TEST_CASE("each algorithm is found by its name and by its id") {
    REQUIRE(algorithms().size() == 21);
    for (const Algorithm& algorithm : algorithms()) {
        CHECK(find_algorithm(algorithm.name) == &algorithm);
        CHECK(find_algorithm(algorithm.id) == &algorithm);
    }
}

TEST_CASE("the miners' aliases are understood in any letter case") {
    const std::initializer_list<std::pair<std::string_view, std::string_view>> cases{
        {"cn", "cn/0"},
        {"CN/GPU", "cn/gpu"},
        {"Ryo", "cn/gpu"},
        {"cryptonight-monerov7", "cn/1"},
        {"cryptonight_v8", "cn/2"},
        {"cryptonight_masari", "cn/fast"},
        {"masari", "cn/half"},
        {"cryptonight_v8_reversewaltz", "cn/rwz"},
        {"cn/conceal", "cn/ccx"},
        {"cn-lite", "cn-lite/0"},
        {"cryptonight-aeonv7", "cn-lite/1"},
        {"cryptonight_haven", "cn-heavy/xhv"},
        {"cn-ultralite", "cn-pico"},
        {"cn-pico/trtl", "cn-pico"},
        {"cn/ultra", "cn-pico/tlo"},
        {"cn-extremelite/upx2", "cn/upx2"},
    };
    for (const auto& entry : cases) CHECK(algorithm_named(entry.first).name == entry.second);
}

TEST_CASE("other algorithms are not taken for ours") {
    for (const char* name :
         {"", "cn/", "cn-heavy/", "cryptonight_", "cn/3", "rx/0", "cryptonight_lite_v7_xor", "cryptonight_superfast"}) {
        CHECK(find_algorithm(name) == nullptr);
    }
    for (const std::uint32_t id : {0U, 0x72151200U, 0x6C150001U, 0x63150001U}) CHECK(find_algorithm(id) == nullptr);
    CHECK(refused([] { (void)algorithm_named("cn/3"); }, "(cnocl has cn/0, cn/1"));
    CHECK(refused([] { (void)algorithm_named("cn-pco"); }, R"("cn-pco": did you mean "cn-pico")"));
}

TEST_CASE("a shrunken algorithm keeps its share of the scratchpad and its access size") {
    CHECK(algorithm_named("cn/2").shrunken(4096, 3).mask == 0xFF0);
    CHECK(algorithm_named("cn-pico").shrunken(4096, 3).mask == 0x7F0);
    CHECK(algorithm_named("cn/gpu").shrunken(4096, 3).mask == 0xFC0);
    for (const std::uint32_t bytes : {0U, 512U, 3000U, 1U << 22}) {
        CHECK(refused([=] { (void)algorithm_named("cn/2").shrunken(bytes, 1); }, "power of two"));
    }
}

TEST_CASE("a hash meets a target when its last eight bytes are strictly below it") {
    Hash hash{};
    hash.fill(0xFF);
    for (std::uint8_t i = 0; i < 8; ++i) hash[24U + i] = i + 1;
    CHECK_FALSE(meets(hash, 0x0807060504030201));
    CHECK(meets(hash, 0x0807060504030202));
    CHECK_FALSE(meets(Hash{}, 0));
    CHECK(target_for(1) == 0xFFFFFFFFFFFFFFFF);
    CHECK(target_for(60000) == 307445734561825);
    CHECK(refused([] { (void)target_for(0); }, "difficulty"));
}

TEST_CASE("the nonce is bytes 39 to 42, little-endian") {
    const Job job = Job{algorithm_named("cn/0"), Bytes(44, 0xAA)}.with_nonce(0x84030201);
    CHECK(to_hex(ByteView{job.blob}.subspan(38)) == "aa01020384aa");
    CHECK(job.nonce() == 0x84030201);
    CHECK(Job{job.algorithm, Bytes(42, 0xAA)}.nonce() == 0);
}

TEST_CASE("blobs and ranges past their limits are refused") {
    const auto job = [](const char* name, std::size_t bytes) { return Job{algorithm_named(name), Bytes(bytes)}; };
    CHECK_NOTHROW(check_hashable(job("cn/0", 0)));
    CHECK_NOTHROW(check_scannable(job("cn/1", 43)));
    CHECK_NOTHROW(check_scannable(job("cn/0", 407)));
    CHECK(refused([&] { (void)reference::hash(job("cn/1", 42)); }, "too short"));
    CHECK(refused([&] { (void)reference::hash(job("cn/0", 408)); }, "too long"));
    CHECK(refused([&] { (void)job("cn/0", 42).with_nonce(1); }, "too short to hold a nonce"));

    CHECK_NOTHROW(check_range({0, std::uint64_t{1} << 32}));
    CHECK_NOTHROW(check_range({0xFFFFFFFF, 1}));
    CHECK(refused([] { check_range({0xFFFFFFFF, 2}); }, "past the last nonce"));
    CHECK(refused([] { check_range({1, ~std::uint64_t{0}}); }, "past the last nonce"));
}

}  // namespace
}  // namespace cnocl
