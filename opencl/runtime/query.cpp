#include "opencl/runtime/query.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <iterator>
#include <map>
#include <mutex>
#include <optional>
#include <sstream>

#include "opencl/runtime/nvml.hpp"
#include "support/hex.hpp"
#include "support/text.hpp"

namespace cnocl::opencl {
namespace {

// Queries of extensions, which not every release of Khronos' headers names.
constexpr cl_device_info khr_uuid = 0x106A;
constexpr cl_device_info khr_pci_bus_info = 0x410F;
constexpr cl_device_info amd_topology = 0x4037;
constexpr cl_device_info amd_board_name = 0x4038;
constexpr cl_device_info amd_free_memory = 0x4039;
constexpr cl_device_info nv_capability_major = 0x4000;
constexpr cl_device_info nv_capability_minor = 0x4001;
constexpr cl_device_info nv_pci_bus = 0x4008;
constexpr cl_device_info nv_pci_slot = 0x4009;
constexpr cl_device_info nv_pci_domain = 0x400A;

/// Drivers pad their strings with spaces and NULs. Control characters would reach the user's terminal.
std::string tidy(std::string text) {
    text = printable(text.substr(0, text.find('\0')));
    text.erase(text.find_last_not_of(' ') + 1);
    return text.erase(0, text.find_first_not_of(' '));
}

/// The queries of extensions. A driver is asked only for those it lists, and may still refuse.
class Extensions {
public:
    explicit Extensions(const cl::Device& device) : device_{device()} {
        std::istringstream words{tidy(device.getInfo<CL_DEVICE_EXTENSIONS>())};
        names_.assign(std::istream_iterator<std::string>{words}, {});
    }

    [[nodiscard]] const std::vector<std::string>& names() const { return names_; }

    template <typename T>
    [[nodiscard]] std::optional<T> ask(std::string_view extension, cl_device_info query) const {
        T value{};
        if (std::ranges::find(names_, extension) == names_.end()) return std::nullopt;
        if (clGetDeviceInfo(device_, query, sizeof value, &value, nullptr) != CL_SUCCESS) return std::nullopt;
        return value;
    }

    template <typename T>
    [[nodiscard]] std::optional<T> ask_amd(cl_device_info query) const {
        return ask<T>("cl_amd_device_attribute_query", query);
    }

    [[nodiscard]] std::optional<cl_uint> ask_nvidia(cl_device_info query) const {
        return ask<cl_uint>("cl_nv_device_attribute_query", query);
    }

private:
    cl_device_id device_;
    std::vector<std::string> names_;
};

struct AmdTopology {
    cl_uint type;  ///< 1 for PCIe.
    std::array<cl_uchar, 17> unused;
    cl_uchar bus, device, function;
};
static_assert(sizeof(AmdTopology) == 24);

std::string pci_text(cl_uint domain, cl_uint bus, cl_uint device, cl_uint function) {
    return fmt::format("{:04x}:{:02x}:{:02x}.{:x}", domain, bus, device, function);
}

/// Empty if the driver does not tell the whole address.
std::string pci_address(const Extensions& extensions) {
    if (const auto info = extensions.ask<std::array<cl_uint, 4>>("cl_khr_pci_bus_info", khr_pci_bus_info)) {
        return std::apply(pci_text, *info);
    }
    const auto bus = extensions.ask_nvidia(nv_pci_bus);
    const auto slot = extensions.ask_nvidia(nv_pci_slot);
    if (bus && slot) return pci_text(extensions.ask_nvidia(nv_pci_domain).value_or(0), *bus, *slot >> 3, *slot & 7);
    return {};
}

std::string board_name(const Extensions& extensions) {
    const auto name = extensions.ask_amd<std::array<char, 256>>(amd_board_name);
    return name ? tidy({name->begin(), name->end()}) : "";
}

/// The first answer stands, since later ones would leave out what this process has taken and can use again.
std::uint64_t first_free_memory(const Device& device) {
    static std::mutex mutex;
    static auto& first_answers = *new std::map<cl_device_id, std::uint64_t>;  // Mining may outlast main().
    const std::uint64_t bytes = free_memory(device);
    const std::scoped_lock lock{mutex};
    return bytes == 0 ? 0 : first_answers.try_emplace(device.handle(), bytes).first->second;
}

/// OpenCL 2.0 deprecates this query, so a driver may refuse it.
std::optional<bool> shares_host_memory(const cl::Device& device) {
    cl_bool shared = CL_FALSE;
    const cl_int status = clGetDeviceInfo(device(), CL_DEVICE_HOST_UNIFIED_MEMORY, sizeof shared, &shared, nullptr);
    return status == CL_SUCCESS ? std::optional{shared != CL_FALSE} : std::nullopt;
}

std::string type_name(cl_device_type type) {
    // Oclgrind claims to be every type at once.
    if ((type & CL_DEVICE_TYPE_CPU) != 0) return "CPU";
    return (type & CL_DEVICE_TYPE_GPU) != 0 ? "GPU" : "ACCELERATOR";
}

}  // namespace

std::uint64_t free_memory(const Device& device) {
    if (device.description.nv_compute_capability != 0) return nvml::free_memory(device.description.pci);
    // All that is free, and then the largest free block.
    const auto kibibytes = Extensions{device.handle}.ask_amd<std::array<std::size_t, 2>>(amd_free_memory);
    return kibibytes ? std::max<std::uint64_t>(kibibytes->front(), 1) * 1024 : 0;
}

Sighting query_device(const cl::Platform& platform, const cl::Device& device) {
    const Extensions extensions{device};
    const cl_device_fp_config floats = device.getInfo<CL_DEVICE_SINGLE_FP_CONFIG>();
    Description description{
        .platform_name = tidy(platform.getInfo<CL_PLATFORM_NAME>()),
        .platform_vendor = tidy(platform.getInfo<CL_PLATFORM_VENDOR>()),
        .platform_version = tidy(platform.getInfo<CL_PLATFORM_VERSION>()),
        .device_name = tidy(device.getInfo<CL_DEVICE_NAME>()),
        .board_name = board_name(extensions),
        .device_type = type_name(device.getInfo<CL_DEVICE_TYPE>()),
        .device_vendor = tidy(device.getInfo<CL_DEVICE_VENDOR>()),
        .vendor_id = device.getInfo<CL_DEVICE_VENDOR_ID>(),
        .device_version = tidy(device.getInfo<CL_DEVICE_VERSION>()),
        .driver_version = tidy(device.getInfo<CL_DRIVER_VERSION>()),
        .compute_units = device.getInfo<CL_DEVICE_MAX_COMPUTE_UNITS>(),
        .global_mem = device.getInfo<CL_DEVICE_GLOBAL_MEM_SIZE>(),
        .max_alloc = device.getInfo<CL_DEVICE_MAX_MEM_ALLOC_SIZE>(),
        .shared_memory = shares_host_memory(device),
        .local_mem = device.getInfo<CL_DEVICE_LOCAL_MEM_SIZE>(),
        .max_work_group_size = static_cast<std::uint32_t>(device.getInfo<CL_DEVICE_MAX_WORK_GROUP_SIZE>()),
        .clock_mhz = device.getInfo<CL_DEVICE_MAX_CLOCK_FREQUENCY>(),
        .pci = pci_address(extensions),
        .extensions = extensions.names(),
        .exact_division = (floats & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0,
        .rounds_to_nearest = (floats & CL_FP_ROUND_TO_NEAREST) != 0,
    };
    // Other drivers for NVIDIA's cards answer these queries too, but take no inline PTX.
    if (description.platform_name.starts_with("NVIDIA")) {
        description.nv_compute_capability = 10 * extensions.ask_nvidia(nv_capability_major).value_or(0) +
                                            extensions.ask_nvidia(nv_capability_minor).value_or(0);
    }
    const auto uuid = extensions.ask<std::array<std::uint8_t, 16>>("cl_khr_device_uuid", khr_uuid);
    const auto topology = description.pci.empty() ? extensions.ask_amd<AmdTopology>(amd_topology) : std::nullopt;
    const bool lacks_domain = topology && topology->type == 1;
    if (lacks_domain) description.pci = pci_text(0, topology->bus, topology->device, topology->function);
    description.free_mem = first_free_memory({device, description});
    return {
        .device = {device, std::move(description)}, .uuid = uuid ? to_hex(*uuid) : "", .has_pci_domain = !lacks_domain};
}

}  // namespace cnocl::opencl
