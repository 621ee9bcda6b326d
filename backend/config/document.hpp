#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "support/error.hpp"

/// JSON as miners' configs are written: with comments, trailing commas, a BOM, any line ends, any letter case and, in
/// xmr-stak's files, no outer braces.
namespace cnocl {

inline constexpr std::size_t most_document_bytes = std::size_t{1} << 20U;
inline constexpr std::size_t most_document_levels = 32;

struct Node {
    enum class Kind { null, boolean, number, text, list, object };

    Kind kind = Kind::null;
    std::string key;   ///< In an object; in lower case.
    std::string text;  ///< Of a text, number or boolean. A whole number is in plain digits, however it was written.
    std::size_t line = 0;
    std::vector<Node> children;
    std::string written_key;  ///< In the letter case of the file.

    /// The offsets of a member's key and value, or of the root, in a text that has its outer braces. An object in a
    /// list has no key, so both of its beginnings are the same.
    std::size_t key_begin = 0;
    std::size_t begin = 0;
    std::size_t end = 0;

    /// The value, if it is a whole number that is not negative.
    [[nodiscard]] std::optional<std::uint64_t> whole_number() const;

    /// The value as a message shows it: short, and with nothing that a terminal would act on.
    [[nodiscard]] std::string shown() const;
};

class Document {
public:
    /// `file` names the text in messages. Throws Error (bad_input) with the line and the cause. The message never
    /// quotes the text, which may hold a wallet.
    Document(std::string_view text, std::string file);

    [[nodiscard]] static Document read(const std::filesystem::path& path);

    /// Always an object.
    [[nodiscard]] const Node& root() const { return root_; }
    [[nodiscard]] const std::string& file() const { return file_; }

    /// Null if the object has no such key. Throws Error if it has it twice.
    [[nodiscard]] const Node* member(const Node& object, std::string_view key) const;

    /// "config.json, line 4: " and the message.
    [[nodiscard]] std::string at(const Node& node, std::string_view message) const;
    [[nodiscard]] Error error(const Node& node, std::string_view message) const;

    /// An error that names the node's key and value, and what is allowed there.
    [[nodiscard]] Error bad_value(const Node& node, std::string_view allowed) const;

private:
    std::string file_;
    Node root_;
};

/// The text in quotes, cut short if it is long, with control characters escaped.
[[nodiscard]] std::string in_quotes(std::string_view text);

}  // namespace cnocl
