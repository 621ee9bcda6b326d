#include <doctest/doctest.h>
#include <fmt/core.h>

#include <bit>
#include <map>
#include <random>

#include "backend/reference/aes.hpp"
#include "backend/reference/dispatch.hpp"
#include "backend/reference/final_hashes.hpp"
#include "backend/reference/gpu.hpp"
#include "backend/reference/program.hpp"
#include "backend/reference/steps.hpp"
#include "tests/reference/instruction_sets.hpp"
#include "tests/support/sha256.hpp"
#include "tests/support/vectors.hpp"

namespace cnocl::reference {
namespace {

using Json = nlohmann::json;

const Json& primitives(const char* list) {
    static const Json all = test::load_vectors("primitives.json");
    REQUIRE_FALSE(all.at(list).empty());
    return all.at(list);
}

std::string field(const Json& vector, const char* key) {
    return vector.at(key).get<std::string>();
}

std::uint64_t number(const Json& vector, const char* key) {
    return std::stoull(field(vector, key), nullptr, 16);
}

template <typename T>
T value(const Json& vector, const char* key) {
    const Bytes bytes = from_hex(field(vector, key));
    REQUIRE(bytes.size() == sizeof(T));
    return load<T>(bytes.data());
}

template <typename T>
auto bytes_of(const T& object) {
    return std::bit_cast<std::array<std::uint8_t, sizeof(T)>>(object);
}

template <typename T>
std::string hex(const T& object) {
    return to_hex(bytes_of(object));
}

std::string listing(const Program& program) {
    constexpr std::array names{"MUL", "ADD", "SUB", "ROR", "ROL", "XOR"};
    std::string result;
    for (const Instruction& step : program) {
        result += fmt::format("{} {} {}", names.at(static_cast<std::size_t>(step.op)), step.dst, step.src);
        result += step.op == Op::add ? fmt::format(" {:08x};", step.constant) : ";";
    }
    result.pop_back();
    return result;
}

TEST_CASE("the AES round, the tube round and the key schedule") {
    for (const Json& v : primitives("aes_round")) {
        const auto x = value<Block>(v, "x");
        const auto key = value<Block>(v, "k");
        for (const InstructionSet set : supported_sets()) {
            INFO("instruction set ", static_cast<int>(set));
            Block round{};
            Block tube{};
            dispatch(set, [&]<typename Cpu>(Cpu) {
                round = aes_round<Cpu>(x, key);
                tube = tube_round<Cpu>(x, key);
            });
            CHECK(hex(round) == field(v, "round"));
            CHECK(hex(tube) == field(v, "tuberound"));
        }
    }
    for (const Json& v : primitives("round_keys")) CHECK(hex(round_keys(value<Hash>(v, "key"))) == field(v, "keys"));
}

TEST_CASE("the square root and the divisions are exact at their corners") {
    for (const Json& v : primitives("sqrt33")) {
        INFO(v.dump());
        CHECK(sqrt33(number(v, "n")) == number(v, "root"));
    }
    for (const Json& v : primitives("base2_division")) {
        INFO(v.dump());
        CHECK(packed_division(number(v, "dividend"), low32(number(v, "v"))) == number(v, "quot"));
    }
    for (const Json& v : primitives("heavy_division")) {
        INFO(v.dump());
        CHECK(heavy_division(number(v, "n"), low32(number(v, "k"))) == number(v, "z"));
    }
}

TEST_CASE("the square root steps up exactly where 128-bit squares say") {
    __extension__ using Wide = unsigned __int128;
    std::mt19937_64 random{5};
    for (int i = 0; i < 20000; ++i) {
        const std::uint64_t root = 1 + random() % 3558067407;
        const Wide side = root + (Wide{1} << 33);
        const auto first = static_cast<std::uint64_t>((side * side + 3) / 4);  // Dropping the 2^64.
        REQUIRE(sqrt33(first) == root);
        REQUIRE(sqrt33(first - 1) == root - 1);
        // At about such distances, the floating-point estimate begins to be trusted. Steps lie more than 2^32 apart.
        const std::uint64_t away = random() % 65536;
        REQUIRE(sqrt33(first + away) == root);
        REQUIRE(sqrt33(first - 1 - away) == root - 1);
    }
}

TEST_CASE("the floating-point steps of cn/ccx and cn/gpu") {
    for (const Json& v : primitives("floatstep")) {
        auto f = value<Floats>(v, "f");
        CHECK(hex(float_step(value<Block>(v, "x"), f)) == field(v, "x_out"));
        CHECK(hex(f) == field(v, "f_out"));
    }
    for (const Json& v : primitives("gpu_iteration")) {
        for (const InstructionSet set : supported_sets()) {
            INFO("instruction set ", static_cast<int>(set));
            const Algorithm once = algorithm_named("cn/gpu").shrunken(1024, 1);
            Bytes line = from_hex(field(v, "line"));
            const GpuCarry next = gpu_iterations(set, once, {0, value<Floats>(v, "back")}, line);
            CHECK((next.address & 0x1FFFC0) == v.at("next_p").get<std::uint32_t>());
            CHECK(to_hex(line) == field(v, "line_out"));
            CHECK(hex(next.back) == field(v, "back_out"));
        }
    }
}

TEST_CASE("cn/r's programs") {
    for (const Json& v : primitives("programs")) {
        INFO(field(v, "note"));
        CHECK(listing(generate_program(v.at("height").get<std::uint64_t>())) == field(v, "program"));
    }
}

TEST_CASE("every cn/r program fits the kernels' limits") {
    for (std::uint64_t height = 1806260; height < 1808260; ++height) {
        INFO("height ", height);
        const Program program = generate_program(height);
        REQUIRE(program.size() >= 60);
        REQUIRE(program.size() <= longest_program);
        REQUIRE(std::ranges::all_of(program, [](const Instruction& step) {
            return step.dst < 4 && step.src < 9 && (step.op == Op::add || step.constant == 0);
        }));
    }
}

TEST_CASE("JH's round constants") {
    const Json& v = primitives("jh_constants").at(0);
    CHECK(hex(jh_constants()).substr(0, 128) == field(v, "first_two_rounds"));
    CHECK(test::sha256_hex(bytes_of(jh_constants())) == field(v, "sha256"));
}

TEST_CASE("the final hashes give the known answers" * doctest::test_suite("shared")) {
    const std::map<std::string, Hash (*)(ByteView)> functions{
        {"blake256", blake256}, {"groestl256", groestl256}, {"jh256", jh256}, {"skein512-256", skein512_256}};
    for (const Json& v : test::load_shared_vectors("finalizers.json").value_or(Json::array())) {
        INFO(v.dump());
        CHECK(to_hex(functions.at(field(v, "function"))(from_hex(field(v, "input")))) == field(v, "hash"));
    }
}

}  // namespace
}  // namespace cnocl::reference
