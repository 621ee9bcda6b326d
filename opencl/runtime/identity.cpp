#include "opencl/runtime/identity.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>
#include <map>
#include <set>
#include <tuple>

#include "support/log.hpp"
#include "support/text.hpp"

namespace cnocl::opencl {
namespace {

struct PhysicalDevice {
    Sighting best;
    std::set<std::size_t> platforms;  ///< The platforms that list it.
};

/// Higher is better: the vendor's own driver, then rusticl, then Clover and those that translate to another API.
int driver_rank(const Description& device) {
    const std::string platform = lower_case(device.platform_name + ' ' + device.platform_vendor);
    const auto has = [&](const char* word) { return platform.find(word) != std::string::npos; };
    if (has("rusticl")) return 1;
    return has("clover") || has("mesa") || has("pocl") || has("microsoft") || has("clvk") ? 0 : 2;
}

/// Of two platforms of one vendor, the later version wins.
auto preference(const Sighting& sighting) {
    const Description& device = sighting.device.description;
    return std::tuple{driver_rank(device), !device.pci.empty(), device.platform_version, device.driver_version,
                      device.platform_name};
}

auto position(const Device& device) {
    const Description& facts = device.description;
    return std::tuple{facts.device_type != "GPU", facts.device_type == "CPU", facts.pci.empty(), facts.pci,
                      facts.device_name,          facts.platform_name};
}

/// The product name in a form that two drivers agree on: without the chip and versions that Mesa adds in brackets.
std::string comparable_name(const Description& device) {
    const std::string& name = device.product_name();
    return lower_case(name.substr(0, name.rfind(" (")));
}

bool gpus_of_one_vendor(const Description& a, const Description& b) {
    return a.device_type == "GPU" && b.device_type == "GPU" && a.vendor_id == b.vendor_id;
}

bool same_address(const Sighting& a, const Sighting& b) {
    const std::string& address = a.device.description.pci;
    // The parts of a partitioned card share an address. Only one driver's UUIDs can be compared.
    return !address.empty() && address == b.device.description.pci && (a.platform != b.platform || a.uuid == b.uuid);
}

/// The known card that this sighting shows again, if any. The PCI address decides where there is one, and otherwise the
/// name. Drivers may also name one card differently: if this platform lists no more GPUs of the vendor than are known
/// already, they are taken for the same cards, in order.
PhysicalDevice* known_card(std::vector<PhysicalDevice>& cards, const Sighting& sighting,
                           const std::vector<Sighting>& all) {
    const Description& device = sighting.device.description;
    std::vector<PhysicalDevice*> candidates;
    std::ptrdiff_t known = 0;
    for (PhysicalDevice& card : cards) {
        const Description& other = card.best.device.description;
        if (same_address(card.best, sighting)) return &card;
        if (!gpus_of_one_vendor(device, other) || card.best.platform == sighting.platform) continue;
        ++known;
        const bool addresses_differ = !device.pci.empty() && !other.pci.empty();
        if (!addresses_differ && !card.platforms.contains(sighting.platform)) candidates.push_back(&card);
    }
    for (PhysicalDevice* card : candidates) {
        if (comparable_name(card->best.device.description) == comparable_name(device)) return card;
    }
    const std::ptrdiff_t shown = std::ranges::count_if(all, [&](const Sighting& other) {
        return other.platform == sighting.platform && gpus_of_one_vendor(device, other.device.description);
    });
    return shown <= known && !candidates.empty() ? candidates.front() : nullptr;
}

/// The addresses of AMD's devices that end like this one, in rising order.
std::set<std::string> amd_addresses_like(const std::string& address, const std::filesystem::path& pci_devices) {
    std::set<std::string> addresses;
    std::error_code absent;
    for (const auto& entry : std::filesystem::directory_iterator{pci_devices, absent}) {
        const std::string name = entry.path().filename().string();
        std::string vendor;
        if (name.ends_with(address.substr(address.find(':')))) std::ifstream{entry.path() / "vendor"} >> vendor;
        if (vendor == "0x1002") addresses.insert(name);
    }
    return addresses;
}

}  // namespace

void find_pci_domains(std::vector<Sighting>& sightings, const std::filesystem::path& pci_devices) {
    std::map<std::pair<std::size_t, std::string>, std::vector<cl_device_id>> seen;
    for (Sighting& sighting : sightings) {
        if (sighting.has_pci_domain) continue;
        std::string& address = sighting.device.description.pci;
        std::vector<cl_device_id>& alike = seen[{sighting.platform, address}];
        const auto position = std::ranges::find(alike, sighting.device.handle()) - alike.begin();
        if (position == std::ssize(alike)) alike.push_back(sighting.device.handle());

        const std::set<std::string> known = amd_addresses_like(address, pci_devices);
        if (!known.empty()) address = *std::next(known.begin(), position % std::ssize(known));
    }
}

std::vector<Device> distinct_devices(std::vector<Sighting> sightings) {
    std::ranges::stable_sort(sightings, std::greater{}, preference);
    std::vector<PhysicalDevice> cards;
    for (const Sighting& sighting : sightings) {
        if (PhysicalDevice* const card = known_card(cards, sighting, sightings)) {
            card->platforms.insert(sighting.platform);
            log::debug("{} of the platform {} is used through {}", sighting.device.description.device_name,
                       sighting.device.description.platform_name, card->best.device.description.platform_name);
        } else {
            cards.push_back({sighting, {sighting.platform}});
        }
    }
    std::vector<Device> devices;
    devices.reserve(cards.size());
    for (PhysicalDevice& card : cards) devices.push_back(std::move(card.best.device));
    std::ranges::stable_sort(devices, std::less{}, position);
    for (std::uint32_t index = 0; index < devices.size(); ++index) devices[index].description.index = index;
    return devices;
}

}  // namespace cnocl::opencl
