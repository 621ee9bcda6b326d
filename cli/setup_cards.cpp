#include "cli/setup_cards.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "backend/config/config_file.hpp"
#include "backend/config/descriptions.hpp"
#include "cli/config_xmrig.hpp"
#include "cli/setup_miner.hpp"
#include "support/log.hpp"
#include "support/shell_word.hpp"
#include "support/text.hpp"

namespace cnocl::cli {
namespace {

bool is_offered(const SetupRig& rig, const opencl::Description& device) {
    return std::ranges::count(rig.offered, device.index, &opencl::Description::index) > 0;
}

void follow_flag(std::vector<KnownCard>& cards, const SetupRig& rig, const std::vector<std::string>& selectors) {
    const std::vector<std::size_t> named = choose_devices(rig.devices, {}, selectors);
    if (std::ranges::none_of(named, [&](std::size_t position) { return is_offered(rig, rig.devices[position]); })) {
        const opencl::Description& first = rig.devices[named.front()];
        const std::vector<std::string> why = why_cards_rest({first}, rig.config);
        throw Error{Status::bad_input,
                    !why.empty() ? why.front()
                                 : fmt::format(R"({} is no GPU; to mine on it, add {{"device": {}, "enabled": true}} )"
                                               R"(to "devices" in {})",
                                               label(first), selector_text(first), config_path({}).string())};
    }
    const bool wants_all = std::ranges::count(selectors, "all", lower_case) > 0;
    for (std::size_t position = 0; position < cards.size(); ++position) {
        choose_card(cards[position], wants_all || std::ranges::count(named, position) > 0);
    }
}

}  // namespace

SetupRig find_rig(bool force) {
    SetupRig rig;
    const std::vector<Card> cards = cards_for_lists({});
    for (const Card& card : cards) rig.offered.push_back(card.device.description);
    rig.config = load_config({});
    rig.devices = describe_devices();
    rig.platforms = list_platforms();
    // A service runs setup at every start, and must not forget a card that has dropped off the bus.
    for (const opencl::Description& gone : force ? std::vector<opencl::Description>{} : missing_gpus(rig.devices)) {
        log::warning("{} was there before, and is not found; if it is gone for good, add --force", label(gone));
        rig.is_whole = false;
    }
    rig.lists = xmrig_lists(cards);
    return rig;
}

XmrigLists choose_lists(RecordedEdit& config, const SetupRig& rig, const SetupOptions& options) {
    const bool is_own_plugin =
        config.is_own({"cuda", "loader"}) || loads_cnocl(config.editor, find_miner(options.miner, options.config));
    std::vector<KnownCard> cards = owners_choice(config, rig, is_own_plugin);
    const auto is_out = [&](const opencl::Description& device) {
        return std::ranges::find(cards, device.index, &KnownCard::index)->left_out.size() == algorithms().size();
    };
    if (!options.devices.empty()) {
        follow_flag(cards, rig, options.devices);
    } else if (config.record.cards.empty() && rig.config.lists_cards && std::ranges::all_of(rig.offered, is_out)) {
        // This is a fresh copy of another miner's config, and cnocl's own config names the cards for it.
        for (KnownCard& card : cards) choose_card(card, true);
    }
    config.record.cards = cards;
    return deal_out(rig.lists, config.record.cards);
}

std::vector<std::string> resting_cards(const UndoRecord& record, const SetupRig& rig, std::span<const Algorithm> wanted,
                                       const SetupOptions& options) {
    std::vector<std::string> sentences = why_cards_rest(rig.devices, rig.config, wanted);
    for (const opencl::Description& device : rig.offered) {
        const std::set<std::string>& left_out =
            std::ranges::find(record.cards, device.index, &KnownCard::index)->left_out;
        if (left_out.empty()) continue;
        const bool is_whole = left_out.size() == algorithms().size();
        sentences.push_back(fmt::format(
            "{} stays off{}, since it was left out of the lists; to turn it on, run: {}", label(device),
            is_whole ? "" : fmt::format(" for {}", fmt::join(left_out, ", ")), command_for_all_cards(options)));
    }
    return sentences;
}

std::string command_for_all_cards(const SetupOptions& options) {
    return fmt::format("cnocl setup {} --device all", shell_word(options.config.string()));
}

}  // namespace cnocl::cli
