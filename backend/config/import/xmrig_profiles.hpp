#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "backend/config/import/importer.hpp"
#include "backend/core/algorithm.hpp"

namespace cnocl {

/// The names under which XMRig looks for an algorithm's profile, after its own.
[[nodiscard]] std::vector<std::string_view> fallback_profiles(const Algorithm& algorithm);

/// The profiles and aliases in the `opencl` section of an XMRig 6 config, and XMRig's way of choosing among them.
class XmrigProfiles {
public:
    /// What XMRig does for an algorithm. With neither member set, it generates settings.
    struct Choice {
        bool disabled = false;
        const Node* profile = nullptr;
    };

    XmrigProfiles(Importer& importer, const Node& section);

    [[nodiscard]] Choice choose(const Algorithm& algorithm) const;

    /// Notes each profile that no algorithm of ours uses.
    void note_unused(Importer& importer) const;

private:
    [[nodiscard]] const Node* profile(std::string_view name) const;

    std::map<std::string, const Node*, std::less<>> profiles_;
    std::map<std::string_view, const Node*> aliases_;  ///< By algorithm: a profile's name, or false.
};

}  // namespace cnocl
