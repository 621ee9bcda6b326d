// The calls of gdi32.dll that cnocl makes, for a software adapter, an integrated GPU and a card at 0a:00.0.
// It reads and writes by the offsets of d3dkmthk.h, and shares no type with the product.

#include <array>
#include <cstdint>
#include <cstring>

namespace {

constexpr std::int32_t refused = static_cast<std::int32_t>(0xC000000DU);
constexpr std::uint32_t adapter_count = 3;
constexpr std::uint32_t card = 2;

std::uint32_t tenths_celsius = 635;
int open_handles = 0;

template <typename Value>
Value read_at(const void* base, std::size_t offset) {
    Value value{};
    std::memcpy(&value, static_cast<const char*>(base) + offset, sizeof(Value));
    return value;
}

void write_at(void* base, std::size_t offset, std::uint32_t value) {
    std::memcpy(static_cast<char*>(base) + offset, &value, sizeof value);
}

}  // namespace

extern "C" std::int32_t D3DKMTEnumAdapters2(void* list) {
    constexpr std::size_t adapter_bytes = 20;
    void* const adapters = read_at<void*>(list, 8);
    if (adapters != nullptr && read_at<std::uint32_t>(list, 0) < adapter_count) return refused;
    write_at(list, 0, adapters == nullptr ? 16 : adapter_count);
    for (std::uint32_t i = 0; adapters != nullptr && i < adapter_count; ++i, ++open_handles)
        write_at(adapters, i * adapter_bytes, 100 + i);
    return 0;
}

extern "C" std::int32_t D3DKMTCloseAdapter(const void* handle) {
    if (read_at<std::uint32_t>(handle, 0) - 100 >= adapter_count) return refused;
    --open_handles;
    return 0;
}

extern "C" std::int32_t D3DKMTQueryAdapterInfo(const void* query) {
    const std::uint32_t adapter = read_at<std::uint32_t>(query, 0) - 100;
    void* const answer = read_at<void*>(query, 8);
    const std::array type_and_size{read_at<std::uint32_t>(query, 4), read_at<std::uint32_t>(query, 16)};
    if (adapter == 0 || adapter >= adapter_count) return refused;
    if (type_and_size == std::array{6U, 12U}) {
        write_at(answer, 0, adapter == card ? 10 : 0);
        write_at(answer, 4, adapter == card ? 0 : 2);
        write_at(answer, 8, 0);
    } else if (type_and_size == std::array{62U, 64U}) {
        write_at(answer, 48, adapter == card ? 1450 : 0);
        write_at(answer, 52, 870);
        write_at(answer, 56, adapter == card ? tenths_celsius : 0);
    } else if (type_and_size == std::array{63U, 40U}) {
        write_at(answer, 28, 880);
    } else {
        return refused;
    }
    return 0;
}

/// Returns how many handles are open.
extern "C" int fake_gdi32_set(std::uint32_t tenths) {
    tenths_celsius = tenths;
    return open_handles;
}
