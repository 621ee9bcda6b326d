#include "cli/config_xmrig.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "backend/config/json.hpp"
#include "backend/config/xmrig/setup.hpp"
#include "backend/plan/host_batch.hpp"
#include "support/error.hpp"
#include "support/log.hpp"
#include "support/process.hpp"

namespace cnocl::cli {
namespace {

namespace fs = std::filesystem;

/// A card that cannot run one algorithm may still run the others.
bool runs(const Card& card, const Algorithm& algorithm) {
    try {
        return !card.planner(algorithm).streams.empty();
    } catch (const Error& error) {
        log::warning("{} is left out of {}: {}", label(card.device.description), algorithm.name, error.what());
        return false;
    }
}

}  // namespace

std::vector<Card> cards_for_lists(const DeviceChoice& choice) {
    const SavedSettings settings = load_settings(choice);
    std::vector<Card> cards = choose_cards(choice, settings);
    for (Card& card : cards) {
        card.device.description.free_mem = 0;
        // Each list's size comes from the plans of several algorithms, so each plan is made only once.
        const auto plans = std::make_shared<std::map<std::string_view, Plan>>();
        card.planner = [plans, planner = make_planner(card.device.description, settings)](const Algorithm& algorithm) {
            if (!plans->contains(algorithm.name)) plans->emplace(algorithm.name, planner(algorithm));
            return plans->at(algorithm.name);
        };
    }
    return cards;
}

XmrigLists xmrig_lists(const std::vector<Card>& cards) {
    XmrigLists lists;
    bool any = false;
    for (const Algorithm& algorithm : algorithms()) {
        std::vector<XmrigThread>& threads = lists[algorithm.name];
        for (const Card& card : cards) {
            if (!runs(card, algorithm)) continue;
            const HostBatch batch = recommended_batch(card.planner, algorithm).value();
            threads.push_back({card.device.description.index, batch.blocks, batch.threads});
            any = true;
        }
    }
    if (!any) throw Error{Status::bad_input, "no card can run any algorithm with this config; see cnocl config check"};
    return lists;
}

/// Links are left as they are, so that the path survives an upgrade.
fs::path find_library(const std::optional<fs::path>& given) {
    const fs::path folder = os::own_executable().parent_path();
    std::vector<fs::path> places{folder / CNOCL_LIBRARY_FILE,
                                 folder / CNOCL_INSTALLED_LIBRARY_FOLDER / CNOCL_LIBRARY_FILE};
    if (given) places = {*given};
    for (const fs::path& place : places) {
        if (fs::is_regular_file(place)) return fs::absolute(place).lexically_normal();
    }
    throw Error{Status::bad_input, fmt::format("there is no library at {}; give its path with --library",
                                               places.back().lexically_normal().string())};
}

void run_config_xmrig(const ConfigXmrigOptions& options) {
    const std::string library = find_library(options.library).string();
    const std::vector<Card> cards = cards_for_lists(options.choice);
    const bool nvidia =
        std::ranges::any_of(cards, [](const Card& card) { return card.device.description.nv_compute_capability != 0; });
    Json section{{"enabled", true}, {"loader", library}, {"nvml", nvidia}};
    const XmrigLists lists = xmrig_lists(cards);
    for (const Algorithm& algorithm : algorithms()) {
        section[std::string{algorithm.name}] = xmrig_list_json(lists.at(algorithm.name));
    }
    options.output.write(json_text({{"cuda", section}}, 2));

    if (options.choice.config) {
        log::info("start the miner with CNOCL_CONFIG={}", fs::absolute(*options.choice.config).string());
    }
    if (!options.choice.devices.empty()) {
        log::info("the miner can use only devices that cnocl's config lists or, with no list, GPUs");
    }
}

}  // namespace cnocl::cli
