#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "backend/config/document.hpp"

namespace cnocl {

/// A member of a file's outer object, if `section` is empty, or else of the object with that key.
struct MemberPath {
    std::string section;
    std::string key;

    bool operator==(const MemberPath&) const = default;
};

/// The object's first member with this key, in this letter case, which is the one that XMRig reads. Null if there is
/// none, or no object.
[[nodiscard]] const Node* exact_member(const Node* object, std::string_view key);

/// Changes single members of a JSON file, and keeps its layout and all its comments.
class JsonEditor {
public:
    /// Throws as Document does.
    JsonEditor(std::string text, std::string file);

    [[nodiscard]] const std::string& text() const { return text_; }

    /// It and its nodes last until the next change.
    [[nodiscard]] const Document& document() const { return document_; }
    [[nodiscard]] const Node* find(const MemberPath& path) const;

    /// The value as it is written, less its comments.
    [[nodiscard]] std::optional<std::string> value(const MemberPath& path) const;

    /// The key of the member after this one; empty if there is none.
    [[nodiscard]] std::string next_key(const MemberPath& path) const;

    /// A new member goes before the one with `next_key`, or else last. Its section must be an object.
    void set(const MemberPath& path, const std::string& value, std::string_view next_key = {});
    void remove(const MemberPath& path);

    /// "{}", laid out so that a section's members get a line each.
    [[nodiscard]] std::string empty_section() const;

private:
    [[nodiscard]] const Node* parent(const MemberPath& path) const;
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
