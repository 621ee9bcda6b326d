// Mesa's rusticl and ACO, on the make-believe AMD card that with-driver.sh sets up.

#include <doctest/doctest.h>

#include <set>

#include "backend/gpus/family.hpp"
#include "opencl/runtime/program.hpp"
#include "tests/amd/harness/cards.hpp"
#include "tests/amd/harness/execution.hpp"
#include "tests/support/device.hpp"

namespace cnocl::test {
namespace {

const opencl::Device& rusticl_device() {
    const opencl::Device& device = test_device();
    REQUIRE(device.description.platform_name == "rusticl");
    REQUIRE(device.description.device_name.find("ACO") != std::string::npos);
    return device;
}

/// For each work-item.
cl_ulong scratch_bytes(const Program& program, const char* kernel) {
    const opencl::Device& device = rusticl_device();
    const cl::Program built = opencl::build_program(cl::Context{device.handle}, device, program.source, program.options,
                                                    opencl::Caching::never);
    return cl::Kernel{built, kernel}.getWorkGroupInfo<CL_KERNEL_PRIVATE_MEM_SIZE>(device.handle);
}

TEST_SUITE("rusticl") {
    TEST_CASE("every base builds with no scratch memory in fill, main loop or fold") {
        const opencl::Description& device = rusticl_device().description;
        std::set<Program> built;
        for (const char* name : {"cn/ccx", "cn-heavy/tube", "cn-pico", "cn/r", "cn/gpu"}) {
            const Job job = sample_job(algorithm_named(name));
            const Settings settings = default_settings(device, job.algorithm);
            for (const Stage& stage : stages_of(device, job.algorithm, settings)) {
                const Program program = program_for(device, job.algorithm, settings, stage.phase, job.height);
                if (stage.steps == 1 || !built.insert(program).second) continue;
                INFO(std::string{name}, " ", std::string{stage.kernel});
                CHECK(scratch_bytes(program, stage.kernel) == 0);
            }
        }
    }

    TEST_CASE("the card gets the same programs as the description that other tests execute") {
        const opencl::Description& device = rusticl_device().description;
        const opencl::Description described = rusticl_card(identify(device).chip).description;
        for (const char* name : {"cn-pico", "cn/gpu"}) {
            const Algorithm& algorithm = algorithm_named(name);
            for (const Phase phase : all_phases) {
                CHECK((program_for(device, algorithm, default_settings(device, algorithm), phase) ==
                       program_for(described, algorithm, default_settings(described, algorithm), phase)));
            }
        }
    }

    TEST_CASE("scratch is noticed") {
        CHECK(scratch_bytes({R"(__kernel void k(__global uint* p) {
            uint a[999];
            for (uint i = 0; i < 999; ++i) a[p[i] % 999] = i;
            *p = a[*p];
        })"},
                            "k") >= 3996);
    }
}

}  // namespace
}  // namespace cnocl::test
