#include "backend/config/descriptions.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "backend/config/json.hpp"
#include "opencl/runtime/device.hpp"
#include "support/files.hpp"
#include "support/log.hpp"
#include "support/os.hpp"
#include "support/process.hpp"

namespace cnocl {
namespace {

Json devices_json(const std::vector<opencl::Description>& devices) {
    Json list = Json::array();
    for (const opencl::Description& device : devices) list.push_back(description_to_json(device));
    return {{"devices", list}};
}

/// The devices or the failure, and the lines of the log.
std::string answer_of_child() {
    Json lines = Json::array();
    log::set_receiver([&](log::Level level, const std::string& line) { lines.push_back({level, line}); });
    Json answer;
    try {
        answer = devices_json(describe_devices());
    } catch (const Error& error) {
        answer["failure"] = error.what();
    }
    log::set_receiver({});
    answer["log"] = lines;
    return json_line(answer);
}

}  // namespace

std::filesystem::path remembered_file() {
    return os::data_folder() / "devices.json";
}

std::vector<opencl::Description> describe_devices() {
    std::vector<opencl::Description> descriptions;
    for (const opencl::Device& device : opencl::find_devices()) descriptions.push_back(device.description);
    return descriptions;
}

std::vector<opencl::Description> describe_devices_if_any() {
    try {
        return describe_devices();
    } catch (const Error& error) {
        log::write(log::Level::warning, error.what());
        return {};
    }
}

std::vector<opencl::Description> describe_devices_in_child() {
    if (!os::can_fork || opencl::driver_is_loaded()) return describe_devices();
    const std::optional<std::string> text = os::run_in_fork(answer_of_child, std::chrono::minutes{2});
    if (!text) {
        throw Error{Status::no_device,
                    "an OpenCL driver crashed or hung when it was asked for its devices; run cnocl "
                    "devices to see which, and install it again"};
    }
    const Json answer = parse_json(*text);
    for (const Json& line : answer.at("log")) log::write(line.at(0), line.at(1).get<std::string>());
    if (answer.contains("failure")) throw Error{Status::no_device, answer.at("failure")};
    std::vector<opencl::Description> devices;
    for (const Json& device : answer.at("devices")) devices.push_back(description_from_json(device));
    return devices;
}

void remember_devices(std::vector<opencl::Description> devices) {
    for (opencl::Description& device : devices) device.free_mem = 0;
    try {
        const Json wanted = devices_json(devices);
        if (wanted != devices_json(remembered_devices())) replace_file(remembered_file(), json_text(wanted));
    } catch (const Error& error) {
        log::write(log::Level::debug, error.what());
    }
}

std::vector<opencl::Description> missing_gpus(const std::vector<opencl::Description>& found) {
    const auto is_gpu = [](const opencl::Description& device) { return device.device_type == "GPU"; };
    std::vector<opencl::Description> missing = remembered_devices();
    // If there are as many GPUs as before, a card that is not found has been moved or replaced.
    if (std::ranges::count_if(found, is_gpu) >= std::ranges::count_if(missing, is_gpu)) return {};
    if (std::ranges::none_of(found, is_gpu)) {
        throw Error{Status::no_device,
                    "no GPU is found, though there was one before; if it is gone for good, run cnocl setup --force"};
    }
    std::erase_if(missing, [&](const opencl::Description& old) {
        return !is_gpu(old) || std::ranges::any_of(found, [&](const auto& each) { return is_same_card(each, old); });
    });
    return missing;
}

std::vector<opencl::Description> remembered_devices() {
    try {
        return parse_descriptions(Document::read(remembered_file()));
    } catch (const Error&) {
        return {};
    }
}

std::vector<opencl::Description> parse_descriptions(const Document& document) {
    const Node* const list = document.member(document.root(), "devices");
    if (list == nullptr) return {read_description(document, document.root(), 0)};
    if (list->kind != Node::Kind::list || list->children.empty())
        throw document.bad_value(*list, "a list of one or more descriptions");
    if (list->children.size() > most_described_devices) {
        throw document.error(*list,
                             fmt::format("\"devices\" has {} entries, and the limit is {}; describe one rig at a time",
                                         list->children.size(), most_described_devices));
    }
    std::vector<opencl::Description> descriptions;
    for (const Node& object : list->children)
        descriptions.push_back(read_description(document, object, static_cast<std::uint32_t>(descriptions.size())));
    return descriptions;
}

}  // namespace cnocl
