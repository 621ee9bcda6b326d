#pragma once

#include <string>
#include <vector>

#include "backend/config/json.hpp"
#include "backend/plan/device_selection.hpp"

/// What a report takes from the user's folders, and how it keeps the user out of it.
namespace cnocl::cli {

/// Replaces the user's folders, name and host name in text from messages and drivers. It is not for a card's
/// description, in which a short user name could spoil a word.
class Anonymiser {
public:
    explicit Anonymiser(const std::string& config_file);

    [[nodiscard]] std::string operator()(std::string text) const;

private:
    /// Each with what stands in its place, in the order in which they are replaced.
    std::vector<std::pair<std::string, std::string>> paths_;
    std::vector<std::pair<std::string, std::string>> names_;
};

/// Adds `tuned`, `journals` and `build_logs` for these cards. They stay small enough for `plan --describe`.
void add_records(Json& report, const std::vector<opencl::Description>& cards, const SavedSettings& settings,
                 const Anonymiser& anonymous);

}  // namespace cnocl::cli
