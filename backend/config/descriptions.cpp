#include "backend/config/descriptions.hpp"

#include <nlohmann/json.hpp>

#include "backend/config/json.hpp"
#include "opencl/runtime/device.hpp"

namespace cnocl {
namespace {

using Kind = Node::Kind;

Json to_json(const Node& node) {
    if (node.kind == Kind::text) return node.text;
    if (node.kind == Kind::object) return Json::object();
    if (node.kind != Kind::list) return Json::parse(node.text);
    Json list = Json::array();
    for (const Node& child : node.children) list.push_back(to_json(child));
    return list;
}

opencl::Description parse_description(const Document& document, const Node& object, std::size_t position) {
    if (object.kind != Kind::object) throw document.error(object, "a device description must be an object");
    const Json known = description_to_json({});
    Json fields{{"index", position}};
    for (const auto& [key, unused] : known.items()) {
        const Node* const member = document.member(object, key);
        if (member == nullptr) continue;
        fields[key] = to_json(*member);
        try {
            static_cast<void>(description_from_json(fields));  // Field by field, so that a fault has a line.
        } catch (const Error& error) {
            throw document.error(*member, error.what());
        }
    }
    if (fields.size() == 1 && !object.children.empty()) {
        throw document.error(object, "this is no device description; cnocl devices --json prints some");
    }
    return description_from_json(fields);
}

}  // namespace

std::vector<opencl::Description> describe_devices() {
    std::vector<opencl::Description> descriptions;
    for (const opencl::Device& device : opencl::find_devices()) descriptions.push_back(device.description);
    return descriptions;
}

std::vector<opencl::Description> parse_descriptions(const Document& document) {
    const Node* const list = document.member(document.root(), "devices");
    if (list == nullptr) return {parse_description(document, document.root(), 0)};
    if (list->kind != Kind::list || list->children.empty())
        throw document.bad_value(*list, "a list of one or more descriptions");
    std::vector<opencl::Description> descriptions;
    for (const Node& object : list->children)
        descriptions.push_back(parse_description(document, object, descriptions.size()));
    return descriptions;
}

}  // namespace cnocl
