#include "opencl/runtime/device.hpp"

#include <fmt/format.h>

#include <mutex>
#include <utility>

#include "opencl/runtime/identity.hpp"
#include "opencl/runtime/query.hpp"
#include "support/error.hpp"
#include "support/log.hpp"
#include "support/os.hpp"
#include "support/process.hpp"

namespace cnocl::opencl {
namespace {

constexpr const char* install_advice =
    "Install the OpenCL driver of the GPU's vendor (on Debian and Ubuntu: nvidia-opencl-icd or libnvidia-compute, "
    "mesa-opencl-icd or rocm-opencl-icd with libclang-common-17-dev, intel-opencl-icd), or pocl-opencl-icd to run on "
    "the CPU";

constexpr const char* hidden_card_advice =
    "Check that the GPU's kernel driver is loaded and that this user may open it (the groups render and video). "
    "Mesa's rusticl needs RUSTICL_ENABLE=radeonsi. Polaris cards, such as the RX 580, need ROC_ENABLE_PRE_VEGA=1 under "
    "ROCm 5.7, and rusticl in place of ROCm 6.4";

/// Containers name NVIDIA's driver in this variable alone, and the distributions' loader does not read it.
std::string loader_advice() {
    const auto names = os::environment("OCL_ICD_FILENAMES");
    if (!names) return {};
    return fmt::format(
        ". OCL_ICD_FILENAMES names {}, but not every OpenCL loader reads that variable: put the name in a file "
        "/etc/OpenCL/vendors/NAME.icd, or in OCL_ICD_VENDORS",
        *names);
}

std::vector<cl::Platform> find_platforms(const std::string& advice) {
    std::vector<cl::Platform> platforms;
    std::string cause = "no OpenCL driver is installed";
    try {
        cl::Platform::get(&platforms);
    } catch (const cl::Error& error) {
        if (error.err() != CL_PLATFORM_NOT_FOUND_KHR) cause = "no OpenCL driver works: " + describe(error);
        platforms.clear();
    }
    if (!platforms.empty()) return platforms;
    throw Error{Status::no_device, fmt::format("{}. {}{}", cause, install_advice, advice)};
}

struct Survey {
    std::vector<Sighting> sightings;
    std::vector<std::string> empty_platforms;
    std::vector<std::string> faults;
};

void survey_device(Survey& survey, const cl::Platform& platform, std::size_t number, const cl::Device& device) {
    Sighting sighting = query_device(platform, device);
    sighting.platform = number;
    const std::string& name = sighting.device.description.device_name;
    if (device.getInfo<CL_DEVICE_AVAILABLE>() == CL_FALSE) {
        survey.faults.push_back(fmt::format("the driver calls {} unavailable", name));
    } else if (device.getInfo<CL_DEVICE_COMPILER_AVAILABLE>() == CL_FALSE) {
        survey.faults.push_back(fmt::format("the driver has no compiler for {}", name));
    } else {
        survey.sightings.push_back(std::move(sighting));
    }
}

/// A failure costs only the platform or the device that it happens on.
void survey_platform(Survey& survey, const cl::Platform& platform, std::size_t number) {
    std::string name = fmt::format("number {}", number);
    const auto note = [&](const cl::Error& error) {
        survey.faults.push_back(fmt::format("on the platform {}, {}", name, describe(error)));
    };
    std::vector<cl::Device> devices;
    try {
        name = fmt::format("{:?}", platform.getInfo<CL_PLATFORM_NAME>());
        platform.getDevices(CL_DEVICE_TYPE_ALL, &devices);
    } catch (const cl::Error& error) {
        if (error.err() != CL_DEVICE_NOT_FOUND) note(error);
    }
    if (devices.empty()) survey.empty_platforms.push_back(name);
    for (const cl::Device& device : devices) {
        try {
            survey_device(survey, platform, number, device);
        } catch (const cl::Error& error) {
            note(error);
        }
    }
}

std::string why_none(const Survey& survey) {
    std::vector<std::string> causes = survey.faults;
    for (const std::string& name : survey.empty_platforms) {
        causes.push_back(fmt::format("the platform {} lists none", name));
    }
    return fmt::format("{}. {}", fmt::join(causes, "; "), hidden_card_advice);
}

}  // namespace

std::vector<Device> find_devices() {
    // Some drivers crash if two threads make the first calls together.
    static std::mutex mutex;
    const std::scoped_lock lock{mutex};

    const std::string advice = loader_advice();  // Before CUDA's loader cuts the variable short.
    Survey survey;
    const std::vector<cl::Platform> platforms = find_platforms(advice);
    for (std::size_t number = 0; number < platforms.size(); ++number)
        survey_platform(survey, platforms[number], number);
    if (survey.sightings.empty()) {
        throw Error{Status::no_device,
                    fmt::format("no OpenCL device was found: {}. {}{}", why_none(survey), install_advice, advice)};
    }
    find_pci_domains(survey.sightings, os::pci_devices_folder());
    std::vector<Device> devices = distinct_devices(std::move(survey.sightings));

    static bool first_call = true;
    if (std::exchange(first_call, false)) {
        for (const std::string& fault : survey.faults) log::warning("{}; going on without it", fault);
        const std::string cause = (survey.empty_platforms.empty() ? "" : ": " + why_none(survey)) + advice;
        if (devices.front().description.device_type != "GPU" && !cause.empty()) log::warning("no GPU found{}", cause);
    }
    return devices;
}

Device open_device(const Description& wanted) {
    for (Device& device : find_devices()) {
        if (is_same_card(device.description, wanted)) return std::move(device);
    }
    throw Error{Status::no_device, fmt::format("{} is no longer there; see cnocl devices", label(wanted))};
}

// The loader and each driver that it has loaded define this function.
bool driver_is_loaded() {
    return os::count_definitions("clGetExtensionFunctionAddress") > 1;
}

}  // namespace cnocl::opencl
