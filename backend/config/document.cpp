#include "backend/config/document.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <nlohmann/json.hpp>
#include <sstream>
#include <utility>

#include "backend/config/jsonc.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

namespace cnocl {
namespace {

using Kind = Node::Kind;

/// Rewords the JSON library's message, which quotes the file and so might show a wallet. The library has one error code
/// for all syntax errors, so only the message tells them apart.
std::string plain_cause(std::string_view complaint) {
    const std::size_t quote = complaint.find("; last read:");
    const auto says = [&](std::string_view words) {
        return complaint.substr(0, quote).find(words) != std::string::npos;
    };
    constexpr auto causes = std::to_array<std::pair<std::string_view, std::string_view>>({
        {"number overflow", "this number is too large"},
        {"UTF-8", "this text is not UTF-8; save the file as UTF-8"},
        {"control character", "a text lacks its closing quote, or holds a tab or another control character"},
        {"missing closing quote", "a text lacks its closing quote"},
        {"invalid string", "a backslash in a text starts an escape; write it twice (\\\\), or use /"},
        {"invalid number", "this is not a number; write plain digits, such as 704"},
        {"invalid literal",
         "unexpected characters; put names and words in straight double quotes, and start comments with //"},
        {"unexpected end of input", "the file ends too soon; a closing ] or } is missing"},
        {"expected end of input", "there is more after the last }; check the brackets before it"},
        {"expected ':'", "a colon is missing after the key"},
        {"object key", "a key in double quotes must come here"},
        {"while parsing value", "a value must come here; look for a doubled comma or a missing value"},
        {"unexpected ']'", "this ] does not match the { that is open; a } is missing before it"},
        {"unexpected '}'", "this } does not match the [ that is open; a ] is missing before it"},
        {"unexpected ':'", "a key stands inside a list; a ] or { is missing before it"},
        {"unexpected number", "a comma is missing before this number, or it has a space or a leading zero"},
    });
    const auto* const found = std::ranges::find_if(causes, [&](const auto& cause) { return says(cause.first); });
    return std::string{found != causes.end() ? found->second
                                             : "a comma is missing here or at the end of the line before"};
}

/// Builds the tree from the parser's events. They carry no position, so it watches how far the text has been read.
class TreeBuilder : public nlohmann::json::json_sax_t {
public:
    explicit TreeBuilder(const std::string& text) : text_{text}, stream_{text} {}

    Node build() {
        open_.emplace_back();
        nlohmann::json::sax_parse(stream_, this);
        return std::move(open_.front().children.front());
    }

    bool null() override { return add(Kind::null, "null"); }
    bool boolean(bool value) override { return add(Kind::boolean, value ? "true" : "false"); }
    bool number_integer(number_integer_t value) override { return add(Kind::number, std::to_string(value)); }
    bool number_unsigned(number_unsigned_t value) override { return add(Kind::number, std::to_string(value)); }
    bool number_float(number_float_t value, const string_t& written) override {
        const bool whole = std::abs(value) < 1e15 && std::floor(value) == value;
        return add(Kind::number, whole ? std::to_string(std::llround(value)) : written);
    }
    bool string(string_t& value) override { return add(Kind::text, value); }
    bool binary(binary_t& /*value*/) override { return false; }
    bool start_object(std::size_t /*size*/) override { return open(Kind::object); }
    bool start_array(std::size_t /*size*/) override { return open(Kind::list); }
    bool end_object() override { return close(); }
    bool end_array() override { return close(); }
    bool key(string_t& name) override {
        const std::vector<Node>& siblings = open_.back().children;
        next_ = {.key = lower_case(name),
                 .line = line(),
                 .written_key = name,
                 .key_begin = text_.find('"', siblings.empty() ? open_.back().begin : siblings.back().end),
                 .begin = text_.find_first_not_of(" \t\r\n:", position())};
        return true;
    }
    bool parse_error(std::size_t /*offset*/, const std::string& /*token*/,
                     const nlohmann::json::exception& error) override {
        throw SyntaxFault{line(), plain_cause(error.what())};
    }

private:
    /// How much of the text the parser has read.
    std::size_t position() {
        return text_.size() - static_cast<std::size_t>(std::max<std::streamsize>(stream_.rdbuf()->in_avail(), 0));
    }

    /// The line that the parser is on. Its last character does not count: it reads one past a number, maybe a newline.
    std::size_t line() {
        for (; counted_ + 1 < position(); ++counted_) line_ += text_[counted_] == '\n' ? 1 : 0;
        return line_;
    }

    Node take(Kind kind, std::string text) {
        Node node = std::exchange(next_, {});
        node.kind = kind;
        node.text = std::move(text);
        node.end = position() - (kind == Kind::number ? 1 : 0);
        if (kind == Kind::object) node.begin = node.end - 1;
        if (kind == Kind::object && open_.back().kind == Kind::list) node.key_begin = node.begin;
        if (node.line == 0) node.line = line();
        return node;
    }

    bool add(Kind kind, std::string text) {
        open_.back().children.push_back(take(kind, std::move(text)));
        return true;
    }

    bool open(Kind kind) {
        if (open_.size() > most_document_levels) {
            throw SyntaxFault{line(), fmt::format("nested deeper than the limit of {} levels", most_document_levels)};
        }
        open_.push_back(take(kind, {}));
        return true;
    }

    bool close() {
        Node node = std::move(open_.back());
        open_.pop_back();
        node.end = position();
        open_.back().children.push_back(std::move(node));
        return true;
    }

    std::string_view text_;
    std::istringstream stream_;
    std::size_t counted_ = 0;
    std::size_t line_ = 1;
    Node next_;
    std::vector<Node> open_;  ///< A holder for the root, then the lists and objects that have not ended.
};

}  // namespace

std::optional<std::uint64_t> Node::whole_number() const {
    std::uint64_t value = 0;
    const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (kind != Kind::number || error != std::errc{} || stop != text.data() + text.size()) return std::nullopt;
    return value;
}

std::string Node::shown() const {
    if (kind == Kind::list) return "a list";
    if (kind == Kind::object) return "an object";
    return kind == Kind::text ? "the text " + in_quotes(text) : text.substr(0, 24);
}

Document::Document(std::string_view text, std::string file) : file_{std::move(file)} {
    if (text.size() > most_document_bytes) throw Error{Status::bad_input, file_ + " is larger than the limit of 1 MiB"};
    try {
        const std::string plain = plain_json(text);
        root_ = TreeBuilder{plain}.build();
    } catch (const SyntaxFault& fault) {
        throw error({.line = fault.line}, fault.cause);
    }
    if (root_.kind != Kind::object) throw error(root_, "the file must hold one object, from { to }");
}

Document Document::read(const std::filesystem::path& path) {
    return {read_file(path, most_document_bytes), path.string()};
}

const Node* Document::member(const Node& object, std::string_view key) const {
    const Node* found = nullptr;
    for (const Node& child : object.children) {
        if (child.key != key) continue;
        if (found != nullptr) {
            throw error(
                child, fmt::format("the key {} is repeated (first on line {}); keep one", in_quotes(key), found->line));
        }
        found = &child;
    }
    return found;
}

std::string Document::at(const Node& node, std::string_view message) const {
    return fmt::format("{}, line {}: {}", file_, node.line, message);
}

Error Document::error(const Node& node, std::string_view message) const {
    return {Status::bad_input, at(node, message)};
}

Error Document::bad_value(const Node& node, std::string_view allowed) const {
    return error(node, fmt::format("{} is {}, but must be {}", in_quotes(node.key), node.shown(), allowed));
}

std::string in_quotes(std::string_view text) {
    constexpr std::size_t longest = 40;
    return fmt::format("{:?}{}", text.substr(0, longest), text.size() > longest ? "..." : "");
}

}  // namespace cnocl
