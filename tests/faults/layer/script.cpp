#include <algorithm>
#include <array>
#include <fstream>
#include <nlohmann/json.hpp>

#include "tests/faults/layer/state.hpp"

namespace cnocl::fault_layer {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Fault, call, effect, device, kernel, source, above_bytes, after, times,
                                                code, step_ms, one_in, record_bytes, first_byte, text, with)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Timing, step_ms, tick_ms, events_per_flush, profiling_blocks,
                                                queues_take_turns)

namespace {

using nlohmann::json;

/// The sample's fields under the script's own, without those that are null.
json fields_of(const json& device) {
    json own = device.is_string() ? json{{"like", device}} : device;
    if (!own.contains("like")) return own;
    const json samples = json::parse(std::ifstream{CNOCL_SOURCE_DIR "/tests/samples/devices.json"});
    for (const json& sample : samples.at("devices")) {
        if (sample.at("id") != own.at("like")) continue;
        json fields = json::object();
        fields.merge_patch(sample);
        fields.merge_patch(own);
        return fields;
    }
    throw std::invalid_argument{"there is no sample device " + own.at("like").dump()};
}

void put_text(Answers& answers, cl_uint query, const json& fields, const char* name) {
    if (fields.contains(name)) answers[query] = fields.at(name).get<std::string>() + '\0';
}

template <typename T>
void put_number(Answers& answers, cl_uint query, const json& fields, const char* name) {
    if (!fields.contains(name)) return;
    const json& value = fields.at(name);
    answers[query] = bytes_of(value.is_string() ? static_cast<T>(std::stoull(value.get<std::string>(), nullptr, 0))
                                                : value.get<T>());
}

/// Answers one of the three queries for a PCI address, and returns the extension that it belongs to.
std::string put_address(Answers& answers, std::string address, const std::string& query) {
    if (address.size() < 12) address.insert(0, "0000:");
    const auto part = [&](std::size_t at) { return static_cast<cl_uint>(std::stoul(address.substr(at), nullptr, 16)); };
    const std::array<cl_uint, 4> parts{part(0), part(5), part(8), part(11)};
    const auto [domain, bus, device, function] = parts;
    if (query == "amd") {
        answers[0x4037] = bytes_of(std::array<cl_uint, 6>{1, 0, 0, 0, 0, bus << 8 | device << 16 | function << 24});
        return "cl_amd_device_attribute_query";
    }
    if (query == "nv") {
        answers[0x4008] = bytes_of(bus);
        answers[0x4009] = bytes_of(device << 3 | function);
        return "cl_nv_device_attribute_query";
    }
    answers[0x410F] = bytes_of(parts);
    return "cl_khr_pci_bus_info";
}

Answers device_answers(const json& fields) {
    Answers answers;
    put_text(answers, CL_DEVICE_NAME, fields, "device_name");
    put_text(answers, CL_DEVICE_VENDOR, fields, "device_vendor");
    put_text(answers, CL_DEVICE_VERSION, fields, "device_version");
    put_text(answers, CL_DEVICE_OPENCL_C_VERSION, fields, "c_version");
    put_text(answers, CL_DRIVER_VERSION, fields, "driver_version");
    put_text(answers, 0x4038, fields, "board_name");
    put_number<cl_uint>(answers, CL_DEVICE_VENDOR_ID, fields, "vendor_id");
    put_number<cl_uint>(answers, CL_DEVICE_MAX_COMPUTE_UNITS, fields, "compute_units");
    put_number<cl_ulong>(answers, CL_DEVICE_GLOBAL_MEM_SIZE, fields, "global_mem");
    put_number<cl_ulong>(answers, CL_DEVICE_MAX_MEM_ALLOC_SIZE, fields, "max_alloc");
    put_number<cl_ulong>(answers, CL_DEVICE_LOCAL_MEM_SIZE, fields, "local_mem");
    put_number<std::size_t>(answers, CL_DEVICE_MAX_WORK_GROUP_SIZE, fields, "max_work_group_size");
    const bool cpu = fields.value("device_type", "GPU") == "CPU";
    answers[CL_DEVICE_HOST_UNIFIED_MEMORY] = bytes_of<cl_bool>(fields.value("shared_memory", cpu) ? CL_TRUE : CL_FALSE);
    answers[CL_DEVICE_TYPE] = bytes_of<cl_device_type>(cpu ? CL_DEVICE_TYPE_CPU : CL_DEVICE_TYPE_GPU);

    std::string extensions = fields.contains("board_name") ? "cl_amd_device_attribute_query " : "";
    for (const json& name : fields.value("extensions", json::array())) extensions += name.get<std::string>() + ' ';
    if (fields.contains("pci")) {
        extensions += put_address(answers, fields.at("pci"),
                                  fields.value("pci_query", fields.contains("board_name") ? "amd" : "khr"));
    }
    if (const cl_uint capability = fields.value("nv_compute_capability", 0U); capability != 0) {
        answers[0x4000] = bytes_of(capability / 10);
        answers[0x4001] = bytes_of(capability % 10);
        extensions += " cl_nv_device_attribute_query";
    }
    answers[CL_DEVICE_EXTENSIONS] = extensions + '\0';
    return answers;
}

std::size_t platform_for(std::vector<Answers>& platforms, const json& fields) {
    Answers answers{{CL_PLATFORM_NAME, std::string{"Played platform"} + '\0'},
                    {CL_PLATFORM_VENDOR, std::string{"Played vendor"} + '\0'}};
    put_text(answers, CL_PLATFORM_NAME, fields, "platform_name");
    put_text(answers, CL_PLATFORM_VENDOR, fields, "platform_vendor");
    put_text(answers, CL_PLATFORM_VERSION, fields, "platform_version");
    auto found = std::ranges::find_if(
        platforms, [&](const Answers& other) { return other.at(CL_PLATFORM_NAME) == answers.at(CL_PLATFORM_NAME); });
    if (found == platforms.end()) found = platforms.insert(found, answers);
    return static_cast<std::size_t>(found - platforms.begin());
}

}  // namespace

Script read_script(const char* text) {
    const json document = json::parse(text);
    Script script{.faults = document.value("faults", std::vector<Fault>{}),
                  .timing = document.value("timing", Timing{})};
    for (const json& device : document.value("devices", json::array())) {
        const json fields = fields_of(device);
        script.devices.push_back({device_answers(fields), platform_for(script.platforms, fields),
                                  fields.value("free_mem", std::uint64_t{0})});
    }
    return script;
}

}  // namespace cnocl::fault_layer
