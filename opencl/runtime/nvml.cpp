#include "opencl/runtime/nvml.hpp"

#include <algorithm>

#include "support/os.hpp"

namespace cnocl::nvml {

std::vector<std::string> usual_libraries() {
#ifdef _WIN32
    // Older drivers keep the library in a folder of their own.
    return {"nvml.dll",
            os::environment("ProgramW6432").value_or(R"(C:\Program Files)") + R"(\NVIDIA Corporation\NVSMI\nvml.dll)"};
#else
    return {"libnvidia-ml.so.1"};
#endif
}

void* find_card(const std::string& library, const std::string& pci) {
    const auto initialise = find_call<>(library, "nvmlInit_v2");
    const auto find = find_call<const char*, void**>(library, "nvmlDeviceGetHandleByPciBusId_v2");
    void* card = nullptr;
    const bool found = initialise != nullptr && find != nullptr && initialise() == 0 && find(pci.c_str(), &card) == 0;
    return found ? card : nullptr;
}

std::uint64_t free_memory(const std::string& pci) {
    struct Memory {
        std::uint64_t total, free, used;
    };
    for (const std::string& library : usual_libraries()) {
        void* const card = find_card(library, pci);
        const auto ask = find_call<void*, Memory*>(library, "nvmlDeviceGetMemoryInfo");
        Memory bytes{};
        if (card != nullptr && ask != nullptr && ask(card, &bytes) == 0 && bytes.total != 0) {
            return std::max<std::uint64_t>(bytes.free, 1);
        }
    }
    return 0;
}

}  // namespace cnocl::nvml
