#include <fmt/core.h>

#include <cstdio>
#include <cstdlib>
#include <future>

#include "support/files.hpp"
#include "support/process.hpp"
#include "tests/faults/scenario.hpp"

namespace cnocl::test {
namespace {

using doctest::Contains;
using namespace std::chrono_literals;

/// The card has 7 MiB free, which is room for 55 hashes of cn/upx2.
std::string little_memory(const char* call, int code) {
    return fmt::format(R"({{"call": "{}", "effect": "fail", "code": {}, "above_bytes": 7340032}})", call, code);
}

/// Drivers refuse memory at creation or at the first launch, some with the code of a lost device.
std::vector<std::string> memory_faults() {
    return {little_memory("clCreateBuffer", -4), little_memory("clEnqueueNDRangeKernel", -4),
            little_memory("clEnqueueNDRangeKernel", -5)};
}

std::string text_after(const doctest::String& message, const std::string& start) {
    const std::string text = message.c_str();
    REQUIRE(message == Contains(start.c_str()));
    return text.substr(text.find(start) + start.size());
}

TEST_CASE_FIXTURE(Scenario, "automatic settings step down when memory is refused, and cover the whole range") {
    configure(R"("launch_ms": 100)", 1);
    for (const std::string& fault : memory_faults()) {
        INFO(fault);
        play(fault, R"({"like": "tahiti-catalyst", "compute_units": 4})");
        Miner{}.check_mines(128);
        CHECK(fault_layer_count("strikes") > 0);
    }
    CHECK(log() == Contains("going on with"));
    CHECK(log() != Contains("plainest"));
}

TEST_CASE_FIXTURE(Scenario, "an explicit intensity that is refused gives MiB wanted, MiB allowed and one that fits") {
    for (const std::string& fault : memory_faults()) {
        INFO(fault);
        play(fault);
        configure(R"("intensity": 64)");
        const Scan scan = Miner{}.scan(128);
        CHECK(scan.status == CNOCL_OUT_OF_MEMORY);
        CHECK(scan.message == Contains("it wants 16 MiB and the device allowed 6 MiB"));
        const int intensity = std::stoi(text_after(scan.message, "set intensity to "));
        CHECK(intensity == 24);

        play(fault);
        configure(fmt::format(R"("intensity": {})", intensity));
        Miner{}.check_mines(64);
        CHECK(fault_layer_count("strikes") == 0);
    }
}

TEST_CASE_FIXTURE(Scenario, "after any call fails mid-batch, a new context skips no nonce and repeats no winner") {
    const Miner miner;
    miner.check_mines();
    std::uint64_t errors = 0;
    for (const char* const call :
         {"clEnqueueNDRangeKernel", "clEnqueueReadBuffer", "clEnqueueWriteBuffer", "clFlush", "clGetEventInfo"}) {
        INFO(std::string{call});
        play(fmt::format(R"({{"call": "{}", "effect": "fail", "after": 4, "times": 1}})", call));
        miner.check_mines();
        CHECK(fault_layer_count("clCreateContext") == 1);
        CHECK(miner.statistics().errors == ++errors);
    }
    CHECK(miner.statistics().hashes == 6 * 64);
}

TEST_CASE_FIXTURE(Scenario, "the same holds where, as under NVIDIA's driver, launches are followed by reads") {
    const char* const card = R"({"like": "tahiti-catalyst", "compute_units": 1, "platform_name": "NVIDIA CUDA",
                                 "nv_compute_capability": 90})";
    configure(R"("intensity": 8, "vendor_paths": false)");
    play("", card);
    const Miner miner;
    miner.check_mines();
    REQUIRE(fault_layer_count("clEnqueueReadBuffer") > 2 * 64 / 8);
    for (const char* const fault : {R"({"call": "clEnqueueNDRangeKernel", "effect": "fail", "after": 9, "times": 1})",
                                    R"({"call": "clEnqueueNDRangeKernel", "effect": "skip", "after": 9, "times": 1})",
                                    R"({"call": "clEnqueueReadBuffer", "effect": "fail", "after": 9, "times": 1})"}) {
        INFO(std::string{fault});
        play(fault, card);
        miner.check_mines();
        CHECK(fault_layer_count("clCreateContext") == 1);
        // A skipped launch may be noticed so late that one stream does the rest. The fault is over only when both have
        // passed their self-tests, and until then another one would make the engine examine the card.
        miner.check_mines();
    }
}

TEST_CASE_FIXTURE(Scenario, "a card that refuses every buffer while it resets is not taken for a full one") {
    play(R"({"call": "clCreateBuffer", "effect": "fail", "code": -5, "times": 4})");
    Miner{}.check_mines();
    CHECK(fault_layer_count("strikes") == 4);
    CHECK(log() == Contains("runs nothing"));
}

TEST_CASE_FIXTURE(Scenario, "a card that is away while it resets is taken up again") {
    const Miner miner;
    miner.check_mines();
    play(R"({"call": "clGetEventInfo", "effect": "fail", "after": 9, "times": 1},
            {"call": "clCreateContext", "effect": "fail", "code": -2, "times": 4})");
    miner.check_mines();
    CHECK(fault_layer_count("strikes") == 5);
    CHECK(log() != Contains("plainest"));
}

TEST_CASE_FIXTURE(Scenario,
                  "a card that stays lost is given up after a bounded number of tries" * doctest::test_suite("slow")) {
    play(R"({"call": "clEnqueueNDRangeKernel", "effect": "fail", "after": 30})");
    const Scan scan = Miner{}.scan(256);
    CHECK(scan.status == CNOCL_DEVICE_FAILED);
    CHECK(scan.message == Contains("CL_OUT_OF_RESOURCES (-5): the card is lost"));
    CHECK(fault_layer_count("clCreateContext") <= 20);
    CHECK(fault_layer_count("contexts") == 0);
}

TEST_CASE("child: one card hangs" * doctest::skip()) {
    const Scenario scenario;
    const auto hang = [](const char* call) {
        play(fmt::format(R"({{"call": "{}", "effect": "hang", "device": 0, "after": 3}})", call));
    };
    Miner{"0"}.check_mines();  // PoCL compiles during a kernel's first launch.
    scenario.configure(R"("intensity": 8)", 2, 3000);
    {
        const Miner stuck{"0"};
        hang(std::getenv("HUNG_CALL"));
        std::future<Scan> scan = std::async(std::launch::async, [&] { return stuck.scan(256); });
        while (fault_layer_count("strikes") == 0 && scan.wait_for(10ms) != std::future_status::ready) continue;
        scenario.configure(R"("intensity": 8)");
        const Miner other{"1"};
        other.check_mines();
        CHECK(scan.get().message == Contains("device 0 (Tahiti, 0000:03:00.0) stopped answering"));
        other.check_mines();
    }
    // The card is still hung, which the end of the scenario would undo.
    std::filesystem::remove_all(scenario.folder.path());
    std::puts("leaving");
    std::exit(0);
}

TEST_CASE("a hang becomes an error, while another card goes on and exit still works" * doctest::test_suite("slow")) {
    for (const char* const call : {"clEnqueueNDRangeKernel", "clEnqueueReadBuffer"}) {
        set_variable("HUNG_CALL", call);
        os::Child child{os::own_executable(), {"--no-skip", "--test-case=child: one card hangs"}};
        const std::optional<int> status = child.wait(std::chrono::minutes{10});
        INFO(std::string{call}, child.output());
        CHECK(status == 0);
        CHECK(child.output().find("leaving") != std::string::npos);
        CHECK(child.output().find("ERROR") == std::string::npos);
    }
}

TEST_CASE_FIXTURE(Scenario, "a failed build's log is kept as text, and the message says where") {
    play(R"({"call": "clCreateProgramWithSource", "effect": "replace", "with": "#error injected\n"})");
    const Scan scan = Miner{}.scan(8);
    CHECK(scan.status == CNOCL_BUILD_FAILED);
    const std::string rest = text_after(scan.message, "The build log is in ");
    const std::string kept = read_file(rest.substr(0, rest.find(".log") + 4), SIZE_MAX);
    CHECK(kept.find("injected") != std::string::npos);
    CHECK(kept.find('\0') == std::string::npos);
}

TEST_CASE_FIXTURE(Scenario, "launch_ms holds on a slow card, and so does its default") {
    // The layer makes up the launches' times from their steps. At this pace cn1 alone would take 8 s in one launch.
    for (const auto& [keys, most_steps] :
         {std::pair{R"("intensity": 8, "launch_ms": 20)", 40}, {R"("intensity": 8)", 1000}}) {
        play(R"({"call": "clEnqueueNDRangeKernel", "effect": "slow", "step_ms": 0.5})");
        configure(keys);
        const Miner miner;
        miner.check_mines(24);
        const long steps = fault_layer_count("longest launch steps");
        CHECK(steps <= most_steps);
        CHECK(steps > 10);
        CHECK(miner.statistics().longest_launch_seconds == doctest::Approx(0.0005 * static_cast<double>(steps)));
    }
}

}  // namespace
}  // namespace cnocl::test
