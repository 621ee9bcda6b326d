// AMD's own runtime, with its option parser, compiler and device libraries, on the offline device that with-driver.sh
// names. The interpreter executes what it builds.

#include <doctest/doctest.h>

#include <array>
#include <map>
#include <stdexcept>

#include "opencl/runtime/program.hpp"
#include "support/files.hpp"
#include "support/os.hpp"
#include "tests/amd/harness/budgets.hpp"
#include "tests/support/scratch.hpp"

namespace cnocl::test {
namespace {

class OfflineDevice {
public:
    OfflineDevice() {
        constexpr cl_context_properties offline_devices = 0x403F;
        const auto platform = reinterpret_cast<cl_context_properties>(cl::Platform::getDefault()());
        const std::array<cl_context_properties, 5> properties{CL_CONTEXT_PLATFORM, platform, offline_devices, 1, 0};
        context_ = cl::Context{CL_DEVICE_TYPE_ALL, properties.data()};
        for (const cl::Device& device : context_.getInfo<CL_CONTEXT_DEVICES>()) {
            if (device.getInfo<CL_DEVICE_NAME>() == card.description.device_name) handle_ = device;
        }
        REQUIRE(handle_() != nullptr);
    }

    [[nodiscard]] MachineCode compile(const Algorithm& algorithm) {
        return compile_job(card, brief_job(algorithm), [&](const std::string& /*target*/, const Program& program) {
            std::string& assembly = built_[program];
            return assembly.empty() ? assembly = build(program) : assembly;
        });
    }

    const AmdCard card = rocm_card(os::environment("CNOCL_OFFLINE_DEVICE").value_or(""));

private:
    [[nodiscard]] std::string build(Program program) const {
        // Offline devices refuse this option. The short division, which these cards get, does not depend on it.
        constexpr std::string_view exact_division = "-cl-fp32-correctly-rounded-divide-sqrt";
        if (const std::size_t at = program.options.find(exact_division); at != std::string::npos) {
            program.options.erase(at, exact_division.size());
        }
        const Scratch folder;
        std::ignore = opencl::build_program(context_, {handle_, card.description}, program.source,
                                            program.options + " -save-temps=" + (folder / "kept").string(),
                                            opencl::Caching::never);
        for (const auto& file : std::filesystem::directory_iterator{folder.path()}) {
            if (file.path().extension() == ".s") return read_file(file.path(), SIZE_MAX);
        }
        throw std::runtime_error{"AMD's runtime kept no assembly"};
    }

    cl::Context context_;
    cl::Device handle_;
    std::map<Program, std::string> built_;
};

TEST_SUITE("rocm") {
    TEST_CASE("every default plan, as AMD's compiler builds it, gives the reference's hashes within its budgets") {
        OfflineDevice device;
        for (const Algorithm& algorithm : algorithms()) {
            INFO(std::string{algorithm.name});
            const Execution execution = execute(device.compile(algorithm));
            CHECK(execution.mix.step.slots > 0);
            for (const std::string& failure : failures_of(execution)) FAIL_CHECK(failure);
        }
    }
}

}  // namespace
}  // namespace cnocl::test
