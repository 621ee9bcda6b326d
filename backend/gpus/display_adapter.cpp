#include "backend/gpus/display_adapter.hpp"

#include <fmt/core.h>

#include <array>
#include <cstdint>
#include <vector>

#include "support/process.hpp"

namespace cnocl {
namespace {

// The layouts and the numbers of the queries are those of Microsoft's d3dkmthk.h, which MinGW lacks.

struct Adapter {
    std::uint32_t handle = 0;
    std::array<std::uint32_t, 4> unused{};
};

struct AdapterList {
    std::uint32_t count = 0;
    Adapter* adapters = nullptr;
};

struct Query {
    std::uint32_t handle = 0;
    std::uint32_t type = 0;
    void* answer = nullptr;
    std::uint32_t answer_bytes = 0;
};

struct Address {
    static constexpr std::uint32_t query = 6;
    std::uint32_t bus = 0;
    std::uint32_t device = 0;
    std::uint32_t function = 0;
};

struct Performance {
    static constexpr std::uint32_t query = 62;
    std::array<std::uint64_t, 6> unused{};
    std::uint32_t fan_rpm = 0;
    std::uint32_t power_share = 0;
    std::uint32_t tenths_celsius = 0;
    std::uint8_t power_state = 0;
};

struct PerformanceLimits {
    static constexpr std::uint32_t query = 63;
    std::array<std::uint64_t, 3> unused{};
    std::uint32_t most_fan_rpm = 0;
    std::uint32_t critical_tenths_celsius = 0;
    std::uint32_t throttling_tenths_celsius = 0;
};

/// Each of these calls takes one pointer, and returns 0 for success.
bool call(const std::string& library, const char* name, void* argument) {
    const auto function = reinterpret_cast<std::int32_t (*)(void*)>(os::find_symbol(library, name));
    return function != nullptr && function(argument) == 0;
}

template <typename Answer>
std::optional<Answer> ask_adapter(const std::string& library, const Adapter& adapter) {
    Answer answer;
    Query query{adapter.handle, Answer::query, &answer, sizeof answer};
    return call(library, "D3DKMTQueryAdapterInfo", &query) ? std::optional{answer} : std::nullopt;
}

std::optional<AdapterReading> reading_of(const std::string& library, const Adapter& adapter) {
    const std::optional<Performance> now = ask_adapter<Performance>(library, adapter);
    if (!now) return std::nullopt;
    const PerformanceLimits limits = ask_adapter<PerformanceLimits>(library, adapter).value_or(PerformanceLimits{});
    return AdapterReading{now->tenths_celsius / 10.0, limits.critical_tenths_celsius / 10.0,
                          static_cast<double>(now->fan_rpm)};
}

}  // namespace

// The adapters are opened for each reading, since a reset of the driver ends their handles.
std::optional<AdapterReading> read_display_adapter(const std::string& pci, const std::string& library) {
    AdapterList list;
    if (!call(library, "D3DKMTEnumAdapters2", &list)) return std::nullopt;
    std::vector<Adapter> adapters(list.count);
    list.adapters = adapters.data();
    if (!call(library, "D3DKMTEnumAdapters2", &list)) return std::nullopt;
    adapters.resize(list.count);

    std::optional<AdapterReading> reading;
    for (Adapter& adapter : adapters) {
        const std::optional<Address> at = ask_adapter<Address>(library, adapter);
        if (!reading && at && pci.ends_with(fmt::format(":{:02x}:{:02x}.{}", at->bus, at->device, at->function)))
            reading = reading_of(library, adapter);
        call(library, "D3DKMTCloseAdapter", &adapter.handle);
    }
    return reading;
}

}  // namespace cnocl
