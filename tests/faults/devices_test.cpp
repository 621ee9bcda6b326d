#include <algorithm>

#include "opencl/runtime/program.hpp"
#include "support/files.hpp"
#include "tests/faults/scenario.hpp"

namespace cnocl::test {
namespace {

using doctest::Contains;

/// "name, platform, address;" for each device, by index.
std::string listing() {
    std::string text;
    cnocl_device device{sizeof device};
    for (std::uint32_t index = 0; cnocl_device_get(index, &device) == CNOCL_OK; ++index) {
        text += std::string{device.name} + ", " + device.platform + ", " + device.pci + ";";
    }
    return text;
}

TEST_CASE_FIXTURE(Scenario, "each of the three queries gives a PCI address, and padding is cut from names") {
    play("", R"({"device_name": " A\u001b ", "platform_name": "P ", "pci": "0001:c3:1f.7", "pci_query": "khr"},
                {"device_name": "B", "platform_name": "P ", "pci": "c2:1e.6", "pci_query": "amd"},
                {"device_name": "C", "platform_name": "P ", "pci": "c1:1d.5", "pci_query": "nv"})");
    CHECK(listing() == "C, P, 0000:c1:1d.5;B, P, 0000:c2:1e.6;A, P, 0001:c3:1f.7;");
}

TEST_CASE_FIXTURE(Scenario,
                  "AMD's cards that differ only in their PCI domain are two, and get the system's addresses") {
    for (const std::string address : {"0002:05:00.0", "0007:05:00.0"})
        replace_file(folder / "bus/pci/devices" / address / "vendor", "0x1002\n");
    const std::string card = R"({"device_name": "A", "platform_name": "P", "pci": "05:00.0", "pci_query": "amd"})";
    play("", card + "," + card);
    CHECK(listing() == "A, P, 0002:05:00.0;A, P, 0007:05:00.0;");
}

TEST_CASE_FIXTURE(Scenario, "a card that one platform lists twice counts once, with or without the system's list") {
    const std::string script = read_file(CNOCL_SOURCE_DIR "/tests/samples/reported/listed-twice.json", SIZE_MAX);
    fault_layer_play(script.c_str());
    const std::string once = listing();
    CHECK(once.ends_with(", 0000:06:00.0;"));
    CHECK(std::ranges::count(once, ';') == 1);
    replace_file(folder / "bus/pci/devices/0000:06:00.0/vendor", "0x1002\n");
    CHECK(listing() == once);
}

TEST_CASE_FIXTURE(Scenario, "a card seen through two platforms is used once, whatever their order") {
    const std::string amd = R"("navi21-rocm")";
    const std::string mesa = R"({"like": "navi31-rusticl", "platform_name": "rusticl", "pci": "03:00.0"})";
    const std::string nvidia = R"("nvidia-gtx1650")";
    for (const std::string& devices : {amd + "," + mesa + "," + nvidia, nvidia + "," + mesa + "," + amd}) {
        play("", devices);
        CHECK(listing() ==
              "NVIDIA GeForce GTX 1650, NVIDIA CUDA, 0000:01:00.0;"
              "AMD Radeon RX 6800 XT, AMD Accelerated Parallel Processing, 0000:03:00.0;");
    }
}

TEST_CASE_FIXTURE(Scenario, "a broken platform or device hides no other, and alone it is named") {
    for (const std::string call : {"clGetDeviceIDs", "clGetDeviceInfo"}) {
        const std::string fault = R"({"effect": "fail", "device": 0, "call": ")" + call + "\"}";
        play(fault, R"("navi21-rocm", "nvidia-gtx1650")");
        CHECK(listing() == "NVIDIA GeForce GTX 1650, NVIDIA CUDA, 0000:01:00.0;");

        play(fault, R"("navi21-rocm")");
        std::uint32_t count = 0;
        CHECK(cnocl_device_count(&count) == CNOCL_NO_DEVICE);
        CHECK(doctest::String{cnocl_last_error()} == Contains((call + " gave CL_OUT_OF_RESOURCES").c_str()));
    }
}

TEST_CASE_FIXTURE(Scenario, "a driver without a device gives the cause and the cure") {
    play(R"({"call": "clGetDeviceIDs", "effect": "fail", "code": -1})", R"({"platform_name": "rusticl"})");
    cnocl_worker* worker = nullptr;
    CHECK(cnocl_worker_open(nullptr, &worker) == CNOCL_NO_DEVICE);
    CHECK(doctest::String{cnocl_last_error()} == Contains("the platform \"rusticl\" lists none. Check that"));
}

TEST_CASE_FIXTURE(Scenario, "a failed build quotes the first error, and names the cure where one is known") {
    const auto message_for = [](const std::string& lines) {
        play(R"({"call": "clCreateProgramWithSource", "effect": "replace", "with": ")" + lines + "\"}");
        return Miner{}.scan(8).message;
    };
    const doctest::String unknown = message_for(R"(#warning harmless\n#error the first\n#error the second\n)");
    CHECK(unknown == Contains("the first. Try another driver version"));
    CHECK(unknown == Contains("cnocl report"));
    CHECK(unknown != Contains("the second"));
    CHECK(unknown == Contains(("The build log is in " + opencl::build_log_folder().string()).c_str()));

    const doctest::String known = message_for(R"(#include </absent/llvm-17/lib/clang/17/include/opencl-c-base.h>\n)");
    CHECK(known == Contains("install libclang-common-17-dev"));
    CHECK(known != Contains("Try another driver version"));
}

TEST_CASE_FIXTURE(Scenario, "a compiler for OpenCL C 1.1 is not asked for 1.2" * doctest::test_suite("slow")) {
    play(R"({"call": "clBuildProgram", "effect": "fail", "code": -43, "source": "-cl-std=CL1.2"})",
         R"({"like": "tahiti-catalyst", "compute_units": 1, "c_version": "OpenCL C 1.1 "})");
    Miner{}.check_mines(8);
    CHECK(fault_layer_count("clBuildProgram") > 0);
}

}  // namespace
}  // namespace cnocl::test
