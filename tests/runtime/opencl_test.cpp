#include <doctest/doctest.h>

#include <algorithm>
#include <optional>
#include <ostream>

#include "opencl/runtime/device.hpp"
#include "opencl/runtime/identity.hpp"
#include "opencl/runtime/program.hpp"
#include "opencl/runtime/source.hpp"
#include "opencl/runtime/wait.hpp"
#include "support/error.hpp"
#include "tests/support/device.hpp"

namespace cnocl::opencl {
namespace {

using doctest::Contains;
using Lines = std::vector<std::string>;

struct Platform {
    std::string name;
    std::vector<Description> devices;
};

Description gpu(const char* name, const char* pci, std::uint32_t vendor = 0x1002) {
    return {.device_name = name, .device_type = "GPU", .vendor_id = vendor, .pci = pci};
}

/// Each distinct device as "platform: name address", which must be the same for every order of the platforms.
Lines listing(std::vector<Platform> platforms) {
    std::optional<Lines> first;
    std::ranges::sort(platforms, {}, &Platform::name);
    do {
        std::vector<Sighting> sightings;
        for (std::size_t number = 0; number < platforms.size(); ++number) {
            for (Description device : platforms[number].devices) {
                device.platform_name = platforms[number].name;
                sightings.push_back({{{}, device}, number});
            }
        }
        Lines lines;
        for (const auto& [handle, device] : distinct_devices(sightings)) {
            lines.push_back(device.platform_name + ": " + device.device_name + " " + device.pci);
        }
        if (!first) first = lines;
        CHECK(lines == *first);
    } while (std::ranges::next_permutation(platforms, {}, &Platform::name).found);
    return *first;
}

TEST_CASE("GPUs come first, by address, each once and through its vendor's driver") {
    CHECK(listing({{"PoCL", {{.device_name = "cpu", .device_type = "CPU"}}},
                   {"rusticl", {gpu("RX 580 (radeonsi, polaris10)", "0000:0a:00.0"), gpu("HD 7970", "0000:02:00.0")}},
                   {"AMD", {gpu("gfx803", "0000:0a:00.0"), gpu("gfx803", "0000:0a:00.0")}},
                   {"NVIDIA", {gpu("GTX 1650", "0000:03:00.0", 0x10DE)}}}) ==
          Lines{"rusticl: HD 7970 0000:02:00.0", "NVIDIA: GTX 1650 0000:03:00.0", "AMD: gfx803 0000:0a:00.0",
                "PoCL: cpu "});
}

TEST_CASE("a card without an address is recognised by name, or else by position") {
    const Platform clover{"Clover", {gpu("HD 7970 (TAHITI, DRM 3)", ""), gpu("RX 580 (POLARIS10, DRM 3)", "")}};
    const Platform rusticl{"rusticl", {gpu("RX 580 (radeonsi, polaris10)", "0000:01:00.0")}};
    const Platform amd{"AMD", {gpu("Tahiti", "0000:02:00.0"), gpu("Ellesmere", "0000:01:00.0")}};
    CHECK(listing({clover, rusticl}) ==
          Lines{"rusticl: RX 580 (radeonsi, polaris10) 0000:01:00.0", "Clover: HD 7970 (TAHITI, DRM 3) "});
    CHECK(listing({clover, rusticl, amd}) == Lines{"AMD: Ellesmere 0000:01:00.0", "AMD: Tahiti 0000:02:00.0"});
}

TEST_CASE("like cards without addresses, other vendors' cards and the parts of one card all stay") {
    CHECK(listing({{"Clover", {gpu("RX 580", ""), gpu("RX 580", "")}}}).size() == 2);
    CHECK(listing({{"Clover", {gpu("RX 580", "")}}, {"NVIDIA", {gpu("GTX", "0000:01:00.0", 0x10DE)}}}).size() == 2);
    const Device part{{}, gpu("A100", "0000:01:00.0")};
    CHECK(distinct_devices({{part, 0, "01"}, {part, 0, "02"}}).at(1).description.index == 1);
}

TEST_CASE("a program has each included file once, and only the defines that it mentions") {
    const EmbeddedFiles files{{"a.cl", "#include \"b.cl\"\r\n#include \"b.cl\"\nA_SIZE"},
                              {"b.cl", "#include \"a.cl\"\nb\n"},
                              {"c.cl", "#include \"absent.cl\"\n"}};
    CHECK(assemble(files, "a.cl", {{"A", "1"}, {"A_SIZE", "A_BASE"}, {"A_BASE", "2"}, {"SIZE", "3"}}) ==
          "#define A_BASE 2\n#define A_SIZE A_BASE\nb\nA_SIZE\n");
    CHECK_THROWS_WITH_AS(std::ignore = assemble(files, "c.cl", {}), Contains("absent.cl"), Error);
}

TEST_CASE("a change of options or source is never served from the cache") {
    const Device& device = test::test_device();
    const cl::Context context{device.handle};
    const cl::CommandQueue queue{context, device.handle};
    const auto result = [&](const std::string& term, const std::string& options) {
        const std::string source = "__kernel void k(__global int* out) { *out = N + " + term + "; }";
        cl::Kernel kernel{build_program(context, device, source, options), "k"};
        cl_int value = 0;
        const cl::Buffer buffer{context, CL_MEM_WRITE_ONLY, sizeof value};
        kernel.setArg(0, buffer);
        cl::Event event;
        queue.enqueueNDRangeKernel(kernel, cl::NullRange, 1, 1, nullptr, &event);
        wait_for(event);
        queue.enqueueReadBuffer(buffer, CL_TRUE, 0, sizeof value, &value);
        return value;
    };
    for (int pass = 0; pass < 2; ++pass) {
        CHECK(result("1", "-DN=10") == 11);
        CHECK(result("1", "-DN=20") == 21);
        CHECK(result("2", "-DN=10") == 12);
    }
}

TEST_CASE("waiting ends at its limit, and a failed command is named") {
    const cl::Context context{test::test_device().handle};
    cl::UserEvent event{context};
    CHECK_FALSE(has_ended(event));
    CHECK_THROWS_WITH_AS(wait_for(event, std::chrono::milliseconds{5}), Contains("not answered"), Error);
    event.setStatus(CL_OUT_OF_RESOURCES);
    CHECK_THROWS_AS(wait_for(event), cl::Error);
    CHECK(describe(cl::Error{CL_OUT_OF_RESOURCES, "clFinish"}) == "clFinish gave CL_OUT_OF_RESOURCES (-5)");
}

}  // namespace
}  // namespace cnocl::opencl
