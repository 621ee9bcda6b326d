#include "backend/config/xmrig_edit.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "backend/config/json.hpp"

namespace cnocl {
namespace {

/// XMRig minds the letter case of keys, and of two that are equal it takes the first.
const Node* exact_member(const Node& object, std::string_view key) {
    const auto found = std::ranges::find(object.children, key, &Node::written_key);
    return found == object.children.end() ? nullptr : &*found;
}

/// Puts a member first in the object, laid out like the one that was first.
void insert_member(std::string& text, const Node& object, const std::string& member) {
    const std::size_t inside = object.begin + 1;
    const std::string space = text.substr(inside, text.find_first_not_of(" \t\r\n", inside) - inside);
    text.insert(inside, space + member + (object.children.empty() ? "" : ","));
}

/// Sets one key of one section. Each edit parses the text anew, so that the offsets are right.
void set_value(std::string& text, const std::string& file, const char* section_key, const char* key,
               const Json& value) {
    const Document document{text, file};
    const std::string member = fmt::format("\"{}\": {}", key, json_line(value));
    const Node* const section = exact_member(document.root(), section_key);
    if (section == nullptr)
        return insert_member(text, document.root(), fmt::format("\"{}\": {{ {} }}", section_key, member));
    if (section->kind != Node::Kind::object) {
        text.replace(section->begin, section->end - section->begin, fmt::format("{{ {} }}", member));
        return;
    }
    const Node* const old = exact_member(*section, key);
    if (old == nullptr) return insert_member(text, *section, member);
    const bool same = value.is_string() ? old->kind == Node::Kind::text && old->text == value.get<std::string>()
                                        : text.substr(old->begin, old->end - old->begin) == json_line(value);
    if (!same) text.replace(old->begin, old->end - old->begin, json_line(value));
}

}  // namespace

XmrigEdit edit_xmrig_config(std::string text, const std::string& file, const std::string& library) {
    const Document document{text, file};
    const Node& root = document.root();
    const auto has = [&](std::string_view key) { return exact_member(root, key) != nullptr; };
    const bool is_another = has("threads") || has("devices") || has("gpu_threads_conf");
    if (is_another || root.end > text.size() || text.at(root.begin) != '{') {
        throw document.error(root, "this is not a config of XMRig 6; name the config.json that lies beside the miner");
    }
    // XMRig puts a variable's value in place of ${NAME}, and JSON cannot hold bytes that are not UTF-8.
    if (library.find("${") != std::string::npos || Json::parse(json_line(library)) != library) {
        throw Error{Status::bad_input, fmt::format("XMRig would misread the path {}; move the library", library)};
    }

    set_value(text, file, "cuda", "loader", library);
    set_value(text, file, "cuda", "enabled", true);
    const Node* const opencl = exact_member(root, "opencl");
    if (opencl != nullptr && opencl->text != "false") set_value(text, file, "opencl", "enabled", false);

    const Node* const cuda = exact_member(root, "cuda");
    return {text, cuda != nullptr && std::ranges::count(cuda->children, Node::Kind::list, &Node::kind) > 0};
}

}  // namespace cnocl
