#include <doctest/doctest.h>

#include <array>
#include <ostream>

#include "backend/plan/host_batch.hpp"
#include "support/error.hpp"
#include "tests/host/host.hpp"
#include "tests/support/scratch.hpp"
#include "tests/support/winners.hpp"

namespace cnocl::test {
namespace {

constexpr std::uint32_t upx2 = 0x63110200;
enum Property : std::uint32_t {
    units = 4,
    blocks = 5,
    threads = 6,
    bfactor = 7,
    bsleep = 8,
    memory = 11,
    dataset = 16
};

bool has(const std::string& text, const char* part) {
    const bool found = text.find(part) != std::string::npos;
    if (!found) MESSAGE(text);
    return found;
}

TEST_CASE("XMRig's probe finds a device, a size for every CryptoNight algorithm, and none for others") {
    const Plugin plugin;
    CHECK(plugin.version(1) != 0);
    CHECK(plugin.version(2) != 0);
    CHECK(has(plugin.get<const char*()>("pluginVersion")(), CNOCL_VERSION));
    REQUIRE(plugin.device_count() >= 1);

    void* const probe = plugin.alloc(0, 6, 25);
    REQUIRE(plugin.device_info(probe, 0, 0, 0, -1));
    CHECK_FALSE(std::string{plugin.device_name(probe)}.empty());
    CHECK(plugin.device_uint(probe, units) > 0);
    CHECK(plugin.device_ulong(probe, memory) > 0);
    for (const Algorithm& algorithm : algorithms()) {
        INFO(algorithm.name);
        REQUIRE(plugin.device_info(probe, -1, -1, algorithm.id, -1));
        CHECK(plugin.device_int(probe, blocks) > 0);
        CHECK(plugin.device_int(probe, threads) > 0);
    }
    CHECK(plugin.device_int(probe, dataset) == -1);
    CHECK(plugin.device_uint(probe, bfactor) == 6);
    CHECK(plugin.device_uint(probe, bsleep) == 25);
    for (const auto& [id, words] : {std::pair{0x72151200U, "asks for RandomX"},
                                    {0x721211FFU, "asks for RandomX"},
                                    {0x6B0F0000U, "asks for KawPow"},
                                    {0x6C150001U, "asks for GhostRider"},
                                    {0x63150001U, "unknown algorithm id 0x63150001"},
                                    {0U, "unknown algorithm id"}}) {
        CHECK_FALSE(plugin.device_info(probe, -1, -1, id, -1));
        CHECK_FALSE(plugin.device_info(probe, 8, 8, id, -1));
        CHECK(has(plugin.last_error(probe), words));
    }
    CHECK_FALSE(plugin.get<bool(void*)>("kawPowStopHash")(probe));
    CHECK(has(plugin.last_error(probe), "neither RandomX nor KawPow"));
    plugin.release(probe);
}

TEST_CASE("a null, released or absent context fails every call") {
    const Plugin plugin;
    void* const released = plugin.alloc(0, 0, 0);
    plugin.release(released);
    for (void* context : {static_cast<void*>(nullptr), released, plugin.alloc(99, 0, 0)}) {
        std::array<std::uint32_t, 76> words{};
        CHECK_FALSE(plugin.device_info(context, 0, 0, 0, -1));
        CHECK_FALSE(plugin.device_init(context));
        CHECK_FALSE(plugin.set_job(context, words.data(), 76, upx2));
        CHECK_FALSE(plugin.cn_hash(context, 0, 0, 0, words.data(), &words[1]));
        CHECK(plugin.device_ulong(context, memory) == 0);
        CHECK(std::string{plugin.device_name(context)}.empty());
        CHECK_FALSE(std::string{plugin.last_error(context)}.empty());
        plugin.release(context);
    }
}

TEST_CASE("calls out of order, null pointers and huge sizes give a message") {
    const Plugin plugin;
    void* const context = plugin.alloc(0, 0, 0);
    const auto failed = [&](bool result, const char* cause) {
        return !result && has(plugin.last_error(context), cause);
    };
    const Bytes blob(408);
    std::uint32_t count = 0;
    std::array<std::uint32_t, 16> nonces{};
    const auto hash = [&](std::uint32_t first) { return plugin.cn_hash(context, first, 0, 0, &count, nonces.data()); };

    CHECK(failed(plugin.device_init(context), "call deviceInfo before"));
    CHECK(failed(plugin.device_info(context, 65536, 32768, upx2, -1), "is no batch"));
    CHECK(failed(plugin.device_info(context, 8, 0, upx2, -1), "is no batch"));
    REQUIRE(plugin.device_info(context, 2, 2, upx2, -1));
    CHECK(failed(plugin.set_job(context, blob.data(), 76, upx2), "call deviceInit first"));
    REQUIRE(plugin.device_init(context));
    CHECK(failed(hash(0), "call setJob before"));

    REQUIRE(plugin.set_job(context, blob.data(), 407, upx2));
    CHECK(failed(hash(0xFFFFFFFD), "past the last nonce"));
    CHECK(failed(plugin.cn_hash(context, 0, 0, 0, nullptr, nonces.data()), "null pointer"));
    CHECK(failed(plugin.cn_hash(context, 0, 0, 0, &count, nullptr), "null pointer"));
    CHECK(failed(plugin.set_job(context, nullptr, 76, upx2), "null pointer"));
    CHECK(failed(plugin.set_job(context, blob.data(), 42, upx2), "too short"));
    CHECK(failed(plugin.set_job(context, blob.data(), 408, upx2), "too long"));
    CHECK(failed(plugin.set_job(context, blob.data(), SIZE_MAX, upx2), "too long"));
    CHECK(failed(plugin.set_job(context, blob.data(), 76, 0x72151200), "RandomX"));
    CHECK(failed(hash(0), "there is no job"));
    plugin.release(context);
}

TEST_CASE("child: no driver" * doctest::skip()) {
    set_variable("OCL_ICD_VENDORS", CNOCL_SOURCE_DIR "/tests/host");  // A folder that names no driver.
    set_variable("OCL_ICD_FILENAMES", "");
    const Scratch no_known_cards;
    set_variable("XDG_DATA_HOME", no_known_cards.path().string().c_str());
    const Plugin plugin;
    CHECK(plugin.device_count() == 0);
    void* const context = plugin.alloc(0, 0, 0);
    CHECK_FALSE(plugin.device_info(context, 0, 0, 0, -1));
    CHECK(has(plugin.last_error(context), "driver"));
    plugin.release(context);
    std::uint32_t count = 0;
    CHECK(plugin.get<std::int32_t(std::uint32_t*)>("cnocl_device_count")(&count) == 2);
}

#ifndef _WIN32  // Windows names its drivers in the registry.
TEST_CASE("with no driver the library loads, and says why there is no device") {
    const std::string log = output_of_case("child: no driver");
    CHECK(has(log, "cnocl: error: "));
    CHECK(has(log, "install"));
}
#endif

TEST_CASE("child: a config" * doctest::skip()) {
    set_variable("CNOCL_CONFIG", CNOCL_SOURCE_DIR "/tests/host/config.json");
    const Plugin plugin;
    void* const probe = plugin.alloc(0, 0, 0);
    CHECK_FALSE(plugin.device_info(probe, -1, -1, algorithm_named("cn/gpu").id, -1));
    CHECK(has(plugin.last_error(probe), "cn/gpu on device 0"));
    CHECK(has(plugin.last_error(probe), "config.json, line 6: \"enabled\"; set it to true"));
    CHECK_FALSE(plugin.device_info(probe, -1, -1, 0x63150001, -1));
    plugin.release(probe);
}

TEST_CASE("an algorithm that the config turns off is declined with its line, and the log names an unknown one") {
    CHECK(has(output_of_case("child: a config"), "unknown algorithm id 0x63150001"));
}

TEST_CASE("child: the second of two devices" * doctest::skip()) {
    set_variable("POCL_DEVICES", "pthread pthread");
    set_variable("CNOCL_CONFIG", CNOCL_SOURCE_DIR "/tests/host/second-device.json");
    const Plugin plugin;
    REQUIRE(plugin.device_count() == 2);
    for (const std::uint32_t index : {0U, 1U}) {
        void* const probe = plugin.alloc(index, 0, 0);
        CHECK(plugin.device_info(probe, 0, 0, 0, -1) == (index == 1));
        plugin.release(probe);
    }
    MiningThread thread{plugin, seeded_job("cn/upx2", 1), 2, 1, 1};
    thread.hash(0, 1, UINT64_MAX);
    CHECK(thread.flush() == Nonces{0, 1});
}

TEST_CASE("a device keeps its index when the config leaves out those before it" * doctest::test_suite("slow")) {
    CHECK(has(output_of_case("child: the second of two devices"), "cn/upx2 on device 1"));
}

TEST_CASE("the recommended batch suits every algorithm that shares the host's profile") {
    const Planner planner = [](const Algorithm& algorithm) {
        if (algorithm.name == "cn/0" || algorithm.name == "cn/gpu") throw Error{Status::unsupported, "no plan"};
        Plan plan;
        if (algorithm.family() == "cn-lite") return plan;
        plan.streams.resize(3, {{.intensity = algorithm.name == "cn/ccx" ? 108U : 96U, .worksize = 8}});
        return plan;
    };
    const auto nonces = [&](const char* name) {
        return recommended_batch(planner, algorithm_named(name)).value_or(HostBatch{}).nonces();
    };
    CHECK(nonces("cn/2") == 96);
    CHECK(nonces("cn/ccx") == 112);  // In whole work-groups.
    CHECK(nonces("cn/1") == 112);
    CHECK(nonces("cn/upx2") == 96);
    CHECK(nonces("cn-lite/1") == 0);
    CHECK(nonces("cn/gpu") == 0);
}

}  // namespace
}  // namespace cnocl::test
