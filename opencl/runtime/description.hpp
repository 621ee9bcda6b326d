#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace cnocl::opencl {

/// What a driver says about a device. Plain data, so that a card that is not here can be planned for.
/// An empty string or a zero means unknown.
struct Description {
    std::uint32_t index = 0;  ///< As `cnocl devices` prints it.
    std::string platform_name;
    std::string platform_vendor;
    std::string platform_version;
    std::string device_name;
    std::string board_name;
    std::string device_type;  ///< "GPU", "CPU" or "ACCELERATOR".
    std::string device_vendor;
    std::uint32_t vendor_id = 0;
    std::string device_version;
    std::string driver_version;
    std::uint32_t compute_units = 0;
    std::uint64_t global_mem = 0;
    std::uint64_t max_alloc = 0;
    std::uint64_t free_mem = 0;         ///< When it was first asked. Only AMD's and NVIDIA's own drivers tell.
    std::optional<bool> shared_memory;  ///< Whether global_mem is the host's own: CL_DEVICE_HOST_UNIFIED_MEMORY.
    std::uint64_t local_mem = 0;
    std::uint32_t max_work_group_size = 0;
    std::uint32_t clock_mhz = 0;
    std::string pci;  ///< "0000:03:00.0".
    std::vector<std::string> extensions;
    bool exact_division = false;              ///< CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT.
    bool rounds_to_nearest = true;            ///< CL_FP_ROUND_TO_NEAREST, which the embedded profile may lack.
    std::uint32_t nv_compute_capability = 0;  ///< 10 × major + minor, under NVIDIA's own driver only.

    /// The name that the card is sold under, where the driver gives one beside the chip's.
    [[nodiscard]] const std::string& product_name() const { return board_name.empty() ? device_name : board_name; }

    [[nodiscard]] bool has_extension(std::string_view name) const;
};

/// By their names, and by their PCI addresses or else their indexes.
[[nodiscard]] bool is_same_card(const Description& one, const Description& other);

/// How messages name a device: "device 0 (NVIDIA H100 80GB HBM3, 0000:03:00.0)".
[[nodiscard]] std::string label(const Description& device);

}  // namespace cnocl::opencl
