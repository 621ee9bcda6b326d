#include "backend/config/json_editor.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "backend/config/jsonc.hpp"

namespace cnocl {
namespace {

constexpr std::string_view blanks = " \t\r\n";

/// Replaces the comments with spaces.
std::string without_comments(std::string_view text) {
    std::string plain{text};
    for (const std::string_view comment : comments_in(text)) {
        std::fill_n(plain.begin() + (comment.data() - text.data()), comment.size(), ' ');
    }
    return plain;
}

const Node* child_of(const Node* parent, std::string_view key) {
    if (parent == nullptr || parent->kind != Node::Kind::list) return exact_member(parent, key);
    const std::vector<std::string> keys = keys_of(*parent);
    const auto found = std::ranges::find(keys, key);
    return found == keys.end() ? nullptr : &parent->children[found - keys.begin()];
}

}  // namespace

const Node* exact_member(const Node* object, std::string_view key) {
    if (object == nullptr || object->kind != Node::Kind::object) return nullptr;
    const auto found = std::ranges::find(object->children, key, &Node::written_key);
    return found == object->children.end() ? nullptr : &*found;
}

std::string text_in(const Node* object, std::string_view key) {
    const Node* const member = exact_member(object, key);
    return member != nullptr && member->kind == Node::Kind::text ? member->text : "";
}

bool is_flag(const Node* node, std::string_view value) {
    return node != nullptr && node->kind == Node::Kind::boolean && node->text == value;
}

std::vector<std::string> keys_of(const Node& parent) {
    std::vector<std::string> keys(parent.children.size());
    std::map<std::string, int> later;
    for (std::size_t i = keys.size(); i-- > 0;) {
        const Node& child = parent.children[i];
        const std::string url = text_in(&child, "url");
        const bool is_pool = parent.kind == Node::Kind::list && child.kind == Node::Kind::object;
        keys[i] = is_pool ? fmt::format("{} #{}", url, later[url]++) : child.written_key;
    }
    return keys;
}

JsonEditor::JsonEditor(std::string text, std::string file)
    : text_{std::move(text)}, document_{text_, std::move(file)} {}

const Node* JsonEditor::parent(const MemberPath& path) const {
    if (path.section.empty()) return &document_.root();
    const Node* const section = exact_member(&document_.root(), path.section);
    return path.element.empty() ? section : child_of(section, path.element);
}

const Node* JsonEditor::find(const MemberPath& path) const {
    return child_of(parent(path), path.key);
}

std::vector<Node> JsonEditor::members_of(const char* section) const {
    const Node* const node = find({"", section});
    return node != nullptr && node->kind == Node::Kind::object ? node->children : std::vector<Node>{};
}

std::optional<std::string> JsonEditor::value(const MemberPath& path) const {
    const Node* const member = find(path);
    if (member == nullptr) return std::nullopt;
    return without_comments(std::string_view{text_}.substr(member->begin, member->end - member->begin));
}

std::string JsonEditor::next_key(const MemberPath& path) const {
    const Node* const member = find(path);
    if (member == nullptr || member == &parent(path)->children.back()) return "";
    return keys_of(*parent(path)).at(member - parent(path)->children.data() + 1);
}

std::string JsonEditor::empty_section(std::string_view brackets) const {
    const std::vector<Node>& members = document_.root().children;
    return brackets.front() + line_break(members.empty() ? 0 : members.back().key_begin) + brackets.back();
}

/// Its offset, or npos.
std::size_t JsonEditor::comma_after(const Node& member) const {
    const std::size_t next =
        without_comments(std::string_view{text_}.substr(member.end)).find_first_of(",}]") + member.end;
    return text_[next] == ',' ? next : std::string::npos;
}

/// Of the white space that ends at this offset.
std::size_t JsonEditor::start_of_space(std::size_t end) const {
    return text_.find_last_not_of(blanks, end - 1) + 1;
}

/// The file's line end, and the indent of the line that this offset is on.
std::string JsonEditor::line_break(std::size_t like) const {
    const std::size_t line = text_.find_last_of("\r\n", like) + 1;
    const std::string indent = text_.substr(line, text_.find_first_not_of(" \t", line) - line);
    return (text_.find("\r\n") == std::string::npos ? "\n" : "\r\n") + indent;
}

void JsonEditor::set(const MemberPath& path, const std::string& value, std::string_view next_key) {
    const Node* const old = find(path);
    if (old == nullptr) return insert(path, value, next_key);
    replace(old->begin, old->end, value);
    parse();
}

void JsonEditor::insert(const MemberPath& path, const std::string& value, std::string_view next_key) {
    const bool has_keys = parent(path)->kind == Node::Kind::object;
    const std::string member = has_keys ? fmt::format("{:?}: {}", path.key, value) : value;
    if (const Node* const next = next_key.empty() ? nullptr : child_of(parent(path), next_key)) {
        const std::size_t space = start_of_space(next->key_begin);
        const bool has_own_line = text_.find_first_of("\r\n", space) < next->key_begin;
        text_.insert(next->key_begin, member + "," + (has_own_line ? line_break(next->key_begin) : " "));
    } else {
        append(*parent(path), member);
    }
    parse();
}

// It goes after any comment on the last member. A list gets a line of its own even if the others share one.
void JsonEditor::append(const Node& object, const std::string& member) {
    const std::size_t at = start_of_space(object.end - 1);
    const std::size_t last = object.children.empty() ? object.begin : object.children.back().key_begin;
    const bool on_first_line = text_.find_first_of("\r\n", object.begin) > last;
    const bool on_one_line = text_.find_first_of("\r\n", object.begin) > object.end - 1;
    std::string space = line_break(last) + (on_first_line ? "  " : "");
    if (on_one_line && !member.ends_with("}]")) space = object.children.empty() ? "" : " ";

    const bool has_comma = !object.children.empty() && comma_after(object.children.back()) != std::string::npos;
    text_.insert(at, space + member + (has_comma ? "," : ""));
    if (!object.children.empty() && !has_comma) text_.insert(object.children.back().end, ",");
}

void JsonEditor::remove(const MemberPath& path) {
    const Node* const member = find(path);
    if (member == nullptr) return;
    const std::vector<Node>& members = parent(path)->children;
    const std::size_t comma = comma_after(*member);
    const std::size_t end = comma == std::string::npos ? member->end : comma + 1;
    if (member != &members.back()) {
        replace(member->key_begin, text_.find_first_not_of(blanks, end), "");
        return parse();
    }
    // The line end before it may be what ends a comment, and so goes only if another comes right in its place.
    const std::size_t space = start_of_space(member->key_begin);
    const std::size_t before = members.size() > 1 ? std::prev(member)->end : parent(path)->begin;
    const bool follows_comment = !comments_in(std::string_view{text_}.substr(before, end - before)).empty();
    const bool holds_comment =
        !comments_in(std::string_view{text_}.substr(member->key_begin, end - member->key_begin)).empty();
    const bool keeps_space = holds_comment || (follows_comment && text_[end] != '\r' && text_[end] != '\n');
    const std::size_t comma_before =
        comma == std::string::npos && members.size() > 1 ? comma_after(*std::prev(member)) : std::string::npos;
    replace(keeps_space ? member->key_begin : space, end, "");
    if (comma_before != std::string::npos) text_.erase(comma_before, 1);
    parse();
}

/// The comments in that part stay, before the new text.
void JsonEditor::replace(std::size_t begin, std::size_t end, const std::string& with) {
    std::string kept;
    for (const std::string_view comment : comments_in(std::string_view{text_}.substr(begin, end - begin))) {
        kept += std::string{comment} + (comment.starts_with("//") ? line_break(begin) : " ");
    }
    text_.replace(begin, end - begin, kept + with);
}

void JsonEditor::parse() {
    document_ = {text_, document_.file()};
}

}  // namespace cnocl
