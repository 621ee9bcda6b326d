// The plan that a card gets before any tuning, and what the config's `devices` does to it.

#include <fmt/core.h>

#include <numeric>

#include "backend/config/import/import.hpp"
#include "backend/gpus/family.hpp"
#include "backend/plan/config_check.hpp"
#include "backend/plan/host_batch.hpp"
#include "backend/plan/resources.hpp"
#include "backend/plan/shape.hpp"
#include "backend/plan/spread.hpp"
#include "tests/settings/samples.hpp"
#include "tests/support/rounds.hpp"

namespace cnocl::test {
namespace {

using Sizes = std::vector<std::uint32_t>;

opencl::Description reported(const std::string& name) {
    return parse_descriptions(Document::read(samples_folder / "reported" / (name + ".json"))).front();
}

std::uint64_t hashes_in_flight(const Plan& plan) {
    const Sizes sizes = intensities(plan);
    return std::accumulate(sizes.begin(), sizes.end(), std::uint64_t{0});
}

Plan plan_under(const std::string& config, const opencl::Description& device, std::string_view algo) {
    return make_planner(device, {parse_config({config, "c.json"})})(algorithm_named(algo));
}

TEST_CASE("when memory cuts the intensity, every compute unit still gets the same load") {
    const std::vector<SampleDevice> samples = sample_devices();
    std::mt19937_64 random{15};
    unsigned reshaped = 0;
    for (unsigned round = 0; round < rounds(1000); ++round) {
        opencl::Description device = random_device(random, samples);
        device.max_alloc = device.global_mem / 4;
        const Algorithm& algorithm =
            round % 2 == 0 ? algorithm_named("cn/gpu") : algorithms()[random() % algorithms().size()];
        opencl::Description roomy = device;
        roomy.global_mem = roomy.max_alloc = UINT64_MAX / 2;
        const Plan plan = make_plan(device, algorithm);
        const Settings& settings = plan.streams.front().settings;
        const std::uint64_t units = single_units(device);
        const std::uint64_t room = memory_budget(device) / (stored_bytes(algorithm, settings) + slot_bytes);
        const std::uint64_t wanted = hashes_in_flight(make_plan(roomy, algorithm));
        if (room >= wanted || room < units) continue;

        INFO("round ", round, ": ", plan.summary, ", on ", units, " units");
        ++reshaped;
        const std::uint64_t groups = hashes_in_flight(plan) / settings.worksize;
        CHECK((groups % units == 0 || groups + plan.streams.size() >= plenty_of_groups * units));
        if (algorithm.base == Base::gpu) CHECK(settings.intensity / settings.worksize % units == 0);
        CHECK(2 * hashes_in_flight(plan) >= room / units * units - units);
        CHECK_FALSE(find_misfit(device, algorithm, settings).has_value());
    }
    CHECK(reshaped > rounds(100));
}

TEST_CASE("the reported devices get sound plans") {
    const Plan uneven = plan_under("{}", reported("uneven-units"), "cn/gpu");
    CHECK(intensities(uneven) == Sizes{80 * 64});
    const Plan idle = plan_under("{}", reported("idle-units"), "cn/gpu");
    CHECK(intensities(idle) == Sizes{70 * 48});
    CHECK(idle.streams.front().settings.worksize == 48);
    CHECK(48 % idle.streams.front().settings.fill_worksize == 0);

    CHECK(hashes_in_flight(plan_under("{}", reported("small-polaris"), "cn/2")) >= 750);
    CHECK(identify(reported("mesa-name")).family == "rdna3");
    CHECK(intensities(plan_under("{}", reported("instinct"), "cn/r")) == Sizes{110 * 32, 110 * 32});
    check_mentions(joined(plan_under("{}", reported("one-unit"), "cn/gpu").notes), {"translation layer", "vendor"});
}

TEST_CASE("the driver says whether memory is shared, and if it has not, the chip's name does") {
    for (const auto& [name, shared] : {std::pair{"apu-memory", true}, {"arc-memory", false}, {"mesa-name", true}}) {
        opencl::Description device = reported(name);
        CHECK((memory_budget(device) <= device.global_mem / 2) == shared);
        device.shared_memory = !shared;
        CHECK((memory_budget(device) <= device.global_mem / 2) == !shared);
    }
    CHECK(uses_host_memory({.device_name = "Intel(R) Arc(TM) Graphics"}));
    CHECK(uses_host_memory({.device_name = "Intel(R) Arc(TM) 140V GPU (16GB)"}));
    CHECK_FALSE(uses_host_memory({.device_name = "Intel(R) Arc(TM) B580 Graphics"}));
}

TEST_CASE("only the chip that was measured is called measured, and every other GPU is tuned while it mines") {
    opencl::Description device = reported("uneven-units");
    device.global_mem *= 6;
    device.max_alloc *= 6;
    check_mentions(plan_under("{}", device, "cn-pico").summary, {"(unmeasured)"});
    CHECK(plan_under("{}", device, "cn/2").tuning.is_needed);
    CHECK(plan_under(R"({"devices": [{"device": 0, "autotune": false}]})", device, "cn/2").tuning.while_mining ==
          false);
    const Algorithm& pico = algorithm_named("cn-pico");
    const std::array tuned{TunedResult{tuned_key(device, pico)}};
    CHECK_FALSE(make_plan(device, pico, {.tuned = tuned}).tuning.is_needed);

    device.device_name = "NVIDIA H100 80GB HBM3";
    check_mentions(plan_under("{}", device, "cn/2").summary, {"measured on this chip"});
    CHECK_FALSE(plan_under("{}", device, "cn/2").tuning.is_needed);
    const Plan generic = plan_under(R"({"devices": [{"device": 0, "profile": "Generic"}]})", device, "cn/2");
    CHECK(generic.tuning.is_needed);
    CHECK(intensities(generic) == Sizes{80 * 16, 80 * 16});
}

TEST_CASE("on an H100 cn/gpu's fill is narrow enough to run beside a fold, except for a light load of blobs") {
    opencl::Description device = reported("uneven-units");
    device.nv_compute_capability = 90;
    device.compute_units = 132;
    device.global_mem = 81'000 * mebibyte;
    device.max_alloc = device.global_mem / 4;
    const Algorithm& algorithm = algorithm_named("cn/gpu");
    const Plan plan = plan_under("{}", device, "cn/gpu");
    REQUIRE(plan.streams.size() == 2);
    CHECK(should_fill_beside_fold(device, algorithm, plan.streams.front().settings));
    CHECK(plan.streams.front().settings.fill_lanes == 4);
    CHECK(spread(device, algorithm, plan).streams.front().settings.fill_lanes == 8);

    const Plan pinned = plan_under(R"({"devices": [{"device": 0, "fill_lanes": 2}]})", device, "cn/gpu");
    CHECK(spread(device, algorithm, pinned).streams.front().settings.fill_lanes == 2);
}

TEST_CASE("an entry of devices changes only what it names; later entries win, and threads go before all") {
    opencl::Description device = sample_device("tahiti-catalyst");
    const Plan usual = plan_under("{}", device, "cn-lite/1");
    const auto adjusted_by = [&](const std::string& entries, const std::string& rest = "") {
        return plan_under(fmt::format(R"({{"devices": [{}]{}}})", entries, rest), device, "cn-lite/1");
    };
    const Plan quick = adjusted_by(R"({"device": "all", "launch_ms": 50, "stop_celsius": 80},
        {"device": "00000000:03:00.0", "launch_ms": 10}, {"device": 0, "algo": "cn/r", "launch_ms": 20})");
    CHECK(intensities(quick) == intensities(usual));
    for (const StreamPlan& stream : quick.streams) CHECK(stream.settings.launch_ms == 10);
    CHECK(quick.limits == RunLimits{.stop_celsius = 80, .resume_celsius = 70});

    CHECK(intensities(adjusted_by(R"({"device": 0, "intensity": 64})")) == Sizes{64, 64});
    CHECK(intensities(adjusted_by(R"({"device": 0, "intensity": 64, "streams": 3})")) == Sizes{64, 64, 64});
    CHECK(intensities(adjusted_by(R"({"device": 0, "intensity": 64, "streams": 3})",
                                  R"(, "threads": [{"device": 0, "intensity": 32}])")) == Sizes{32});
    const Plan capped = adjusted_by(R"({"device": 0, "max_memory_mib": 600})");
    CHECK(plan_bytes(algorithm_named("cn-lite/1"), capped) <= 600 * mebibyte);
    CHECK(capped.tuning.memory_bytes == 600 * mebibyte);
    CHECK(adjusted_by(R"({"device": "all", "enabled": false}, {"device": 0, "unroll": 2})").streams.empty());
    CHECK_FALSE(adjusted_by(R"({"device": "all", "enabled": false}, {"device": 0, "enabled": true})").streams.empty());

    check_mentions(refusal([&] { return adjusted_by(R"({"device": 0, "stop_celsius": 70, "resume_celsius": 75})"); }),
                   {"line 1: \"resume_celsius\"", "below stop_celsius"});
    check_mentions(refusal([&] { return adjusted_by(R"({"device": 0, "intensity": 800, "max_memory_mib": 600})"); }),
                   {"max_memory_mib allows 600 MiB"});
    check_mentions(refusal([&] { return config_with(R"({"device": 0, "load_percent": 50})"); }),
                   {"entry of \"devices\""});
}

TEST_CASE("config check says which cards will mine, and refuses a config with which none does") {
    std::vector<opencl::Description> rig(2, sample_device("tahiti-catalyst"));
    rig[1].index = 1;
    const auto check = [&](const std::string& text) {
        return check_config(parse_config({text, "c.json"}), rig, algorithms());
    };
    CHECK(check("{}").mining.size() == 2);
    CHECK(check(R"({"devices": [{"device": 1, "enabled": false}]})").mining.at(0).index == 0);
    check_mentions(joined(check(R"({"threads": [{"device": 1, "enabled": false}]})").errors),
                   {"no device mines", "\"devices\""});
    check_mentions(joined(check(R"({"threads": [{"device": "0,1"}]})").errors), {"an entry for each"});
    check_mentions(joined(check(R"({"devices": [{"device": "all", "enabled": false}]})").errors), {"no device mines"});
    check_mentions(joined(check(R"({"threads": [{"device": "all"}, {"device": 1, "launch_ms": 10}]})").warnings),
                   {"\"launch_ms\" is set for only one", "\"devices\""});
}

TEST_CASE("the CUDA miners' files give their cards automatic sizes, and a closed miner's is named") {
    const auto imported = [](const char* name, const std::vector<ListedPlatform>& platforms = {}) {
        return import_config(Document::read(samples_folder / "reported" / name), platforms);
    };
    CHECK(imported("cuda-file.txt").config.entries ==
          std::vector<ConfigEntry>{{.device = "0", .is_stream = true}, {.device = "2", .is_stream = true}});

    const opencl::Description radeon{.index = 0, .device_name = "Ellesmere", .pci = "0000:03:00.0"};
    const opencl::Description geforce{.index = 1, .device_name = "NVIDIA GeForce GTX 1080 Ti", .pci = "0000:04:00.0"};
    const std::vector<ListedPlatform> here{{"Advanced Micro Devices, Inc.", {radeon}},
                                           {"NVIDIA Corporation", {geforce}}};
    for (const Imported& both : {imported("cuda-section.json"), imported("cuda-section.json", here)}) {
        CHECK(entries_for(both.config, radeon, algorithm_named("cn/2")).size() == 2);
        const std::vector<ConfigEntry> automatic = entries_for(both.config, geforce, algorithm_named("cn/2"));
        REQUIRE(automatic.size() == 1);
        CHECK(automatic.front().values.empty());
    }
    check_mentions(refusal([&] { return imported("closed-miner.txt"); }), {"SRBMiner", "no config is needed"});
    check_mentions(refusal([&] { return imported("jce.txt"); }), {"JCE", "no config is needed"});
    check_mentions(refusal([&] { return imported("mixed-entries.txt"); }), {"mixed-entries.txt, line 2", "nvidia.txt"});
    const std::string mostly_cuda = R"("gpu_threads_conf": [{"blocks": 8}, {"blocks": 8},
                                                            {"intensity": 8}])";
    check_mentions(refusal([&] { return import_config({mostly_cuda, "nvidia.txt"}, {}); }), {"line 2"});
    const Imported stak = import_config(Document::read(samples_folder / "configs/stak-2.0-minimal.txt"), {});
    check_mentions(joined(stak.notes), {"pinned on all 21"});
}

TEST_CASE("a card whose name lacks its vendor's is imported with the vendor's other cards") {
    const std::vector<opencl::Description> rig =
        parse_descriptions(Document::read(samples_folder / "reported/two-vendors-rig.json"));
    const Config config = import_config(Document::read(samples_folder / "reported/two-vendors.json"), {}).config;
    CHECK(check_config(config, rig, algorithms()).mining.size() == 2);
    CHECK(selects("Radeon", rig[0]));
    CHECK_FALSE(selects("nvidia", rig[0]));
    CHECK_FALSE(selects("radeon", rig[1]));
}

TEST_CASE("Arcs that are named by number, and the Radeons of Macs, get their family's plan") {
    opencl::Description arc = reported("arc-by-number");
    CHECK(intensities(plan_under("{}", arc, "cn/gpu")) == Sizes{1152});
    arc.shared_memory.reset();
    CHECK_FALSE(uses_host_memory(arc));

    opencl::Description mac = reported("mac-r9");
    for (const auto& [model, family] : {std::pair{"M380", "gcn2"},
                                        {"M370X", "gcn1"},
                                        {"M290X", "pitcairn"},
                                        {"M390", "pitcairn"},
                                        {"M295X", "gcn3"},
                                        {"M395", "gcn3"}}) {
        mac.device_name = fmt::format("AMD Radeon R9 {} Compute Engine", model);
        CHECK(plan_under("{}", mac, "cn/r").family == family);
    }
}

}  // namespace
}  // namespace cnocl::test
