#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "support/process.hpp"

/// NVIDIA's management library, which comes with its driver and knows what its OpenCL does not tell.
namespace cnocl::nvml {

/// The names under which to look for it, in order.
[[nodiscard]] std::vector<std::string> usual_libraries();

/// Null if the library lacks it. NVML's calls return 0 for success.
template <typename... Args>
[[nodiscard]] auto find_call(const std::string& library, const char* name) {
    return reinterpret_cast<int (*)(Args...)>(os::find_symbol(library, name));
}

/// NVML's handle of the card at this PCI address. Null if the library is missing, fails or does not know the card.
[[nodiscard]] void* find_card(const std::string& library, const std::string& pci);

/// In bytes, and at least 1. 0 if NVML does not tell.
[[nodiscard]] std::uint64_t free_memory(const std::string& pci);

}  // namespace cnocl::nvml
