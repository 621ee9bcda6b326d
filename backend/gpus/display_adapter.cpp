#include "backend/gpus/display_adapter.hpp"

#include <fmt/core.h>

#include <cstdint>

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

/// The adapters are opened for each question, since a reset of the driver ends their handles.
template <typename Answer>
std::optional<Answer> ask_card(const std::string& library, const std::string& pci) {
    AdapterList list;
    if (!call(library, "D3DKMTEnumAdapters2", &list)) return std::nullopt;
    std::vector<Adapter> adapters(list.count);
    list.adapters = adapters.data();
    if (!call(library, "D3DKMTEnumAdapters2", &list)) return std::nullopt;
    adapters.resize(list.count);

    std::optional<Answer> answer;
    for (Adapter& adapter : adapters) {
        const std::optional<Address> at = ask_adapter<Address>(library, adapter);
        if (!answer && at && pci.ends_with(fmt::format(":{:02x}:{:02x}.{}", at->bus, at->device, at->function)))
            answer = ask_adapter<Answer>(library, adapter);
        call(library, "D3DKMTCloseAdapter", &adapter.handle);
    }
    return answer;
}

template <typename Answer>
Sensor adapter_sensor(const std::string& library, const std::string& pci, std::uint32_t Answer::*field,
                      double per_unit) {
    const Sensor sensor = [=]() -> std::optional<double> {
        const std::optional<Answer> answer = ask_card<Answer>(library, pci);
        return answer ? std::optional{(*answer).*field / per_unit} : std::nullopt;
    };
    return sensor() ? sensor : Sensor{};
}

}  // namespace

Sensors display_adapter_sensors(const std::string& pci, const std::string& library) {
    Sensors sensors{.fan_rpm = adapter_sensor(library, pci, &Performance::fan_rpm, 1)};
    sensors.celsius[core] = adapter_sensor(library, pci, &Performance::tenths_celsius, 10);
    sensors.critical_celsius[core] = adapter_sensor(library, pci, &PerformanceLimits::critical_tenths_celsius, 10);
    return sensors;
}

}  // namespace cnocl
