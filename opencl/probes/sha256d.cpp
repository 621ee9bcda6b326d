#include "opencl/probes/sha256d.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>

#include "opencl/probes/probe_kernel.hpp"
#include "support/error.hpp"

namespace cnocl::probes::sha256d {
namespace {

using Word = std::uint32_t;
using Words = std::array<Word, 8>;
using Schedule = std::array<Word, 64>;

constexpr Schedule round_constants{
    0x428A2F98, 0x71374491, 0xB5C0FBCF, 0xE9B5DBA5, 0x3956C25B, 0x59F111F1, 0x923F82A4, 0xAB1C5ED5,
    0xD807AA98, 0x12835B01, 0x243185BE, 0x550C7DC3, 0x72BE5D74, 0x80DEB1FE, 0x9BDC06A7, 0xC19BF174,
    0xE49B69C1, 0xEFBE4786, 0x0FC19DC6, 0x240CA1CC, 0x2DE92C6F, 0x4A7484AA, 0x5CB0A9DC, 0x76F988DA,
    0x983E5152, 0xA831C66D, 0xB00327C8, 0xBF597FC7, 0xC6E00BF3, 0xD5A79147, 0x06CA6351, 0x14292967,
    0x27B70A85, 0x2E1B2138, 0x4D2C6DFC, 0x53380D13, 0x650A7354, 0x766A0ABB, 0x81C2C92E, 0x92722C85,
    0xA2BFE8A1, 0xA81A664B, 0xC24B8B70, 0xC76C51A3, 0xD192E819, 0xD6990624, 0xF40E3585, 0x106AA070,
    0x19A4C116, 0x1E376C08, 0x2748774C, 0x34B0BCB5, 0x391C0CB3, 0x4ED8AA4A, 0x5B9CCA4F, 0x682E6FF3,
    0x748F82EE, 0x78A5636F, 0x84C87814, 0x8CC70208, 0x90BEFFFA, 0xA4506CEB, 0xBEF9A3F7, 0xC67178F2,
};

constexpr Words start{0x6A09E667, 0xBB67AE85, 0x3C6EF372, 0xA54FF53A, 0x510E527F, 0x9B05688C, 0x1F83D9AB, 0x5BE0CD19};

/// As in probe_sha256d.cl, which explains it.
struct Prepared {
    Words midstate;
    Words state;
    std::array<Word, 34> schedule;
    std::array<Word, 18> addends;
    Words target;
};

Word big_endian_word(ByteView bytes, std::size_t index) {
    Word word = 0;
    for (const std::uint8_t byte : bytes.subspan(4 * index, 4)) word = word << 8 | byte;
    return word;
}

/// The four terms of schedule word `i`.
Word next_word(const Schedule& w, std::size_t i) {
    const Word x = w[i - 15];
    const Word y = w[i - 2];
    return w[i - 16] + (std::rotr(x, 7) ^ std::rotr(x, 18) ^ x >> 3) + w[i - 7] +
           (std::rotr(y, 17) ^ std::rotr(y, 19) ^ y >> 10);
}

Words run_rounds(Words state, const Schedule& w, std::size_t rounds) {
    for (std::size_t i = 0; i < rounds; ++i) {
        const auto [a, b, c, d, e, f, g, h] = state;
        const Word t1 = h + (std::rotr(e, 6) ^ std::rotr(e, 11) ^ std::rotr(e, 25)) + ((e & f) ^ (~e & g)) +
                        round_constants[i] + w[i];
        const Word t2 = (std::rotr(a, 2) ^ std::rotr(a, 13) ^ std::rotr(a, 22)) + ((a & b) ^ (a & c) ^ (b & c));
        state = {t1 + t2, a, b, c, d + t1, e, f, g};
    }
    return state;
}

/// `w` has a block in its first 16 words.
Words compress(const Words& state, Schedule w) {
    for (std::size_t i = 16; i < w.size(); ++i) w[i] = next_word(w, i);
    Words result = run_rounds(state, w, w.size());
    std::ranges::transform(result, state, result.begin(), std::plus{});
    return result;
}

Words midstate_of(ByteView header) {
    Schedule w{};
    for (std::size_t i = 0; i < 16; ++i) w[i] = big_endian_word(header, i);
    return compress(start, w);
}

Schedule second_block(ByteView header, Word nonce) {
    Schedule w{big_endian_word(header, 16), big_endian_word(header, 17), big_endian_word(header, 18), 0, 0x80000000};
    for (int byte = 0; byte < 4; ++byte) w[3] = w[3] << 8 | (nonce >> 8 * byte & 255);
    w[15] = 80 * 8;
    return w;
}

Prepared prepare(const Search& search) {
    Prepared prepared{.midstate = midstate_of(search.header)};
    // The nonce's word, and all from 18 on, stay zero here: the kernel adds their terms.
    Schedule w = second_block(search.header, 0);
    for (std::size_t i = 16; i < 18; ++i) w[i] = next_word(w, i);
    for (std::size_t i = 18; i < prepared.schedule.size(); ++i) prepared.schedule[i] = next_word(w, i);
    prepared.state = run_rounds(prepared.midstate, w, 4);
    for (std::size_t i = 4; i < prepared.addends.size(); ++i) {
        prepared.addends[i] = round_constants[i] + w[i] + (i < 7 ? prepared.state[11 - i] : 0);
    }
    for (std::size_t i = 0; i < 8; ++i) prepared.target[i] = big_endian_word(search.target, 7 - i);
    return prepared;
}

void confirm(const opencl::Device& device, const Search& search, Word nonce) {
    const Bytes value = hash(search.header, nonce);
    if (nonce - search.first < search.count && !std::ranges::lexicographical_compare(search.target, value)) return;
    throw Error{Status::wrong_result, fmt::format("{} reported nonce {}, which is no hit: its hash is {}",
                                                  label(device.description), nonce, to_hex(value))};
}

}  // namespace

void validate(const Search& search) {
    const auto require = [](bool met, const std::string& message) {
        if (!met) throw Error{Status::bad_input, message};
    };
    const std::uint64_t nonces_left = (std::uint64_t{1} << 32) - search.first;
    require(search.header.size() == 80,
            fmt::format("the header has {} bytes; give 80 (160 hex digits)", search.header.size()));
    require(search.target.size() == 32,
            fmt::format("the target has {} bytes; give 32, most significant first", search.target.size()));
    require(search.count > 0, "the count is 0; give at least 1");
    require(search.count <= nonces_left,
            fmt::format("the range goes past the last nonce; from {} the count can be {} at most", search.first,
                        nonces_left));
}

Bytes hash(ByteView header, std::uint32_t nonce) {
    Schedule w{};
    std::ranges::copy(compress(midstate_of(header), second_block(header, nonce)), w.begin());
    w[8] = 0x80000000;
    w[15] = 32 * 8;
    const Words digest = compress(start, w);
    Bytes number(32);
    for (std::size_t i = 0; i < 32; ++i) number[i] = static_cast<std::uint8_t>(digest[7 - i / 4] >> 8 * (i % 4));
    return number;
}

Hits run(const opencl::Device& device, const Search& search, const std::function<void(std::uint64_t)>& progress) {
    constexpr cl_uint capacity = 1 << 16;
    constexpr cl_uint largest_launch = 1 << 29;
    constexpr double wanted_launch_seconds = 0.02;

    validate(search);
    ProbeKernel probe{device,
                      "probe_sha256d",
                      256,
                      {{"SHA_K", fmt::format("{:#x}U", fmt::join(round_constants, "U, "))},
                       {"SHA_START", fmt::format("{:#x}U", fmt::join(start, "U, "))}}};
    const cl::Buffer prepared = probe.upload(std::vector{prepare(search)});
    const cl::Buffer hits = probe.buffer((1 + capacity) * sizeof(Word));

    Hits all;
    cl_uint launch_size = capacity;
    for (std::uint64_t done = 0; done < search.count;) {
        const auto count = static_cast<cl_uint>(std::min<std::uint64_t>(launch_size, search.count - done));
        const Word zero = 0;
        probe.queue().enqueueWriteBuffer(hits, CL_TRUE, 0, sizeof zero, &zero);
        const double seconds =
            probe.run(count, prepared, static_cast<cl_uint>(search.first + done), count, hits, capacity);
        const Word found = probe.download<Word>(hits, 1).front();
        if (found > count) {
            throw Error{Status::wrong_result,
                        fmt::format("{} reported {} hits among {} nonces", label(device.description), found, count)};
        }
        if (found > capacity) {  // Some were not kept, so these nonces are tried again in smaller launches.
            launch_size = capacity;
            continue;
        }
        const std::vector<Word> list = probe.download<Word>(hits, 1 + found);
        all.nonces.insert(all.nonces.end(), list.begin() + 1, list.end());
        if (all.nonces.size() > most_hits) {
            throw Error{Status::bad_input,
                        fmt::format("there are over {} hits; lower the target or the count", most_hits)};
        }
        all.kernel_seconds += seconds;
        done += count;
        if (seconds < wanted_launch_seconds && found < capacity / 4)
            launch_size = std::min(2 * launch_size, largest_launch);
        if (progress) progress(done);
    }
    std::ranges::sort(all.nonces);
    for (const Word nonce : all.nonces) confirm(device, search, nonce);
    return all;
}

}  // namespace cnocl::probes::sha256d
