#include "opencl/probes/known_answers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <random>

#include "opencl/probes/aes.hpp"
#include "opencl/probes/ec.hpp"
#include "opencl/probes/int64.hpp"
#include "opencl/probes/sha256d.hpp"
#include "support/error.hpp"

namespace cnocl::probes {
namespace {

void expect(std::string_view what, const std::string& expected, const std::string& got) {
    if (got == expected) return;
    throw Error{Status::wrong_result, fmt::format("{}: expected {}, got {}", what, expected, got)};
}

Warning check_int64(const opencl::Device& device) {
    const std::vector<int64::Mismatch> mismatches = int64::compare(device, int64::make_cases(1, 65536));
    if (mismatches.empty()) return {};
    const auto fault = std::ranges::find_if_not(mismatches, int64::is_known_flaw);
    if (fault != mismatches.end()) throw Error{Status::wrong_result, to_string(*fault)};
    return to_string(mismatches.front());
}

/// FIPS 197's example is the first block, and random blocks follow it. Decrypting in the other order must restore all.
void check_aes_key(const opencl::Device& device, const Bytes& key, const char* ciphertext, aes::Order order) {
    Bytes plaintext = from_hex("00112233445566778899aabbccddeeff");
    std::mt19937 random{static_cast<unsigned>(key.size())};
    while (plaintext.size() < (1U << 20)) plaintext.push_back(static_cast<std::uint8_t>(random()));
    const auto block = [](const Bytes& bytes, std::size_t at) { return to_hex(ByteView{bytes}.subspan(at, 16)); };

    Bytes data = plaintext;
    aes::Cipher{device, {key, data.size(), aes::Direction::encrypt, order}}.apply(data);
    expect(fmt::format("AES-{} of FIPS 197's example", 8 * key.size()), ciphertext, block(data, 0));

    const aes::Order other = order == aes::Order::column ? aes::Order::table : aes::Order::column;
    aes::Cipher{device, {key, data.size(), aes::Direction::decrypt, other}}.apply(data);
    if (data == plaintext) return;
    const auto at = static_cast<std::size_t>(std::ranges::mismatch(data, plaintext).in1 - data.begin()) / 16 * 16;
    expect(fmt::format("AES-{} there and back, at byte {}", 8 * key.size(), at), block(plaintext, at), block(data, at));
}

Warning check_aes(const opencl::Device& device) {
    check_aes_key(device, from_hex("000102030405060708090a0b0c0d0e0f"), "69c4e0d86a7b0430d8cdb78070b4c55a",
                  aes::Order::column);
    check_aes_key(device, from_hex("000102030405060708090a0b0c0d0e0f101112131415161718191a1b1c1d1e1f"),
                  "8ea2b7ca516745bfeafc49904b496089", aes::Order::table);
    return {};
}

/// Bitcoin's first block, with a target that one nonce in 256 meets, so that a rare fault shows too.
Warning check_sha256d(const opencl::Device& device) {
    constexpr std::uint32_t real_nonce = 2083236893;
    sha256d::Search search{
        .header =
            from_hex("0100000000000000000000000000000000000000000000000000000000000000000000003ba3edfd7a7b12b27ac7"
                     "2c3e67768f617fc81bc3888a51323a9fb8aa4b1e5e4a29ab5f49ffff001d1dac2b7c"),
        .target = Bytes(32, 0xFF),
        .first = real_nonce - 32768,
        .count = 65536};
    search.target.front() = 0;
    std::vector<std::uint32_t> expected;
    for (std::uint32_t nonce = search.first; nonce - search.first < search.count; ++nonce) {
        if (sha256d::hash(search.header, nonce).front() == 0) expected.push_back(nonce);
    }
    const std::vector<std::uint32_t> hits = sha256d::run(device, search).nonces;
    if (hits == expected) return {};
    throw Error{Status::wrong_result,
                fmt::format("hits around Bitcoin's first block: expected {}, got {}{}", expected.size(), hits.size(),
                            hits.size() == expected.size() ? " others" : "")};
}

Warning check_ec(const opencl::Device& device) {
    constexpr std::array<const char*, ec::curves.size()> answers{
        "41da1a8f74ff8d3f1ce20ef3e9d8865c96014fe3 73ca143c9badedf2d9d3c7573307115ccfe04f13 "
        "01718f862ebe9423bd661a65355aa1c86ba330f8 557e8ed53ffbfe2c990a121967b340f62e0e4fe2",
        "ad057202171010f83dd3892bf9448cee3ad0d709 7853a829738a56392ae6ea0c1b53e49c948bbc65 "
        "b88d7a7e35f9d58e3a75cfa341ee54f39153900a 3218d34608fdcb3f3890dc5a83aeacd9d0b5907a"};
    ec::Scalar scalar{};
    std::ranges::copy(from_hex("00542d46e7b3daac8aeb81e533873aabd6d74bb710"), scalar.begin());
    // Enough copies to reach every compute unit.
    const std::vector scalars(std::size_t{128} * std::max(device.description.compute_units, 1U), scalar);
    for (std::size_t i = 0; i < answers.size(); ++i) {
        for (const ec::Point& point : ec::multiply(device, ec::curves[i], scalars).points) {
            expect(fmt::format("a point on {}", ec::curves[i].name), answers[i],
                   fmt::format("{} {} {} {}", ec::to_string(point.x), ec::to_string(point.y),
                               ec::to_string(point.x_mont), ec::to_string(point.y_mont)));
        }
    }
    return {};
}

}  // namespace

std::array<KnownAnswer, 4> known_answers() {
    return {{
        {"int64", "the driver's 64-bit built-ins: try another driver version", check_int64},
        {"aes", "local memory or barriers: lower the core clock, then try another driver", check_aes},
        {"sha256d", "32-bit logic or atomics: lower the core clock or raise the voltage", check_sha256d},
        {"ec", "the multipliers or the compiler: lower the core clock, then try another driver", check_ec},
    }};
}

}  // namespace cnocl::probes
