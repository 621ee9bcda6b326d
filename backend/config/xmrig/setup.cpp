#include "backend/config/xmrig/setup.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "backend/config/jsonc.hpp"
#include "backend/core/algorithm.hpp"
#include "backend/core/other_algorithms.hpp"
#include "support/process.hpp"

namespace cnocl {
namespace {

bool is_flag(const Node* node, std::string_view value) {
    return node != nullptr && node->kind == Node::Kind::boolean && node->text == value;
}

std::string text_in(const Node* object, std::string_view key) {
    const Node* const member = exact_member(object, key);
    return member != nullptr && member->kind == Node::Kind::text ? member->text : "";
}

/// A copy, which outlasts changes to the section.
std::vector<Node> members_of(const JsonEditor& editor, const char* section) {
    const Node* const node = editor.find({"", section});
    return node != nullptr && node->kind == Node::Kind::object ? node->children : std::vector<Node>{};
}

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
    for (const Node& member : members_of(config.editor, section)) {
        if (find_algorithm(member.key) == nullptr || seen.insert(member.written_key).second) continue;
        config.editor.remove({section, member.written_key});
        config.sentences.push_back(
            fmt::format("{} stood twice in \"{}\"; the first is removed.", in_quotes(member.written_key), section));
    }
}

/// XMRig takes true and false for a whole section too.
void make_section(RecordedEdit& config, const char* section) {
    const Node* const node = config.editor.find({"", section});
    if (node != nullptr && node->kind == Node::Kind::object) return;
    config.change({"", section}, is_flag(node, "true") ? R"({ "enabled": true })" : config.editor.empty_section());
}

bool load_library(RecordedEdit& config, const std::string& library) {
    make_section(config, "cuda");
    const bool turned_on = config.change({"cuda", "enabled"}, "true");
    const bool changed = config.change({"cuda", "loader"}, json_line(library)) || turned_on;
    if (changed) config.sentences.push_back(fmt::format("XMRig now loads {} as its CUDA plugin.", library));
    return changed;
}

/// XMRig offers the pool every algorithm that has a list, whatever the plugin can do.
void remove_other_lists(RecordedEdit& config) {
    for (const Node& member : members_of(config.editor, "cuda")) {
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
    const std::vector<Node> old = members_of(config.editor, "cuda");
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
        config.sentences.push_back(fmt::format("The CryptoNight lists in \"cuda\" are renewed, for device{} {}.",
                                               cards.size() == 1 ? "" : "s", fmt::join(cards, ", ")));
    }
    if (!text_in(config.editor.find({"", "cuda"}), "devices-hint").empty()) {
        config.change({"cuda", "devices-hint"}, std::nullopt);
        config.sentences.emplace_back(
            "\"devices-hint\" is removed from \"cuda\": cnocl's own config chooses the cards.");
    }
    return changed;
}

void limit_opencl(RecordedEdit& config) {
    const JsonEditor& editor = config.editor;
    if (!is_flag(editor.find({"", "opencl"}), "true") && !is_flag(editor.find({"opencl", "enabled"}), "true")) return;
    make_section(config, "opencl");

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

/// MoneroOcean's fork tells the pool these rates, and times only those that are missing.
std::vector<Node> cryptonight_timings(const JsonEditor& editor) {
    std::vector<Node> timings = members_of(editor, "algo-perf");
    std::erase_if(timings, [](const Node& timing) { return find_algorithm(timing.key) == nullptr; });
    return timings;
}

/// The fork stores -1 where nothing could mine, and works the other rates out from these.
bool has_failed_timing(const JsonEditor& editor) {
    return std::ranges::any_of(std::array{"cn/r", "cn-lite/1", "cn-pico", "cn/ccx", "cn/gpu", "cn-heavy/xhv"},
                               [&](const char* name) {
                                   const Node* const list = editor.find({"cuda", name});
                                   return list != nullptr && list->kind == Node::Kind::list &&
                                          editor.value({"algo-perf", name}).value_or("").starts_with('-');
                               });
}

/// Only the rates from before the first run were timed without cnocl, and so are worth putting back.
void remove_timings(RecordedEdit& config, bool is_first_run) {
    const std::vector<Node> timings = cryptonight_timings(config.editor);
    if (timings.empty()) return;
    for (const Node& timing : timings) {
        const MemberPath path{"algo-perf", timing.written_key};
        if (is_first_run) {
            config.change(path, std::nullopt);
        } else {
            config.editor.remove(path);
        }
    }
    const bool saves = !is_flag(config.editor.find({"", "autosave"}), "false");
    config.sentences.push_back(
        fmt::format("The CryptoNight rates are removed from \"algo-perf\", so that the miner times them again {}.",
                    saves ? "at its next start" : "at every start, until you set \"autosave\" to true"));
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
    const auto has = [&](std::string_view key) { return exact_member(&root, key) != nullptr; };
    const bool is_another = has("threads") || has("devices") || has("gpu_threads_conf");
    if (is_another || root.end > config.editor.text().size() || config.editor.text().at(root.begin) != '{') {
        throw config.editor.document().error(
            root, "this is not a config of XMRig 6; name the config.json that lies beside the miner");
    }
    // A record of another file that once had this name must not be applied to this one.
    const auto has_set = [](const MemberChange& each) { return each.after.has_value(); };
    const auto is_kept = [&](const MemberChange& each) { return each.after && config.is_own(each.path); };
    if (std::ranges::any_of(config.record, has_set) && std::ranges::none_of(config.record, is_kept))
        config.record.clear();
    return config;
}

std::optional<std::string_view> other_family_of_pools(const JsonEditor& config) {
    const Node* const pools = config.find({"", "pools"});
    if (pools == nullptr) return std::nullopt;
    std::optional<std::string_view> first;
    for (const Node& pool : pools->children) {
        if (is_flag(exact_member(&pool, "enabled"), "false")) continue;
        std::string_view family = other_family_of_coin(text_in(&pool, "coin"));
        if (family.empty()) family = other_family_of_name(text_in(&pool, "algo"));
        if (family.empty()) return std::nullopt;
        first = first.value_or(family);
    }
    return first;
}

void set_up_xmrig(RecordedEdit& config, const std::string& library, const std::optional<XmrigLists>& lists) {
    // XMRig puts a variable's value in place of ${NAME}, and JSON cannot hold bytes that are not UTF-8.
    if (library.find("${") != std::string::npos || Json::parse(json_line(library)) != library) {
        throw Error{Status::bad_input, fmt::format("XMRig would misread the path {}; move the library", library)};
    }
    const bool is_first_run = config.record.empty();
    mend_spelling(config);
    remove_repeated_keys(config, "cuda");
    remove_repeated_keys(config, "opencl");
    const bool new_library = load_library(config, library);
    remove_other_lists(config);
    const bool new_lists = lists && renew_lists(config, *lists);
    limit_opencl(config);
    if (new_library || new_lists || has_failed_timing(config.editor)) remove_timings(config, is_first_run);
}

std::vector<std::string_view> turned_off_by_owner(const RecordedEdit& config, const XmrigLists& lists) {
    std::vector<std::string_view> names;
    for (const auto& [name, threads] : lists) {
        if (!threads.empty() && is_off_by_owner(config, name)) names.push_back(name);
    }
    return names;
}

void undo_xmrig_setup(RecordedEdit& config) {
    JsonEditor& editor = config.editor;
    std::set<std::string> restored;
    // Rates that were timed with cnocl are no later change of the owner's, and would mislead the pool now.
    for (const Node& timing : cryptonight_timings(editor)) {
        editor.remove({"algo-perf", timing.written_key});
        restored.insert("algo-perf");
    }
    for (const auto& [path, before, after, next_key] : UndoRecord{config.record.rbegin(), config.record.rend()}) {
        const Node* const section = editor.find({"", path.section});
        if (!path.section.empty() && (section == nullptr || section->kind != Node::Kind::object)) continue;
        if (config.is_own(path)) {
            before ? editor.set(path, *before, next_key) : editor.remove(path);
            restored.insert(path.section.empty() ? path.key : path.section);
        } else if (!path.section.empty() && !means_the_same(editor.value(path), before)) {
            config.sentences.push_back(
                fmt::format("{} in \"{}\" has been changed since, and is kept.", in_quotes(path.key), path.section));
        }
    }
    for (const std::string& section : restored) {
        config.sentences.push_back(fmt::format("The changes to \"{}\" are taken back.", section));
    }
}

}  // namespace cnocl
