#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "backend/config/document.hpp"

namespace cnocl {

/// A member of a file's outer object, if `section` is empty, or else of the object or list with that key.
struct MemberPath {
    std::string section;
    std::string key;
    std::string element;  ///< If the section is a list, the key of the object in it that has the member.

    bool operator==(const MemberPath&) const = default;

    /// Whether it names a whole element of the list of pools.
    [[nodiscard]] bool is_pool() const { return section == "pools" && element.empty(); }
};

/// The object's first member with this key, in this letter case, which is the one that XMRig reads. Null if there is
/// none, or no object.
[[nodiscard]] const Node* exact_member(const Node* object, std::string_view key);

/// That member's value, if it is a text; else empty.
[[nodiscard]] std::string text_in(const Node* object, std::string_view key);

/// Whether there is a node, and it is "true" or "false" as given.
[[nodiscard]] bool is_flag(const Node* node, std::string_view value);

/// The key of each member. In a list, which is one of pools, it is made from the "url" and from how many later elements
/// have the same, so that it stays when others are put before it.
[[nodiscard]] std::vector<std::string> keys_of(const Node& parent);

/// Changes single members of a JSON file, and keeps its layout and all its comments.
class JsonEditor {
public:
    /// Throws as Document does.
    JsonEditor(std::string text, std::string file);

    [[nodiscard]] const std::string& text() const { return text_; }

    /// It and its nodes last until the next change.
    [[nodiscard]] const Document& document() const { return document_; }
    [[nodiscard]] const Node* find(const MemberPath& path) const;

    /// What has the member, or would have it; perhaps null.
    [[nodiscard]] const Node* parent(const MemberPath& path) const;

    /// A copy, which outlasts changes to the section. Empty if that is no object.
    [[nodiscard]] std::vector<Node> members_of(const char* section) const;

    /// The value as it is written, less its comments.
    [[nodiscard]] std::optional<std::string> value(const MemberPath& path) const;

    /// The key of the member after this one; empty if there is none.
    [[nodiscard]] std::string next_key(const MemberPath& path) const;

    /// A new member goes before the one with `next_key`, or else last. Its parent must be an object or a list.
    void set(const MemberPath& path, const std::string& value, std::string_view next_key = {});

    /// Adds a member in that way even if there is one with its key.
    void insert(const MemberPath& path, const std::string& value, std::string_view next_key);
    void remove(const MemberPath& path);

    /// The two brackets, laid out so that a section's members get a line each.
    [[nodiscard]] std::string empty_section(std::string_view brackets = "{}") const;

private:
    [[nodiscard]] std::size_t comma_after(const Node& member) const;
    [[nodiscard]] std::size_t start_of_space(std::size_t end) const;
    [[nodiscard]] std::string line_break(std::size_t like) const;
    void append(const Node& object, const std::string& member);
    void replace(std::size_t begin, std::size_t end, const std::string& with);
    void parse();

    std::string text_;
    Document document_;
};

}  // namespace cnocl
