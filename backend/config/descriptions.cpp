#include "backend/config/descriptions.hpp"

#include <fmt/core.h>

#include "backend/config/json.hpp"
#include "opencl/runtime/device.hpp"
#include "support/log.hpp"

namespace cnocl {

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
