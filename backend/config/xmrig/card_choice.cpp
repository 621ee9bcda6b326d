#include "backend/config/xmrig/card_choice.hpp"

#include <algorithm>

#include "backend/config/import/xmrig_profiles.hpp"
#include "backend/gpus/family.hpp"

namespace cnocl {
namespace {

bool is_list(const Node* node) {
    return node != nullptr && node->kind == Node::Kind::list && !node->children.empty();
}

bool names_index(const Node& list, std::uint32_t index) {
    return std::ranges::any_of(list.children, [&](const Node& thread) {
        const Node* const named = exact_member(&thread, "index");
        return (named == nullptr ? 0 : named->whole_number().value_or(0)) == index;
    });
}

/// XMRig takes an index in quotes for 0, which the owner hardly meant.
void refuse_quoted_indexes(const JsonEditor& editor, const char* section) {
    for (const Node& list : editor.members_of(section)) {
        for (const Node& thread : list.children) {
            const Node* const index = exact_member(&thread, "index");
            if (index != nullptr && index->kind == Node::Kind::text)
                throw editor.document().bad_value(*index, "a number with no quotes");
        }
    }
}

/// The list that XMRig takes for the algorithm, or null.
const Node* list_for(const Node& section, const Algorithm& algorithm) {
    if (is_flag(exact_member(&section, algorithm.name), "false")) return nullptr;
    const std::string alias = text_in(&section, algorithm.name);
    std::vector<std::string_view> names = fallback_profiles(algorithm);
    names.insert(names.begin(), {algorithm.name, alias});
    for (const std::string_view name : names) {
        if (const Node* const list = exact_member(&section, name); is_list(list)) return list;
    }
    return nullptr;
}

/// For a section that says nothing of CryptoNight: whether it has lists, and none names the card.
bool is_in_no_list(const Node& section, std::uint32_t index) {
    const auto& members = section.children;
    return std::ranges::any_of(members, [](const Node& each) { return is_list(&each); }) &&
           std::ranges::none_of(members, [&](const Node& each) { return is_list(&each) && names_index(each, index); });
}

/// `index` is the card's in this section. One that is in none of the lists is left out of the other algorithms too.
void follow_lists(KnownCard& card, const Node* section, std::uint32_t index) {
    if (section == nullptr) return;
    bool has_lists = false;
    bool is_named = false;
    bool is_dropped = false;
    for (const Algorithm& algorithm : algorithms()) {
        const Node* const list = list_for(*section, algorithm);
        const std::string name{algorithm.name};
        if (list == nullptr) continue;
        has_lists = true;
        if (names_index(*list, index)) {
            is_named = true;
            card.left_out.erase(name);
        } else if (card.listed.contains(name)) {
            is_dropped = true;
            card.left_out.insert(name);
        }
    }
    const std::string hint = text_in(section, "devices-hint");
    const bool hint_omits = !hint.empty() && std::ranges::count(split_words(hint, ", "), std::to_string(index)) == 0;
    if (hint_omits || (has_lists ? is_dropped && !is_named : is_in_no_list(*section, index))) choose_card(card, false);
}

/// As the miners count: within one platform, in the driver's order.
std::optional<std::uint32_t> index_on(const std::string& platform_name, const XmrigRig& rig, std::uint32_t our_index) {
    const ListedPlatform* const platform = find_platform(rig.platforms, platform_name);
    for (std::uint32_t index = 0; platform != nullptr && index < platform->gpus.size(); ++index) {
        if (platform->gpus[index] && platform->gpus[index]->index == our_index) return index;
    }
    return std::nullopt;
}

void follow_other_plugins(KnownCard& card, const RecordedEdit& config, const XmrigRig& rig) {
    const Node* const platform = config.editor.find({"opencl", "platform"});
    const bool is_given = platform != nullptr && (platform->kind == Node::Kind::text || platform->whole_number());
    const std::optional<std::uint32_t> in_opencl = index_on(is_given ? platform->text : "AMD", rig, card.index);
    const std::optional<std::uint32_t> in_cuda = index_on(cuda_platform, rig, card.index);
    if (in_cuda && (!in_opencl || config.is_turned_on("cuda"))) {
        follow_lists(card, config.editor.find({"", "cuda"}), *in_cuda);
    } else if (in_opencl) {
        follow_lists(card, config.editor.find({"", "opencl"}), *in_opencl);
    }
}

std::set<std::string> algorithms_with(const XmrigLists& lists, std::uint32_t index) {
    std::set<std::string> names;
    for (const auto& [name, threads] : lists) {
        if (std::ranges::count(threads, index, &XmrigThread::index) > 0) names.emplace(name);
    }
    return names;
}

/// A record of 0.3.0 has no cards, but has the lists as setup wrote them. A card that they lack is new.
void follow_own_lists(KnownCard& card, const RecordedEdit& config) {
    for (const MemberChange& change : config.record.changes) {
        if (change.path.section != "cuda" || !change.after || !card.listed.contains(change.path.key)) continue;
        const Document written{"{\"list\": " + *change.after + "}", "the undo record"};
        if (!names_index(written.root().children.front(), card.index)) card.listed.erase(change.path.key);
    }
    follow_lists(card, config.editor.find({"", "cuda"}), card.index);
}

}  // namespace

std::vector<KnownCard> cards_after_edits(const RecordedEdit& config) {
    std::vector<KnownCard> cards = config.record.cards;
    for (KnownCard& card : cards) {
        if (card.is_present) follow_lists(card, config.editor.find({"", "cuda"}), card.index);
    }
    return cards;
}

std::vector<KnownCard> owners_choice(const RecordedEdit& config, const XmrigRig& rig, bool loads_cnocl) {
    for (const char* const section : {"cuda", "opencl"}) refuse_quoted_indexes(config.editor, section);
    std::vector<KnownCard> earlier = loads_cnocl ? cards_after_edits(config) : std::vector<KnownCard>{};
    std::vector<KnownCard> cards;
    for (const opencl::Description& device : rig.devices) {
        KnownCard card{.chip = identify(device).chip,
                       .pci = device.pci,
                       .index = device.index,
                       .listed = algorithms_with(rig.lists, device.index)};
        const auto same = std::ranges::find_if(earlier, [&](const KnownCard& old) {
            return old.chip == card.chip && old.pci == card.pci && (!old.pci.empty() || old.index == card.index);
        });
        if (same != earlier.end()) {
            card.left_out = same->left_out;
            earlier.erase(same);
        } else if (!loads_cnocl) {
            follow_other_plugins(card, config, rig);
        } else if (config.record.cards.empty()) {
            follow_own_lists(card, config);
        }
        cards.push_back(card);
    }
    for (KnownCard& absent : earlier) {
        absent.is_present = false;
        if (!absent.left_out.empty()) cards.push_back(absent);
    }
    return cards;
}

void choose_card(KnownCard& card, bool is_wanted) {
    card.left_out.clear();
    if (is_wanted) return;
    for (const Algorithm& algorithm : algorithms()) card.left_out.emplace(algorithm.name);
}

XmrigLists deal_out(XmrigLists lists, std::vector<KnownCard>& cards) {
    for (KnownCard& card : cards) {
        if (!card.is_present) continue;
        for (auto& [name, threads] : lists) {
            if (!card.left_out.contains(std::string{name})) continue;
            std::erase_if(threads, [&](const XmrigThread& thread) { return thread.index == card.index; });
        }
        card.listed = algorithms_with(lists, card.index);
    }
    return lists;
}

}  // namespace cnocl
