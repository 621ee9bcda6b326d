#include "backend/config/import/platforms.hpp"

#include <algorithm>

#include "backend/config/config.hpp"
#include "opencl/runtime/device.hpp"
#include "opencl/runtime/query.hpp"
#include "support/error.hpp"
#include "support/log.hpp"
#include "support/text.hpp"

namespace cnocl {
namespace {

/// Finds a platform's GPU among cnocl's devices. If cnocl uses it through another platform, the PCI address matches.
std::optional<opencl::Description> find_card(const std::vector<opencl::Device>& ours, const cl::Platform& platform,
                                             const cl::Device& theirs) {
    const std::string pci = opencl::query_device(platform, theirs).device.description.pci;
    for (const opencl::Device& device : ours) {
        if (device.handle() == theirs() || (!pci.empty() && device.description.pci == pci)) return device.description;
    }
    return std::nullopt;
}

ListedPlatform list_platform(const std::vector<opencl::Device>& ours, const cl::Platform& platform) {
    ListedPlatform listed;
    try {
        listed.vendor = platform.getInfo<CL_PLATFORM_VENDOR>();
        std::vector<cl::Device> gpus;
        platform.getDevices(CL_DEVICE_TYPE_GPU, &gpus);
        for (const cl::Device& gpu : gpus) listed.gpus.push_back(find_card(ours, platform, gpu));
    } catch (const cl::Error& error) {
        log::debug("no more GPUs of {}: {}", listed.vendor, opencl::describe(error));
    }
    return listed;
}

}  // namespace

std::vector<ListedPlatform> list_platforms() {
    std::vector<ListedPlatform> listed;
    try {
        const std::vector<opencl::Device> ours = opencl::find_devices();
        std::vector<cl::Platform> platforms;
        cl::Platform::get(&platforms);
        for (const cl::Platform& platform : platforms) listed.push_back(list_platform(ours, platform));
    } catch (const Error& error) {
        log::debug("{}", error.what());
    }
    return listed;
}

const ListedPlatform* find_platform(const std::vector<ListedPlatform>& platforms, const std::string& name) {
    if (is_index(name)) return std::stoul(name) < platforms.size() ? &platforms[std::stoul(name)] : nullptr;
    const std::string part = lower_case(name) == "amd" ? "advanced micro devices" : lower_case(name);
    const auto found = std::ranges::find_if(platforms, [&](const ListedPlatform& platform) {
        return lower_case(platform.vendor).find(part) != std::string::npos;
    });
    return found == platforms.end() ? nullptr : &*found;
}

std::map<std::string, std::string> translate_indexes(const ListedPlatform& platform,
                                                     const std::set<std::string>& indexes) {
    std::map<std::string, std::string> devices;
    std::set<std::string> our_indexes;
    for (std::size_t position = 0; position < platform.gpus.size(); ++position) {
        const std::optional<opencl::Description>& card = platform.gpus[position];
        if (!card || !indexes.contains(std::to_string(position))) continue;
        our_indexes.insert(std::to_string(card->index));
        devices[std::to_string(position)] = card->pci.empty() ? std::to_string(card->index) : card->pci;
    }
    // An index that is kept must not name a card that another was translated to: it would get the threads of both.
    const auto collides = [&](const std::string& index) {
        return !devices.contains(index) && our_indexes.contains(index);
    };
    if (std::ranges::any_of(indexes, collides)) devices.clear();
    return devices;
}

}  // namespace cnocl
