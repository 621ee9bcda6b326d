#include "backend/config/xmrig/setup.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "backend/config/jsonc.hpp"
#include "backend/config/xmrig/old_miners.hpp"
#include "backend/config/xmrig/timings.hpp"
#include "backend/core/algorithm.hpp"
#include "backend/core/other_algorithms.hpp"
#include "support/process.hpp"

namespace cnocl {
namespace {

/// XMRig passes over a file that it cannot read, and may then mine with another config.
void mend_spelling(RecordedEdit& config) {
    std::string text = with_strict_spelling(config.editor.text());
    if (text == config.editor.text()) return;
    config.editor = {std::move(text), config.editor.document().file()};
    config.sentences.emplace_back(
        "The file is mended where XMRig could not read it: a byte order mark, a no-break space, a line end or a "
        "capital letter outside quotes.");
}

/// XMRig reads every one of an algorithm's entries, so a second one would overrule the one that setup renews.
void remove_repeated_keys(RecordedEdit& config, const char* section) {
    std::set<std::string> seen;
    for (const Node& member : config.editor.members_of(section)) {
        if (find_algorithm(member.key) == nullptr || seen.insert(member.written_key).second) continue;
        config.change({section, member.written_key}, std::nullopt);
        config.sentences.push_back(
            fmt::format("{} stood twice in \"{}\"; the first is removed.", in_quotes(member.written_key), section));
    }
}

bool load_library(RecordedEdit& config, const std::string& library) {
    config.make_section("cuda");
    const bool turned_on = config.change({"cuda", "enabled"}, "true");
    const bool changed = config.change({"cuda", "loader"}, json_line(library)) || turned_on;
    if (changed) config.sentences.push_back(fmt::format("XMRig now loads {} as its CUDA plugin.", library));
    return changed;
}

/// XMRig offers the pool every algorithm that has a list, whatever the plugin can do.
void remove_other_lists(RecordedEdit& config) {
    for (const Node& member : config.editor.members_of("cuda")) {
        const std::string_view lost = member.key == "*" ? "RandomX or KawPow" : other_family_of_name(member.key);
        if (lost.empty() || member.kind != Node::Kind::list) continue;
        config.change({"cuda", member.written_key}, std::nullopt);
        config.sentences.push_back(
            fmt::format("The list {} is removed from \"cuda\": cnocl has only CryptoNight, so the cards no longer mine "
                        "{} through this plugin.",
                        in_quotes(member.written_key), lost));
    }
}

/// XMRig itself writes false for cn/0 and cn-lite/0, so that is not the owner's choice.
bool is_off_by_owner(const RecordedEdit& config, std::string_view algorithm) {
    const MemberPath path{"cuda", std::string{algorithm}};
    return is_flag(config.editor.find(path), "false") && !config.is_own(path) && algorithm != "cn/0" &&
           algorithm != "cn-lite/0";
}

/// The CPU core that the old lists pin each card's thread to.
std::map<std::uint64_t, std::uint64_t> affinities(const std::vector<Node>& members) {
    std::map<std::uint64_t, std::uint64_t> cores;
    for (const Node& list : members) {
        for (const Node& thread : list.children) {
            const Node* const index = exact_member(&thread, "index");
            const Node* const core = exact_member(&thread, "affinity");
            if (core == nullptr || !core->whole_number()) continue;
            cores[index == nullptr ? 0 : index->whole_number().value_or(0)] = *core->whole_number();
        }
    }
    return cores;
}

/// Leaves one list for each algorithm, and no list or alias of another name.
bool renew_lists(RecordedEdit& config, const XmrigLists& lists) {
    const std::vector<Node> old = config.editor.members_of("cuda");
    const std::map<std::uint64_t, std::uint64_t> cores = affinities(old);
    std::set<std::uint32_t> cards;
    bool changed = false;
    for (const Algorithm& algorithm : algorithms()) {
        if (is_off_by_owner(config, algorithm.name)) continue;
        const std::vector<XmrigThread>& threads = lists.at(algorithm.name);
        Json list = xmrig_list_json(threads);
        for (std::size_t i = 0; i < threads.size(); ++i) {
            cards.insert(threads[i].index);
            if (cores.contains(threads[i].index)) list[i]["affinity"] = cores.at(threads[i].index);
        }
        std::string value = json_text(list, 0);
        value.pop_back();
        changed = config.change({"cuda", std::string{algorithm.name}}, value) || changed;
    }
    for (const Node& member : old) {
        const bool is_alias = member.kind == Node::Kind::text && find_algorithm(member.key) != nullptr;
        if (lists.contains(member.written_key) || (member.kind != Node::Kind::list && !is_alias)) continue;
        changed = config.change({"cuda", member.written_key}, std::nullopt) || changed;
    }
    if (changed) {
        const std::string devices = fmt::format("device{} {}", cards.size() == 1 ? "" : "s", fmt::join(cards, ", "));
        config.sentences.push_back(fmt::format("The CryptoNight lists in \"cuda\" are renewed, for {}.",
                                               cards.empty() ? "no device" : devices));
    }
    if (!text_in(config.editor.find({"", "cuda"}), "devices-hint").empty()) {
        config.change({"cuda", "devices-hint"}, std::nullopt);
        config.sentences.emplace_back("\"devices-hint\" is removed from \"cuda\": the lists now choose the cards.");
    }
    return changed;
}

void limit_opencl(RecordedEdit& config) {
    const JsonEditor& editor = config.editor;
    if (!config.is_turned_on("opencl")) return;
    config.make_section("opencl");

    // With a list "*", XMRig has no sizes to ask the driver for before it forks.
    if (os::can_fork && is_flag(editor.find({"", "background"}), "true") && editor.find({"opencl", "*"}) == nullptr) {
        config.change({"opencl", "enabled"}, "false");
        config.sentences.emplace_back(
            "XMRig's own OpenCL is turned off: it starts the driver before XMRig goes into the background, and no "
            "card can mine after that.");
        return;
    }
    bool changed = false;
    for (const Algorithm& algorithm : algorithms()) {
        changed = config.change({"opencl", std::string{algorithm.name}}, "false") || changed;
    }
    if (changed) config.sentences.emplace_back("XMRig's own OpenCL leaves CryptoNight to cnocl, and keeps the rest.");
}

/// XMRig logs 0 W and 0 C for a card that it cannot read, and can only turn the report off for all of them.
void end_health_report(RecordedEdit& config) {
    if (!config.change({"", "health-print-time"}, "0")) return;
    config.sentences.emplace_back(
        "XMRig's health report is turned off, since it cannot read every card; cnocl logs the heat and the watts.");
}

/// In a file that setup started, and where nothing else mines, the pools get only the algorithms that they name. That
/// leaves them nothing to choose, and so the fork needs no rates.
bool offers_only_named(const RecordedEdit& config, const PoolNeeds& pools) {
    return config.record.gave_first_pool && !pools.algorithms.empty() && !config.is_turned_on("cpu") &&
           !config.is_turned_on("opencl");
}

XmrigLists only_for(const std::vector<Algorithm>& wanted, XmrigLists lists) {
    for (auto& [name, threads] : lists) {
        if (std::ranges::count(wanted, name, &Algorithm::name) == 0) threads.clear();
    }
    return lists;
}

/// Whether the record is of a file that once had this name. Values that any config may have by chance tell nothing.
bool is_another_files_record(const RecordedEdit& config) {
    const auto tells = [](const MemberChange& each) {
        return (each.path.section == "cuda" || each.path.is_pool()) && each.after && each.after != "false";
    };
    const auto is_kept = [&](const MemberChange& each) { return tells(each) && config.is_own(each.path); };
    return std::ranges::any_of(config.record.changes, tells) && std::ranges::none_of(config.record.changes, is_kept);
}

}  // namespace

Json xmrig_list_json(const std::vector<XmrigThread>& threads) {
    Json list = Json::array();
    for (const XmrigThread& each : threads) {
        list.push_back({{"index", each.index}, {"blocks", each.blocks}, {"threads", each.threads}});
    }
    return threads.empty() ? Json(false) : list;
}

RecordedEdit open_xmrig_config(std::string text, const std::string& file, UndoRecord record) {
    RecordedEdit config{{std::move(text), file}, std::move(record)};
    const Node& root = config.editor.document().root();
    refuse_old_miners_file(config.editor.document());
    const bool is_another = exact_member(&root, "threads") != nullptr || exact_member(&root, "devices") != nullptr;
    if (is_another || root.end > config.editor.text().size() || config.editor.text().at(root.begin) != '{') {
        throw config.editor.document().error(
            root, "this is not a config of XMRig 6; name the config.json that lies beside the miner");
    }
    if (is_another_files_record(config)) config.record = {};
    return config;
}

RecordedEdit new_xmrig_config(const std::string& file) {
    RecordedEdit config{{"{\n}\n", file}, {.made_file = true}};
    config.change({"", "cpu"}, R"({ "enabled": false })");
    config.sentences.push_back(fmt::format("{} is made, with the CPU turned off.", file));
    return config;
}

void set_up_xmrig(RecordedEdit& config, const XmrigSetup& setup) {
    // XMRig puts a variable's value in place of ${NAME}, and JSON cannot hold bytes that are not UTF-8.
    if (setup.library.find("${") != std::string::npos || Json::parse(json_line(setup.library)) != setup.library) {
        throw Error{Status::bad_input, fmt::format("XMRig would misread the path {}; move the library", setup.library)};
    }
    const bool is_first_run = config.record.changes.empty();
    mend_spelling(config);
    if (setup.pool) put_pool_first(config, *setup.pool);
    rename_algorithms(config);
    remove_repeated_keys(config, "cuda");
    remove_repeated_keys(config, "opencl");
    const bool new_library = load_library(config, setup.library);
    remove_other_lists(config);
    limit_opencl(config);

    const PoolNeeds pools = needs_of_pools(config.editor);
    const bool only_named = setup.lists && offers_only_named(config, pools);
    const bool new_lists =
        setup.lists && renew_lists(config, only_named ? only_for(pools.algorithms, *setup.lists) : *setup.lists);
    if (only_named && new_lists) {
        config.sentences.emplace_back(
            "Only the pools' own algorithms are turned on; run cnocl setup again if you change one.");
    }
    const bool needs_rates = !only_named || pools.switches_coins;
    const bool are_stale = new_library || new_lists || (needs_rates && has_failed_timing(config.editor));
    if (are_stale && remove_timings(config, is_first_run) && needs_rates) {
        config.sentences.emplace_back(
            "The CryptoNight rates are removed from \"algo-perf\", so that the miner times them again.");
    }
    if (!needs_rates && skip_timings(config)) {
        config.sentences.emplace_back(
            "MoneroOcean's fork will time nothing, and log in at once. For a pool that chooses the coin, leave out "
            "--algo.");
    }
    if (!setup.reads_sensors) end_health_report(config);
}

std::vector<std::string_view> turned_off_by_owner(const RecordedEdit& config, const XmrigLists& lists) {
    std::vector<std::string_view> names;
    for (const auto& [name, threads] : lists) {
        if (!threads.empty() && is_off_by_owner(config, name)) names.push_back(name);
    }
    return names;
}

}  // namespace cnocl
