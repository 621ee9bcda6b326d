// The calls of NVML that cnocl makes, for one card that draws 312.5 W and has no fan.

#include <atomic>
#include <cstdint>
#include <cstring>

namespace {

constexpr int uninitialised = 1;
constexpr int invalid_argument = 2;
constexpr int not_supported = 3;
constexpr int not_found = 6;

bool initialised = false;
int card = 0;
std::atomic<unsigned> core_celsius = 60;
std::atomic<std::uint64_t> free_bytes = UINT64_MAX;  // Until it is set, the call for memory fails.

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

extern "C" int nvmlDeviceGetTemperature(void* device, unsigned sensor, unsigned* celsius) {
    *celsius = core_celsius;
    return device == &card && sensor == 0 ? 0 : invalid_argument;
}

/// A field value is ten words: the field's number comes first, then its status at 7 and the value at 8.
extern "C" int nvmlDeviceGetFieldValues(void* device, int count, unsigned* words) {
    constexpr unsigned memory_temperature = 82;
    words[7] = words[0] == memory_temperature ? 0 : not_supported;
    words[8] = 66;
    return device == &card && count == 1 ? 0 : invalid_argument;
}

extern "C" int nvmlDeviceGetTemperatureThreshold(void* device, unsigned kind, unsigned* celsius) {
    constexpr unsigned most_for_memory = 2;
    *celsius = 95;
    return device == &card && kind == most_for_memory ? 0 : not_supported;
}

extern "C" int nvmlDeviceGetFanSpeed(void* /*device*/, unsigned* /*percent*/) {
    return not_supported;
}

/// The total, the free and the used bytes.
extern "C" int nvmlDeviceGetMemoryInfo(void* device, std::uint64_t* bytes) {
    if (free_bytes == UINT64_MAX) return not_supported;
    bytes[0] = std::uint64_t{4} << 30U;
    bytes[1] = free_bytes;
    bytes[2] = bytes[0] - bytes[1];
    return device == &card ? 0 : invalid_argument;
}

extern "C" void fake_nvml_set_free(std::uint64_t bytes) {
    free_bytes = bytes;
}

extern "C" void fake_nvml_set_celsius(unsigned celsius) {
    core_celsius = celsius;
}
