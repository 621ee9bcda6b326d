#include "opencl/probes/aes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <chrono>

#include "opencl/runtime/wait.hpp"
#include "support/error.hpp"

namespace cnocl::probes::aes {
namespace {

constexpr std::size_t block_bytes = 16;
constexpr std::uint64_t unit_bytes = 256;

std::uint8_t multiply(std::uint8_t a, std::uint8_t b) {
    unsigned product = 0;
    for (int bit = 7; bit >= 0; --bit) product = (product << 1) ^ (product >> 7) * 0x11B ^ (b >> bit & 1U) * a;
    return static_cast<std::uint8_t>(product);
}

/// The S-box by its definition: the 254th power is the inverse.
std::uint8_t substitute(std::uint8_t byte) {
    std::uint8_t x = 1;
    for (int i = 0; i < 254; ++i) x = multiply(x, byte);
    return static_cast<std::uint8_t>(x ^ std::rotl(x, 1) ^ std::rotl(x, 2) ^ std::rotl(x, 3) ^ std::rotl(x, 4) ^ 0x63);
}

std::size_t rounds_for(ByteView key) {
    return key.size() / 4 + 6;
}

ProbeKernel build_probe(const opencl::Device& device, const Task& task) {
    validate(task);
    const opencl::Description& facts = device.description;
    const bool banked = facts.device_type == "GPU" && facts.local_mem > 32768;
    return {device,
            "probe_aes",
            256,
            {{"DECRYPT", task.direction == Direction::decrypt ? "1" : "0"},
             {"ROUNDS", std::to_string(rounds_for(task.key))},
             {"AES_ORDER", task.order == Order::table ? "AES_ORDER_TABLE" : "AES_ORDER_COLUMN"},
             {"AES_TABLES", banked ? "TABLES_BANKED" : "TABLES_FOUR"},
             {"ARCH", "ARCH_NVIDIA"},
             {"USE_BYTE_DOT", facts.nv_compute_capability >= 61 ? "1" : "0"}}};
}

std::size_t piece_bytes_for(const opencl::Description& device, const Task& task) {
    const std::uint64_t room = std::min({device.max_alloc, device.global_mem / 4, std::uint64_t{256} << 20});
    return std::clamp(room / unit_bytes * unit_bytes, unit_bytes, task.data_bytes);
}

}  // namespace

void validate(const Task& task) {
    if (task.data_bytes < unit_bytes) {
        throw Error{Status::bad_input,
                    fmt::format("the data is too short: {} bytes; give a multiple of 256 bytes", task.data_bytes)};
    }
    if (const std::uint64_t excess = task.data_bytes % unit_bytes; excess != 0) {
        throw Error{Status::bad_input,
                    fmt::format("the data is not a multiple of 256 bytes: it has {}; add {} or cut {}", task.data_bytes,
                                unit_bytes - excess, excess)};
    }
    if (task.key.size() != 16 && task.key.size() != 32) {
        throw Error{
            Status::bad_input,
            fmt::format("the key has {} bytes; give 16 (32 hex digits) for AES-128 or 32 (64 digits) for AES-256",
                        task.key.size())};
    }
}

Bytes expand_key(ByteView key) {
    Bytes schedule{key.begin(), key.end()};
    std::uint8_t round_constant = 1;
    while (schedule.size() < block_bytes * (rounds_for(key) + 1)) {
        std::array<std::uint8_t, 4> word{};
        std::copy(schedule.end() - 4, schedule.end(), word.begin());
        if (schedule.size() % block_bytes == 0) std::ranges::transform(word, word.begin(), substitute);
        if (schedule.size() % key.size() == 0) {
            word = {static_cast<std::uint8_t>(word[1] ^ round_constant), word[2], word[3], word[0]};
            round_constant = multiply(round_constant, 2);
        }
        for (const std::uint8_t byte : word) schedule.push_back(byte ^ schedule[schedule.size() - key.size()]);
    }
    return schedule;
}

Cipher::Cipher(const opencl::Device& device, const Task& task)
    : probe_{build_probe(device, task)},
      piece_bytes_{piece_bytes_for(device.description, task)},
      // Twelve work-groups for each compute unit leave none idle, whether it runs 1, 2, 3, 4 or 6 at a time.
      work_items_{std::min(probe_.group_size() * 12 * device.description.compute_units, piece_bytes_ / block_bytes)},
      schedule_{probe_.upload(expand_key(task.key))},
      input_{probe_.buffer(piece_bytes_)},
      output_{probe_.buffer(piece_bytes_)} {
    launch(0);  // Drivers allocate, and some compile, at the first launch.
}

void Cipher::apply(std::span<std::uint8_t> piece) {
    const auto start = std::chrono::steady_clock::now();
    probe_.queue().enqueueWriteBuffer(input_, CL_TRUE, 0, piece.size(), piece.data());
    times_.kernel += launch(piece.size() / block_bytes);
    probe_.queue().enqueueReadBuffer(output_, CL_TRUE, 0, piece.size(), piece.data());
    times_.total += std::chrono::duration<double>{std::chrono::steady_clock::now() - start}.count();
}

double Cipher::copy_seconds() const {
    cl::Event event;
    // The first copy may have to load the driver's own kernel.
    for (int pass = 0; pass < 2; ++pass) {
        probe_.queue().enqueueCopyBuffer(input_, output_, 0, 0, piece_bytes_, nullptr, &event);
        opencl::wait_for(event);
    }
    return opencl::device_seconds(event);
}

double Cipher::launch(std::size_t blocks) {
    return probe_.run(work_items_, input_, output_, static_cast<cl_uint>(blocks), schedule_);
}

}  // namespace cnocl::probes::aes
