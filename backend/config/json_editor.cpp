#include "backend/config/json_editor.hpp"

#include <fmt/core.h>

#include <algorithm>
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

}  // namespace

const Node* exact_member(const Node* object, std::string_view key) {
    if (object == nullptr || object->kind != Node::Kind::object) return nullptr;
    const auto found = std::ranges::find(object->children, key, &Node::written_key);
    return found == object->children.end() ? nullptr : &*found;
}

JsonEditor::JsonEditor(std::string text, std::string file)
    : text_{std::move(text)}, document_{text_, std::move(file)} {}

const Node* JsonEditor::parent(const MemberPath& path) const {
    return path.section.empty() ? &document_.root() : exact_member(&document_.root(), path.section);
}

const Node* JsonEditor::find(const MemberPath& path) const {
    return exact_member(parent(path), path.key);
}

std::optional<std::string> JsonEditor::value(const MemberPath& path) const {
    const Node* const member = find(path);
    if (member == nullptr) return std::nullopt;
    return without_comments(std::string_view{text_}.substr(member->begin, member->end - member->begin));
}

std::string JsonEditor::next_key(const MemberPath& path) const {
    const Node* const member = find(path);
    return member == nullptr || member == &parent(path)->children.back() ? "" : std::next(member)->written_key;
}

std::string JsonEditor::empty_section() const {
    const std::vector<Node>& members = document_.root().children;
    return "{" + line_break(members.empty() ? 0 : members.back().key_begin) + "}";
}

/// Its offset, or npos.
std::size_t JsonEditor::comma_after(const Node& member) const {
    const std::size_t next =
        without_comments(std::string_view{text_}.substr(member.end)).find_first_of(",}") + member.end;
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
    const std::string member = fmt::format("{:?}: {}", path.key, value);
    if (const Node* const old = find(path)) {
        replace(old->begin, old->end, value);
    } else if (const Node* const next = next_key.empty() ? nullptr : exact_member(parent(path), next_key)) {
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
    // The line end before it may be what ends a comment, and so goes only if another follows.
    const std::size_t space = start_of_space(member->key_begin);
    const std::size_t before = members.size() > 1 ? std::prev(member)->end : parent(path)->begin;
    const bool follows_comment = !comments_in(std::string_view{text_}.substr(before, end - before)).empty();
    const bool keeps_space = follows_comment && (text_[end] != '\r' && text_[end] != '\n');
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
