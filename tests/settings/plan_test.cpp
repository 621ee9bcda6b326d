#include <random>

#include "backend/gpus/family.hpp"
#include "backend/gpus/features.hpp"
#include "backend/gpus/limits.hpp"
#include "backend/gpus/quirks.hpp"
#include "backend/plan/defines.hpp"
#include "backend/plan/device_selection.hpp"
#include "backend/plan/resources.hpp"
#include "tests/settings/samples.hpp"
#include "tests/support/rounds.hpp"

namespace cnocl::test {
namespace {

/// What must hold of every plan. Returns its memory.
std::uint64_t check_sound(const opencl::Description& given, const Algorithm& algorithm, const Plan& plan) {
    std::vector<std::string> notes;
    const opencl::Description device = with_assumptions(given, notes);
    REQUIRE_FALSE(plan.streams.empty());
    std::uint64_t bytes = 0;
    for (const StreamPlan& stream : plan.streams) {
        const Settings& settings = stream.settings;
        CHECK(settings.intensity > 0);
        CHECK(settings.intensity % settings.worksize == 0);
        CHECK_FALSE(find_misfit(device, algorithm, settings).has_value());
        const std::vector<std::uint32_t> buffers = buffer_hashes(device, algorithm, settings);
        CHECK(buffers.size() <= most_buffers);
        CHECK(std::uint64_t{buffers.front()} * stored_bytes(algorithm, settings) <= device.max_alloc);
        bytes += stream_bytes(algorithm, settings);
    }
    CHECK(bytes <= device.global_mem);
    return bytes;
}

TEST_CASE("every sample device gets its family") {
    const std::vector<SampleDevice> samples = sample_devices();
    REQUIRE(samples.size() > 20);
    for (const SampleDevice& sample : samples) {
        CHECK_MESSAGE(std::string{identify(sample.description).family} == sample.expect_family, sample.id);
    }
}

TEST_CASE("every driver's way of naming a card gives its family") {
    const std::vector<std::pair<std::string, std::string>> names{
        {"AMD ARUBA (DRM 2.50.0 / 4.19.0, LLVM 7.0.1)", "terascale"},
        {"gfx600", "tahiti"},
        {"ATI Radeon HD - FirePro D700 Compute Engine", "tahiti"},
        {"AMD Radeon HD - FirePro D300 Compute Engine", "pitcairn"},
        {"gfx601", "gcn1"},
        {"AMD CAPE VERDE (DRM 2.43.0, LLVM 3.8.0)", "gcn1"},
        {"Spectre", "gcn2"},
        {"gfx704", "gcn2"},
        {"AMD Radeon R9 Fury Series (fiji, LLVM 15.0.6, DRM 3.49, 6.1.0)", "gcn3"},
        {"Radeon RX 580 Series (POLARIS10, DRM 3.35.0, 5.4.0-tahiti, LLVM 9.0.0)", "polaris"},
        {"AMD Radeon Pro 560X Compute Engine", "polaris"},
        {"gfx906:sramecc+:xnack-", "vega"},
        {"AMD Radeon Pro Vega 56 Compute Engine", "vega"},
        {"AMD Radeon Vega 10 Graphics (radeonsi, raven, LLVM 17.0.6)", "vega_apu"},
        {"gfx90c ", "vega_apu"},
        {"AMD Radeon Pro 5500M Compute Engine", "rdna1"},
        {"gfx1013", "rdna1"},
        {"AMD Radeon Graphics (radeonsi, raphael_mendocino, LLVM 17.0.6)", "rdna2"},
        {"AMD Radeon 780M (radeonsi, gfx1103_r1, LLVM 17.0.6)", "rdna3"},
        {"gfx1151", "rdna3"},
        {"GFX1201", "rdna4"},
        {"GeForce GT 750M", "nvidia"},
        {"Iris Pro", "intel"},
        {"Mesa Intel(R) UHD Graphics 620 (KBL GT2)", "intel"},
        {"Apple M3 Max", "apple"},
        {"cpu-haswell-Intel(R) Core(TM) i7", "cpu"},
        {"gfx90a", "vega"},
        {"AMD Radeon 8060S Graphics (radeonsi, strix_halo, ACO)", "rdna3"},
        {"Mali-G610", "generic"},
        {"", "generic"},
    };
    for (const auto& name : names) {
        const opencl::Description device{.device_name = name.first};
        CHECK_MESSAGE(std::string{identify(device).family} == name.second, name.first);
        for (const Algorithm& algorithm : algorithms()) check_sound(device, algorithm, make_plan(device, algorithm));
    }
    CHECK(identify({.device_name = "gfx803", .board_name = "Fiji [Radeon R9 FURY]"}).family == "gcn3");
    CHECK(identify({.device_name = "Tesla T4", .vendor_id = 0x10de}).family == "nvidia");
    CHECK(identify({.device_name = "Kaveri", .device_type = "CPU", .vendor_id = 0x1002}).family == "cpu");
}

TEST_CASE("a profile row for one compute capability leaves the others alone") {
    opencl::Description device = sample_device("nvidia-gtx1650");
    for (const auto& [capability, fill_worksize] : {std::pair{75U, 32U}, {90U, 64U}, {120U, 32U}}) {
        device.nv_compute_capability = capability;
        CHECK(make_plan(device, algorithm_named("cn/gpu")).streams.front().settings.fill_worksize == fill_worksize);
    }
}

TEST_CASE("automatic settings fit every sample device and leave room for a desktop") {
    for (const SampleDevice& sample : sample_devices()) {
        for (const Algorithm& algorithm : algorithms()) {
            INFO(sample.id, " ", std::string{algorithm.name});
            const Plan plan = make_plan(sample.description, algorithm);
            const std::uint64_t bytes = check_sound(sample.description, algorithm, plan);
            if (sample.description.global_mem != 0) CHECK(bytes + 256 * mebibyte <= sample.description.global_mem);
            if (sample.description.global_mem == 0) check_mentions(joined(plan.notes), {"global_mem", "assumed"});
        }
    }
}

TEST_CASE("automatic settings fit random devices, and so does a config unless it is refused by line") {
    const std::vector<SampleDevice> samples = sample_devices();
    std::mt19937_64 random{4};
    unsigned accepted = 0;
    unsigned refused = 0;
    for (unsigned round = 0; round < rounds(2000); ++round) {
        const opencl::Description device = random_device(random, samples);
        const Algorithm& algorithm = algorithms()[random() % algorithms().size()];
        INFO("round ", round);
        const std::uint64_t bytes =
            check_sound(device, algorithm, make_plan(device, algorithm, {.generic_profile = round % 8 == 0}));
        CHECK(bytes + std::min(256 * mebibyte, device.global_mem / 2) <= device.global_mem);

        std::vector<ConfigEntry> entries(1 + random() % 3, {.device = "0", .file = "c.json", .lines = {{"device", 7}}});
        for (ConfigEntry& entry : entries) {
            for (const Knob& knob : knobs()) {
                if (!knob.candidates.empty() && random() % 4 == 0)
                    entry.values[knob.key] = knob.candidates[random() % knob.candidates.size()];
            }
            if (random() % 2 == 0) entry.values["intensity"] = static_cast<std::uint32_t>(1 + random() % 500);
        }
        try {
            const Plan plan = make_plan(device, algorithm, {entries});
            check_sound(device, algorithm, plan);
            entries.front().values.erase("intensity");
            CHECK(with_values(plan.streams.front().settings, entries.front().values) == plan.streams.front().settings);
            ++accepted;
        } catch (const Error& error) {
            CHECK_MESSAGE(std::string_view{error.what()}.starts_with("c.json, line 7: "), std::string{error.what()});
            ++refused;
        }
    }
    CHECK(accepted > rounds(300));
    CHECK(refused > rounds(300));
}

TEST_CASE("only Tahiti and Pitcairn get the cn2 key order") {
    for (const SampleDevice& sample : sample_devices()) {
        const Algorithm& algorithm = algorithm_named("cn/0");
        const Settings settings = make_plan(sample.description, algorithm).streams.front().settings;
        const bool legacy = sample.expect_family == "tahiti" || sample.expect_family == "pitcairn";
        CHECK_MESSAGE(
            kernel_defines(sample.description, algorithm, settings).at("CN2_KEY_FIRST") == (legacy ? "1" : "0"),
            sample.id);
    }
}

TEST_CASE("a device whose floats fall short gets a note or a refusal") {
    opencl::Description device = sample_device("tahiti-catalyst");
    CHECK(make_plan(device, algorithm_named("cn/gpu")).notes.empty());  // It gets the short division.
    device.platform_name = "rusticl";
    check_mentions(joined(make_plan(device, algorithm_named("cn/gpu")).notes), {"exact float division"});
    device.rounds_to_nearest = false;
    check_mentions(refusal([&] { return make_plan(device, algorithm_named("cn/gpu")); }, Status::unsupported),
                   {"round to nearest"});
    CHECK_FALSE(make_plan(device, algorithm_named("cn/r")).streams.empty());
}

TEST_CASE("each driver gets the features that it has, and they are dropped one at a time") {
    const auto nvidia = [](std::uint32_t capability) {
        return opencl::Description{.device_name = "GeForce", .nv_compute_capability = capability};
    };
    const auto amd = [](const char* name, const char* driver) {
        return opencl::Description{.device_name = name, .driver_version = driver};
    };
    const auto mesa = [](const char* platform, const char* name) {
        return opencl::Description{
            .platform_name = platform, .device_name = name, .extensions = {"cl_khr_subgroup_shuffle"}};
    };
    const std::vector<std::pair<opencl::Description, std::string>> cases{
        {nvidia(21), "short_division "},
        {nvidia(30), "shuffles short_division "},
        {nvidia(35), "shuffles short_division funnel_shifts "},
        {nvidia(52), "shuffles short_division funnel_shifts bit_select "},
        {nvidia(60), "shuffles short_division funnel_shifts bit_select "},
        {nvidia(61), "shuffles byte_dot short_division funnel_shifts bit_select "},
        {amd("Cayman", "1800.8"), ""},
        {amd("Tahiti", "1642.5 (VM)"), "short_division bit_select "},
        {amd("gfx900", "2766.4 (PAL,HSAIL)"), "short_division bit_select "},
        {amd("gfx900", "3275.0 (HSA1.1,LC)"), "shuffles short_division bit_select "},
        {amd("gfx1100", "3617.0 (PAL,LC)"), "register_tuples shuffles byte_dot short_division bit_select "},
        {mesa("Clover", "AMD PITCAIRN"), "shuffles short_division bit_select "},
        {mesa("rusticl", "HD 7970 (radeonsi, tahiti)"), "bit_select "},
        {mesa("rusticl", "RX 5700 (radeonsi, navi10)"), "shuffles bit_select "},
        {mesa("rusticl", "RX 7900 (radeonsi, navi31)"), "shuffles short_division bit_select "},
        {mesa("rusticl", "Mesa Intel(R) UHD Graphics 620"), "short_division "},
        {{.device_name = "Intel(R) Arc(TM) A770",
          .extensions = {"cl_intel_subgroups", "cl_intel_required_subgroup_size"}},
         "shuffles short_division "},
        {{.device_name = "Mali-G610"}, ""},
    };
    const Algorithm& algorithm = algorithm_named("cn/gpu");
    for (const auto& [device, expected] : cases) {
        Settings settings = make_plan(device, algorithm).streams.front().settings;
        std::string dropped;
        for (opencl::Defines before = kernel_defines(device, algorithm, settings);
             const std::optional<std::string_view> key = drop_one_feature(device, algorithm, settings);) {
            dropped += std::string{*key} + " ";
            before.at(std::string{feature_named(*key).knob().define}) = "0";
            CHECK(kernel_defines(device, algorithm, settings) == before);
        }
        CHECK(dropped == expected);
        Settings plain;
        CHECK_FALSE(drop_one_feature(device, algorithm, plain).has_value());
    }
}

TEST_CASE("a feature that the algorithm has no use for is not dropped") {
    const opencl::Description device{.device_name = "GeForce", .nv_compute_capability = 90};
    Settings settings{.vendor_paths = true};
    CHECK(drop_one_feature(device, algorithm_named("cn/0"), settings) == "byte_dot");
    CHECK_FALSE(drop_one_feature(device, algorithm_named("cn/0"), settings).has_value());
    CHECK(drop_one_feature(device, algorithm_named("cn-heavy/0"), settings) == "shuffles");
}

TEST_CASE("only rusticl's kernels go without forced inlining") {
    for (const std::string platform : {"rusticl", "Clover", "Portable Computing Language"}) {
        const opencl::Description device{.platform_name = platform, .device_name = "AMD PITCAIRN"};
        CHECK(kernel_defines(device, algorithm_named("cn/half"), {}).at("PLAIN_INLINE") ==
              (platform == "rusticl" ? "1" : "0"));
    }
}

TEST_CASE("where queues take turns, one stream gets all the hashes") {
    const auto streams = [](const char* platform, const char* name) {
        const opencl::Description device{
            .platform_name = platform, .device_name = name, .compute_units = 32, .global_mem = 8192 * mebibyte};
        return intensities(make_plan(device, algorithm_named("cn/0")));
    };
    using List = std::vector<std::uint32_t>;
    CHECK(streams("AMD Accelerated Parallel Processing", "Tahiti") == List{768, 768});
    CHECK(streams("rusticl", "AMD Radeon HD 7900 Series (radeonsi, tahiti, ACO)") == List{1536});
    CHECK(streams("Clover", "AMD PITCAIRN (DRM 2.43.0)") == List{1536});
    CHECK(streams("rusticl", "AMD Radeon RX 580 Series (radeonsi, polaris10, ACO)") == List{768, 768});
    CHECK(streams("Intel(R) OpenCL Graphics", "Intel(R) Arc(TM) A770 Graphics") == List{256});
    CHECK(streams("Intel(R) OpenCL Graphics", "Intel(R) Graphics [0x56a0]") == List{256});
    CHECK(streams("Intel(R) OpenCL Graphics", "Intel(R) UHD Graphics") == List{128, 128});
    CHECK(streams("Intel(R) OpenCL Graphics", "Intel(R) Graphics [0x9a49]") == List{128, 128});
    CHECK_FALSE(driver_quirks({.nv_compute_capability = 30}).events_complete_in_order);
    CHECK(driver_quirks({.nv_compute_capability = 35}).events_complete_in_order);
}

TEST_CASE("automatic and tuned plans stay within the free memory and leave the desktop its share") {
    const Algorithm& algorithm = algorithm_named("cn/0");
    opencl::Description device = sample_device("vega-pal");
    const std::array greedy{TunedResult{tuned_key(device, algorithm), {.streams = 2, .values = {{"intensity", 2008}}}}};
    const Plan tuned = make_plan(device, algorithm, {.tuned = greedy});
    CHECK(tuned.streams.front().origin("intensity") == Origin::tuned);
    CHECK(check_sound(device, algorithm, tuned) <= device.global_mem / 8 * 7);
    check_mentions(joined(tuned.notes), {"tuned intensity is lowered"});

    device.free_mem = 3000 * mebibyte;
    for (const Plan& plan : {make_plan(device, algorithm), make_plan(device, algorithm, {.tuned = greedy})}) {
        const std::uint64_t bytes = check_sound(device, algorithm, plan);
        CHECK(bytes <= device.free_mem);
        CHECK(bytes > device.free_mem / 8 * 7);
    }
    const Plan pinned = plan_with(device, "cn/0", R"({"device": 0, "intensity": 2000})");
    CHECK(pinned.streams.front().settings.intensity == 2000);
    check_mentions(joined(pinned.notes), {"only 3000 MiB are free"});
}

TEST_CASE("cn-pico gets large tables only on NVIDIA chips that hold four work-groups of them") {
    opencl::Description device = sample_device("nvidia-gtx1650");
    for (const std::uint32_t capability : {35U, 52U, 61U, 75U, 80U, 86U, 89U, 90U, 120U}) {
        device.nv_compute_capability = capability;
        const Settings settings = make_plan(device, algorithm_named("cn-pico")).streams.front().settings;
        CHECK((settings.tables == Tables::banked) == (capability == 80 || capability == 90));
    }
}

TEST_CASE("only the most specific entries count") {
    const opencl::Description device = sample_device("tahiti-catalyst");
    const std::string entries = R"({"device": 0, "intensity": 64}, {"device": "tahiti", "intensity": 72},
        {"device": "0000:03:00.0", "algo": "cn-heavy/*", "intensity": 80},
        {"device": "7900", "algo": "cryptonight_haven", "intensity": 88},
        {"device": 0, "algo": "cn/r", "unroll": 2}, {"device": 0, "algo": "cn/gpu", "enabled": false},
        {"device": 1, "algo": "cn/0", "intensity": 96})";
    using List = std::vector<std::uint32_t>;
    CHECK(intensities(plan_with(device, "cn/0", entries)) == List{64, 72});
    CHECK(intensities(plan_with(device, "cn-heavy/tube", entries)) == List{80});
    CHECK(intensities(plan_with(device, "cn-heavy/xhv", entries)) == List{88});
    CHECK(intensities(plan_with(device, "cn/r", entries)) == intensities(make_plan(device, algorithm_named("cn/r"))));
    CHECK(plan_with(device, "cn/r", entries).streams.back().settings.unroll == 2);
    CHECK(plan_with(device, "cn/gpu", entries).streams.empty());
}

TEST_CASE("an uneven intensity is rounded with a note, and the profile yields to the config") {
    const opencl::Description device = sample_device("nvidia-gtx1650");
    const Plan rounded = plan_with(device, "cn/0", R"({"device": 0, "intensity": 430, "worksize": 8})");
    CHECK(rounded.streams.front().settings.intensity == 424);
    check_mentions(joined(rounded.notes), {"c.json, line 1", "430", "424"});
    CHECK(plan_with(device, "cn/0", R"({"device": 0, "intensity": 6})").streams.front().settings.intensity == 6);
    CHECK(plan_with(device, "cn-pico", R"({"device": 0, "worksize": 512})").streams.front().settings.lanes == 2);
    CHECK(plan_with(device, "cn/0", R"({"device": 0, "worksize": 480})").streams.size() == 3);
    check_mentions(refusal([&] { return plan_with(device, "cn/gpu", "{\"device\": 0,\n\"worksize\": 128}"); }),
                   {"c.json, line 2: \"worksize\"", "at most 64"});
}

TEST_CASE("too much memory is refused with the largest intensity that fits") {
    const opencl::Description device = sample_device("tahiti-catalyst");
    const auto second = [&](int intensity) {
        return plan_with(device, "cn/0",
                         R"({"device": 0, "intensity": 768, "worksize": 8},
            {"device": 0, "worksize": 8, "intensity": )" +
                             std::to_string(intensity) + "}");
    };
    check_mentions(refusal([&] { return second(768); }),
                   {"c.json, line 2: \"intensity\"", "1537 MiB", "that fits is 704"});
    CHECK(second(704).streams.size() == 2);
    check_mentions(refusal([&] { return second(712); }), {"that fits is 704"});
}

TEST_CASE("devices are chosen by the command line, else by the config, else all GPUs") {
    const std::vector<opencl::Description> rig{
        {.index = 0, .device_name = "Ellesmere", .board_name = "RX 580", .device_type = "GPU", .pci = "0000:0a:00.0"},
        {.index = 1, .device_name = "Tahiti", .device_type = "GPU", .pci = "0000:0b:00.0"},
        {.index = 2, .device_name = "pthread-Xeon", .device_type = "CPU"}};
    using List = std::vector<std::size_t>;
    CHECK(choose_devices(rig, {}, {}) == List{0, 1});
    CHECK(choose_devices({rig[2]}, {}, {}) == List{0});
    CHECK(choose_devices(rig, {}, {"2", "580"}) == List{0, 2});
    CHECK(choose_devices(rig, {}, {"ALL"}) == List{0, 1, 2});
    CHECK(choose_devices(rig, config_with(R"({"device": "0B:00.0"}, {"device": 7})"), {}) == List{1});
    CHECK(choose_devices(rig, config_with(R"({"device": 0, "enabled": false}, {"device": 2})"), {}) == List{2});
    CHECK(choose_devices(rig, config_with(R"({"device": 1})"), {"0"}) == List{0});
    check_mentions(refusal([&] { return choose_devices(rig, {}, {"vega"}); }), {"vega", "Tahiti"});
    check_mentions(refusal([&] { return choose_devices(rig, config_with(R"({"device": 7})"), {}); }), {"line 1"});
    check_mentions(refusal([&] { return choose_devices(rig, config_with(""), {}); }, Status::no_device), {"threads"});
}

}  // namespace
}  // namespace cnocl::test
