#pragma once

#include <string>
#include <string_view>
#include <utility>

namespace cnocl::cli {

/// The text of a JSON object whose first member is a list, piece by piece, for results that are printed as they come.
class JsonList {
public:
    explicit JsonList(std::string_view key) : opening_{"{\n  \"" + std::string{key} + "\": ["} {}

    [[nodiscard]] bool has_begun() const { return opening_.empty(); }

    [[nodiscard]] std::string item(std::string_view json) {
        return (has_begun() ? "," : std::exchange(opening_, "")) + "\n    " + std::string{json};
    }

    /// `further_members` begin with a comma.
    [[nodiscard]] std::string end(std::string_view further_members = {}) const {
        return (has_begun() ? "\n  " : opening_) + "]" + std::string{further_members} + "\n}\n";
    }

private:
    std::string opening_;
};

}  // namespace cnocl::cli
