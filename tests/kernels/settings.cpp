// No setting may change a hash.

#include <doctest/doctest.h>

#include <algorithm>
#include <future>
#include <random>
#include <set>

#include "backend/core/knob_values.hpp"
#include "backend/core/knobs.hpp"
#include "backend/measure/phases.hpp"
#include "backend/plan/resources.hpp"
#include "backend/reference/hash.hpp"
#include "tests/support/planned.hpp"

using namespace cnocl;
using namespace cnocl::test;

namespace {

using Random = std::mt19937_64;

constexpr std::array layouts{Layout::contiguous, Layout::strided, Layout::chunked};
constexpr std::array aes_orders{AesOrder::column, AesOrder::table};

std::string describe(const Algorithm& algorithm, const Settings& settings) {
    std::string text{algorithm.name};
    for (const Knob& knob : knobs()) {
        text += " " + std::string{knob.key} + "=" + value_text(knob, knob.access.get(settings));
    }
    return text;
}

Job random_job(const Algorithm& algorithm, Random& random) {
    Job job{algorithm, Bytes(shortest_scan_blob + random() % (longest_blob - shortest_scan_blob + 1)), random()};
    for (std::uint8_t& byte : job.blob) byte = static_cast<std::uint8_t>(random());
    return job;
}

/// Every knob that reaches the kernels, at random. Group sizes are small, and often no power of two.
Settings random_settings(const Algorithm& algorithm, Layout layout, AesOrder order, Random& random) {
    Settings settings;
    do {
        for (const Knob& knob : knobs()) {
            if (!knob.candidates.empty()) knob.access.set(settings, knob.candidates[random() % knob.candidates.size()]);
        }
        settings.layout = layout;
        settings.aes_order = order;
        settings.cn2_key_first = random() % 2 == 0;
        settings.unroll = 1 + static_cast<std::uint32_t>(random() % 2);
        settings.worksize = 1 + static_cast<std::uint32_t>(random() % 4);
        settings.fill_worksize = 1 + static_cast<std::uint32_t>(random() % 5);
        settings.intensity = settings.worksize * 5;
    } while (find_misfit(test_device().description, algorithm, settings));
    return settings;
}

/// The test device, but with buffers so small that the stream needs `buffers` of them.
opencl::Device with_small_buffers(const Algorithm& algorithm, const Settings& settings, std::uint32_t buffers) {
    opencl::Device device = test_device();
    const std::uint64_t groups = (settings.intensity / settings.worksize + buffers - 1) / buffers;
    const std::uint64_t bytes = groups * settings.worksize * stored_bytes(algorithm, settings);
    device.description.max_alloc = std::min(device.description.max_alloc, bytes);
    return device;
}

/// Runs `count` random nonces, and compares those in `slots`, or else all, with the reference.
void check_batch(const opencl::Device& device, const Algorithm& algorithm, const Settings& settings,
                 std::uint32_t count, Random& random, std::set<std::uint32_t> slots = {}) {
    INFO(describe(algorithm, settings));
    const Job job = random_job(algorithm, random);
    const auto first = static_cast<std::uint32_t>(random() % ((std::uint64_t{1} << 32U) - count));
    if (slots.empty()) {
        for (std::uint32_t slot = 0; slot < count; ++slot) slots.insert(slot);
    }
    std::map<std::uint32_t, std::future<Hash>> expected;
    for (const std::uint32_t slot : slots) {
        expected[slot] = std::async(std::launch::async, reference::hash, job.with_nonce(first + slot));
    }

    Phases phases{device, algorithm, settings};
    phases.load(job, {first, count});
    for (const Phase phase : all_phases) phases.run(phase);
    for (const std::uint32_t slot : slots) {
        INFO("slot ", slot);
        CHECK(to_hex(phases.hash(slot)) == to_hex(expected[slot].get()));
    }
}

void check_shrunken(std::string_view name, Layout layout, AesOrder order, Random& random) {
    const Algorithm algorithm = algorithm_named(name).shrunken(4096, 100);
    Settings settings = random_settings(algorithm, layout, order, random);
    opencl::Device device = with_small_buffers(algorithm, settings, 1 + static_cast<std::uint32_t>(random() % 4));
    if (random() % 2 == 0) device.description.exact_division = false;
    if (device.description.device_type == "CPU") {
        // A CPU is offered no features. Under this name it gets those that are plain OpenCL C and need no trial.
        device.description.device_type = "GPU";
        device.description.device_name = "Ellesmere";
        settings.short_division = false;
    }
    check_batch(device, algorithm, settings, settings.intensity - static_cast<std::uint32_t>(random() % 3), random);
}

}  // namespace

TEST_CASE("shrunken: every layout and AES order gives the reference's hashes") {
    Random random{2};
    const std::array names{"cn/ccx", "cn-heavy/tube", "cn-pico", "cn/r", "cn/gpu", "cn/upx2"};
    std::size_t turn = 0;
    for (const Layout layout : layouts) {
        for (const AesOrder order : aes_orders) check_shrunken(names.at(turn++), layout, order, random);
    }
}

TEST_CASE("shrunken: so does every base in every layout" * doctest::test_suite("slow")) {
    Random random{3};
    for (const char* name : {"cn-heavy/xhv", "cn/rto", "cn/r", "cn-pico", "cn/gpu"}) {
        for (const Layout layout : layouts) check_shrunken(name, layout, aes_orders.at(random() % 2), random);
    }
}

TEST_CASE("shrunken: banked fill tables give the reference's hashes at all four skews" * doctest::test_suite("slow")) {
    Random random{6};
    for (const auto& [name, order] : {std::pair{"cn-pico", AesOrder::column}, {"cn-heavy/0", AesOrder::table}}) {
        const Settings settings{.intensity = 6,
                                .worksize = 2,
                                .aes_order = order,
                                .fill_tables = Tables::banked,
                                .fill_worksize = 5,
                                .regenerate = true};
        check_batch(test_device(), algorithm_named(name).shrunken(4096, 100), settings, settings.intensity, random);
    }
}

TEST_CASE("shrunken: so do two blocks for each lane, and an exchange that lies in the tables" *
          doctest::test_suite("slow")) {
    Random random{7};
    opencl::Device device = test_device();
    device.description.device_type = "GPU";
    device.description.device_name = "Tahiti";
    device.description.local_mem = 32768;
    for (const auto& [name, hashes] : {std::pair{"cn-heavy/0", 33U}, {"cn/gpu", 5U}, {"cn-pico", 34U}}) {
        const Settings settings{.intensity = 3,
                                .worksize = 1,
                                .fill_tables = Tables::banked,
                                .fill_worksize = hashes,
                                .fill_lanes = 64,
                                .regenerate = true};
        REQUIRE(exchanges_in_tables(device.description, settings));
        REQUIRE(row_lanes(device.description, settings) == (hashes > 32 ? 4 : 8));
        check_batch(device, algorithm_named(name).shrunken(4096, 100), settings, settings.intensity, random);
    }
}

TEST_CASE("full size: each base gives the reference's hashes in every layout and AES order" *
          doctest::test_suite("slow")) {
    Random random{4};
    for (const char* name : {"cn-lite/0", "cn-lite/1", "cn/upx2", "cn/gpu"}) {
        const Algorithm& algorithm = algorithm_named(name);
        Settings settings = planned_settings(algorithm);
        settings.intensity = 2 * settings.worksize;
        for (const Layout layout : layouts) {
            for (const AesOrder order : aes_orders) {
                settings.layout = layout;
                settings.aes_order = order;
                check_batch(test_device(), algorithm, settings, settings.intensity, random, {settings.intensity - 1});
            }
        }
    }
}

TEST_CASE("full intensity: random slots and each buffer's last give the reference's hashes" *
          doctest::test_suite("slow")) {
    Random random{5};
    std::size_t compared = 0;
    // One algorithm of each base, and one with the largest scratchpads.
    for (const char* name : {"cn/0", "cn-lite/1", "cn-pico", "cn/gpu", "cn-heavy/0"}) {
        const Algorithm& algorithm = algorithm_named(name);
        const Settings settings = planned_settings(algorithm);
        const opencl::Device device =
            with_small_buffers(algorithm, settings, 1 + static_cast<std::uint32_t>(compared % 3));
        std::set<std::uint32_t> slots;
        std::uint32_t end = 0;
        for (const std::uint32_t hashes : buffer_hashes(device.description, algorithm, settings)) {
            slots.insert((end += hashes) - 1);
        }
        while (slots.size() < std::min(settings.intensity, 100U)) {
            slots.insert(static_cast<std::uint32_t>(random() % settings.intensity));
        }
        check_batch(device, algorithm, settings, settings.intensity, random, slots);
        compared += slots.size();
    }
    MESSAGE("compared ", compared, " nonces");
}
