#include "backend/config/import/xmrig_profiles.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "support/text.hpp"

namespace cnocl {
namespace {

using Kind = Node::Kind;

bool is_among(std::string_view name, std::string_view names) {
    return std::ranges::count(split_words(names), name) > 0;
}

}  // namespace

std::vector<std::string_view> fallback_profiles(const Algorithm& algorithm) {
    if (is_among(algorithm.name, "cn/r cn/half cn/rwz cn/zls cn/double")) return {"cn/2", algorithm.family(), "*"};
    return {algorithm.name, algorithm.family(), "*"};
}

XmrigProfiles::XmrigProfiles(Importer& importer, const Node& section) {
    const Document& document = importer.document();
    for (const Node& member : section.children) {
        const Algorithm* const algorithm = find_algorithm(member.key);
        const bool alias = member.kind == Kind::text || (member.kind == Kind::boolean && member.text == "false");
        bool repeated = false;
        if (member.kind == Kind::list && !member.children.empty()) {
            repeated = !profiles_.emplace(member.key, &member).second;
        } else if (alias && algorithm != nullptr) {
            repeated = !aliases_.emplace(algorithm->name, &member).second;
        } else if (member.kind == Kind::object && algorithm != nullptr) {
            throw document.bad_value(member, "a list of threads, a profile's name or false");
        }
        if (repeated) throw document.error(member, fmt::format("{} is repeated; keep one", in_quotes(member.key)));
    }
    for (const auto& [name, alias] : aliases_) {
        if (alias->kind != Kind::text || profile(lower_case(alias->text)) != nullptr) continue;
        importer.note(*alias, fmt::format("{} names the profile {}, which is missing, so it is turned off as in XMRig",
                                          name, in_quotes(alias->text)));
    }
}

const Node* XmrigProfiles::profile(std::string_view name) const {
    const auto found = profiles_.find(name);
    return found == profiles_.end() ? nullptr : found->second;
}

XmrigProfiles::Choice XmrigProfiles::choose(const Algorithm& algorithm) const {
    const Node* const alias = aliases_.contains(algorithm.name) ? aliases_.at(algorithm.name) : nullptr;
    if (alias != nullptr && alias->kind == Kind::boolean) return {.disabled = true};
    if (const Node* const own = profile(algorithm.name)) return {.profile = own};
    if (alias != nullptr) {
        const Node* const target = profile(lower_case(alias->text));
        return {.disabled = target == nullptr, .profile = target};
    }

    // Without a "*", XMRig generates the profiles that are missing. The fork that has cn/gpu generates that one too.
    const bool generates = profile("*") == nullptr;
    if (generates && !profiles_.empty() && is_among(algorithm.name, "cn/0 cn-lite/0")) return {.disabled = true};
    for (const std::string_view name : fallback_profiles(algorithm)) {
        if (const Node* const found = profile(name)) return {.profile = found};
        if (generates && is_among(name, "cn cn/2 cn-lite cn-heavy cn-pico cn/upx2 cn/gpu")) break;
    }
    return {};
}

void XmrigProfiles::note_unused(Importer& importer) const {
    std::set<const Node*> used;
    for (const Algorithm& algorithm : algorithms()) used.insert(choose(algorithm).profile);
    for (const auto& [name, node] : profiles_) {
        if (used.contains(node)) continue;
        importer.note(*node,
                      fmt::format("the profile {} is dropped: no CryptoNight algorithm uses it", in_quotes(name)));
    }
}

}  // namespace cnocl
