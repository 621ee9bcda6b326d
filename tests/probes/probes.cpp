#include <doctest/doctest.h>

#include <algorithm>
#include <numeric>

#include "opencl/probes/aes.hpp"
#include "opencl/probes/ec.hpp"
#include "opencl/probes/int64.hpp"
#include "opencl/probes/sha256d.hpp"
#include "support/error.hpp"
#include "tests/support/device.hpp"
#include "tests/support/vectors.hpp"

namespace cnocl::probes {
namespace {

using nlohmann::json;
using test::test_device;

json vectors(const char* probe, const char* group) {
    json cases = test::load_vectors("probes.json").at(probe).at(group);
    REQUIRE_FALSE(cases.empty());
    return cases;
}

Bytes bytes(const json& vector, const char* field, int repeat = 1) {
    std::string hex;
    for (int i = 0; i < repeat; ++i) hex += vector.at(field).get<std::string>();
    return from_hex(hex);
}

std::uint64_t number(const json& vector, const char* field) {
    return std::stoull(vector.value(field, "0"), nullptr, 16);
}

sha256d::Search search_of(const json& vector) {
    return {bytes(vector, "header"), bytes(vector, "target"), vector.at("range_start"), vector.at("range_count")};
}

void check_aes_vectors(const opencl::Device& device, aes::Order encrypt_order, aes::Order decrypt_order) {
    for (const json& vector : vectors("aes", "cases")) {
        INFO(vector.at("name").get<std::string>());
        const Bytes key = bytes(vector, "key");
        Bytes data = bytes(vector, "plaintext", vector.at("repeat"));
        aes::Cipher{device, {key, data.size(), aes::Direction::encrypt, encrypt_order}}.apply(data);
        CHECK(to_hex(data) == to_hex(bytes(vector, "ciphertext", vector.at("repeat"))));
        aes::Cipher{device, {key, data.size(), aes::Direction::decrypt, decrypt_order}}.apply(data);
        CHECK(to_hex(data) == to_hex(bytes(vector, "plaintext", vector.at("repeat"))));
    }
}

TEST_CASE("mul_hi and mad_sat give the known answers, on the host and on the device") {
    std::size_t operation = 0;
    for (const char* const name : {"mul_hi", "mad_sat"}) {
        for (const char* const kind : {"signed", "unsigned"}) {
            const json known = vectors(name, kind);
            std::vector<int64::Operands> cases;
            for (const json& vector : known)
                cases.push_back({number(vector, "a"), number(vector, "b"), number(vector, "c")});
            const std::vector<int64::Results> results = int64::on_device(test_device(), cases);
            for (std::size_t i = 0; i < cases.size(); ++i) {
                INFO(std::string{kind}, " ", std::string{name}, " of ", known[i].dump());
                CHECK(int64::on_host(cases[i]).at(operation) == number(known[i], "r"));
                CHECK(results[i].at(operation) == number(known[i], "r"));
            }
            ++operation;
        }
    }
}

TEST_CASE("random operands reach both clamped and unclamped results, and the device agrees on all") {
    const auto cases = int64::make_cases(7, 10000);
    const auto clamped = std::count_if(cases.end() - 10000, cases.end(), [](const int64::Operands& operands) {
        const auto result = static_cast<std::int64_t>(int64::on_host(operands)[2]);
        return result == INT64_MIN || result == INT64_MAX;
    });
    CHECK(clamped > 2000);
    CHECK(clamped < 8000);
    const auto mismatches = int64::compare(test_device(), cases);
    CHECK_MESSAGE(mismatches.empty(), to_string(mismatches.front()));
}

TEST_CASE("AES keys expand as FIPS 197 says") {
    for (const json& vector : vectors("aes", "cases")) {
        CHECK(to_hex(aes::expand_key(bytes(vector, "key"))) == vector.at("round_keys").get<std::string>());
    }
}

TEST_CASE("AES gives the known answers both ways") {
    check_aes_vectors(test_device(), aes::Order::column, aes::Order::table);
}

TEST_CASE("AES gives them in the other orders, and from either kind of table" * doctest::test_suite("slow")) {
    // The tables are banked on a GPU and plain elsewhere, so the device poses as what it is not.
    opencl::Device other = test_device();
    other.description.device_type = other.description.device_type == "GPU" ? "CPU" : "GPU";
    check_aes_vectors(other, aes::Order::table, aes::Order::column);
}

TEST_CASE("AES refuses wrong sizes by the first rule that applies, with no device") {
    const std::map<int, const char*> words{{-1, "too short"}, {-11, "not a multiple of 256"}, {-2, "the key has"}};
    const std::map<int, std::size_t> key_bytes{{0, 0}, {176, 16}, {208, 24}, {240, 32}};
    for (const json& vector : vectors("aes", "refused")) {
        const aes::Task task{Bytes(key_bytes.at(vector.at("round_key_bytes"))), vector.at("data_bytes")};
        CHECK_THROWS_WITH_AS(aes::Cipher(opencl::Device{}, task), doctest::Contains(words.at(vector.at("code"))),
                             Error);
    }
}

TEST_CASE("the search finds real blocks' nonces again, and no others") {
    for (const json& vector : vectors("sha256d", "cases")) {
        INFO(vector.at("name").get<std::string>());
        CHECK(sha256d::hash(bytes(vector, "header"), vector.at("nonce")) == bytes(vector, "hash"));
        CHECK(sha256d::run(test_device(), search_of(vector)).nonces ==
              vector.at("hits").get<std::vector<std::uint32_t>>());
    }
}

TEST_CASE("a hash equal to the target is a hit, and one above it by one is not") {
    const json vector = vectors("sha256d", "cases").front();
    sha256d::Search search{bytes(vector, "header"), bytes(vector, "hash"), vector.at("nonce"), 1};
    CHECK(sha256d::run(test_device(), search).nonces == std::vector{search.first});
    --search.target.back();
    CHECK(sha256d::run(test_device(), search).nonces.empty());
}

TEST_CASE("no hit is lost when every nonce up to the last is one") {
    sha256d::Search search{Bytes(80, 1), Bytes(32, 0xFF), UINT32_MAX - 150000, 150001};
    std::vector<std::uint32_t> all(search.count);
    std::iota(all.begin(), all.end(), search.first);
    CHECK(sha256d::run(test_device(), search).nonces == all);
    ++search.count;
    CHECK_THROWS_WITH_AS(validate(search), doctest::Contains("past the last nonce"), Error);
}

TEST_CASE("k times G gives the known points, for 0, n and scalars above n too") {
    for (const json& known : vectors("ec", "curves")) {
        const auto* const curve = std::ranges::find(ec::curves, known.at("name").get<std::string>(), &ec::Curve::name);
        REQUIRE(curve != ec::curves.end());
        std::vector<ec::Scalar> scalars;
        for (const json& vector : known.at("cases"))
            std::ranges::copy(bytes(vector, "k"), scalars.emplace_back().begin());
        const ec::Products outcome = multiply(test_device(), *curve, scalars);
        for (std::size_t i = 0; i < scalars.size(); ++i) {
            const json& vector = known.at("cases").at(i);
            const ec::Point& point = outcome.points.at(i);
            INFO(curve->name, ": ", vector.at("name").get<std::string>());
            REQUIRE(point.is_infinity() == vector.at("infinity").get<bool>());
            if (point.is_infinity()) continue;
            CHECK(ec::to_string(point.x) == vector.at("x").get<std::string>());
            CHECK(ec::to_string(point.y) == vector.at("y").get<std::string>());
            CHECK(ec::to_string(point.x_mont) == vector.at("x_mont").get<std::string>());
            CHECK(ec::to_string(point.y_mont) == vector.at("y_mont").get<std::string>());
        }
    }
}

}  // namespace
}  // namespace cnocl::probes
