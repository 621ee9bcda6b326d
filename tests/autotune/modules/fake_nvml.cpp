// The three calls of NVML that cnocl makes, for one card that draws 312.5 W.

#include <cstring>

namespace {

constexpr int uninitialised = 1;
constexpr int invalid_argument = 2;
constexpr int not_found = 6;

bool initialised = false;
int card = 0;

}  // namespace

extern "C" int nvmlInit_v2() {
    initialised = true;
    return 0;
}

extern "C" int nvmlDeviceGetHandleByPciBusId_v2(const char* pci, void** device) {
    if (!initialised) return uninitialised;
    *device = &card;
    return std::strcmp(pci, "0000:03:00.0") == 0 ? 0 : not_found;
}

extern "C" int nvmlDeviceGetPowerUsage(void* device, unsigned* milliwatts) {
    *milliwatts = 312500;
    return device == &card ? 0 : invalid_argument;
}
