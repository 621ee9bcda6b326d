// XMRig 6: profiles of threads, which algorithms choose among.

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "backend/config/config_file.hpp"
#include "backend/config/import/importer.hpp"
#include "backend/config/import/xmrig_profiles.hpp"
#include "support/text.hpp"

namespace cnocl {
namespace {

using Kind = Node::Kind;
using Entries = std::vector<ConfigEntry>;

void read_layout(Importer& importer, const Node& entry, ForeignThread& thread) {
    thread.strided_index = 0;
    const Node* const pair = importer.document().member(entry, "strided_index");
    if (pair == nullptr) return;
    if (pair->kind != Kind::list || pair->children.size() < 2) {
        importer.note(*pair, "\"strided_index\" is not [layout, mem_chunk], which XMRig takes for contiguous");
        return;
    }
    thread.strided_index = importer.clamped(pair->children[0], "strided_index", 0, 2);
    thread.mem_chunk = importer.clamped(pair->children[1], "mem_chunk", 0, 18);
}

ForeignThread read_thread(Importer& importer, const Node& entry) {
    ForeignThread thread{.node = &entry,
                         .index = importer.number(entry, "index", 0, most_device_index).value_or(0),
                         .intensity = importer.number(entry, "intensity", 0, find_knob("intensity")->most).value_or(0),
                         .worksize = 1};
    if (const Node* const worksize = importer.document().member(entry, "worksize")) {
        thread.worksize = importer.clamped(*worksize, "worksize", 1, 512);
    }
    if (const Node* const unroll = importer.document().member(entry, "unroll")) {
        thread.unroll = importer.clamped(*unroll, "unroll", 1, 128);
    }
    read_layout(importer, entry, thread);
    importer.drop_all_but(entry, {"index", "intensity", "worksize", "strided_index", "unroll", "threads"});
    return thread;
}

/// Each element of an entry's `threads` is a host thread with the full intensity.
std::size_t count_copies(Importer& importer, const Node& entry) {
    const Node* const cpus = importer.document().member(entry, "threads");
    if (cpus == nullptr || cpus->kind != Kind::list) return 1;
    if (std::ranges::any_of(cpus->children, [](const Node& cpu) { return cpu.whole_number().has_value(); })) {
        importer.note(*cpus, "the CPU affinity in \"threads\" is dropped: cnocl's threads sleep while the GPU works");
    }
    return std::max<std::size_t>(cpus->children.size(), 1);
}

/// The layout that XMRig really ran, which is not always the one written.
void override_layout(Importer& importer, const Algorithm& algorithm, bool nvidia, ForeignThread& thread) {
    if (nvidia && thread.strided_index != 0U) {
        thread.strided_index = 0;
        importer.note(*thread.node, "the layout becomes contiguous, the only one that XMRig ran on NVIDIA");
    } else if (algorithm.quirks.heavy) {
        use_heavy_layout(importer, thread);
    } else if (algorithm.base == Base::v2 && thread.strided_index == 1U) {
        thread.strided_index = 2;
        importer.note(*thread.node, "for cn/2 and its relatives, strided_index 1 becomes chunked, as XMRig ran it");
    }
}

Entries read_profile(Importer& importer, const Node& profile, const Algorithm& algorithm, bool nvidia) {
    importer.require_entries(profile);
    Entries entries;
    for (const Node& entry : profile.children) {
        ForeignThread thread = read_thread(importer, entry);
        if (thread.intensity < thread.worksize) {
            importer.note(entry,
                          fmt::format("the entry for index {} in {} is dropped, as in XMRig: its \"intensity\" is "
                                      "missing or below its worksize",
                                      thread.index, in_quotes(profile.key)));
            continue;
        }
        override_layout(importer, algorithm, nvidia, thread);
        const std::size_t copies = count_copies(importer, entry);
        if (entries.size() + copies > most_config_threads) {
            throw importer.document().error(entry,
                                            fmt::format("a profile may have at most {} threads", most_config_threads));
        }
        entries.insert(entries.end(), copies, importer.translate(thread));
    }
    return entries;
}

/// What an algorithm runs: nothing if it is disabled, no entries if its settings are generated.
using Usage = std::map<std::string_view, std::optional<Entries>>;

/// One device's entries for one algorithm. XMRig leaves a card idle that the algorithm's profile does not list.
Entries entries_of(const std::string& device, const std::optional<Entries>& usage) {
    if (usage && usage->empty()) return {ConfigEntry{.device = device}};
    Entries entries;
    if (usage)
        std::ranges::copy_if(*usage, std::back_inserter(entries),
                             [&](const ConfigEntry& each) { return each.device == device; });
    return entries.empty() ? Entries{ConfigEntry{.device = device, .enabled = false}} : entries;
}

void append(Entries& threads, const Entries& entries, std::string_view algo) {
    for (const ConfigEntry& entry : entries) threads.emplace_back(entry).algo = algo;
}

/// Writes what most of a family does once, and then the exceptions.
void append_family(Entries& threads, const std::string& device, const std::string& family, const Usage& usage) {
    std::vector<std::string_view> names;
    std::vector<Entries> lists;
    for (const Algorithm& algorithm : algorithms()) {
        if (family_pattern(algorithm) != family) continue;
        names.push_back(algorithm.name);
        lists.push_back(entries_of(device, usage.at(algorithm.name)));
    }
    const auto sharers = [&](const Entries& list) { return std::ranges::count(lists, list); };
    const Entries automatic = entries_of(device, Entries{});
    const Entries& commonest = *std::ranges::max_element(lists, {}, sharers);
    const Entries& usual = sharers(commonest) > 1 ? commonest : automatic;
    if (usual != automatic) append(threads, usual, family);
    for (std::size_t i = 0; i < names.size(); ++i) {
        if (lists[i] != usual) append(threads, lists[i], names[i]);
    }
}

/// The cards that the profiles list, else those that XMRig would generate settings for.
std::set<std::string> devices_in_use(const Document& document, const Node& section, const Usage& usage) {
    std::set<std::string> devices;
    for (const auto& [name, entries] : usage) {
        for (const ConfigEntry& entry : entries.value_or(Entries{})) devices.insert(entry.device);
    }
    return devices.empty() ? hinted_devices(document, section) : devices;
}

void note_switches(Importer& importer, const Node& section) {
    if (!is_enabled_section(importer.document(), section)) {
        importer.note(section, "OpenCL is not enabled in this file; its settings are imported all the same");
    }
    const Node* const loader = importer.document().member(section, "loader");
    if (loader != nullptr && loader->kind == Kind::text)
        importer.note(*loader, "\"loader\" is dropped: cnocl uses the system's");
}

}  // namespace

ForeignConfig read_xmrig(Importer& importer) {
    const Document& document = importer.document();
    const Node& section = *document.member(document.root(), "opencl");
    if (section.kind != Kind::object && section.kind != Kind::boolean)
        throw document.bad_value(section, "an object, true or false");
    note_switches(importer, section);
    const std::string platform = platform_of(document, section, "platform", "AMD");

    const XmrigProfiles profiles{importer, section};
    Usage usage;
    std::vector<std::string_view> disabled;
    std::set<std::string> families;
    for (const Algorithm& algorithm : algorithms()) {
        const XmrigProfiles::Choice choice = profiles.choose(algorithm);
        std::optional<Entries>& entries = usage[algorithm.name];
        if (choice.disabled) {
            disabled.push_back(algorithm.name);
        } else {
            entries = choice.profile != nullptr
                          ? read_profile(importer, *choice.profile, algorithm, lower_case(platform) == "nvidia")
                          : Entries{};
        }
        families.insert(family_pattern(algorithm));
    }
    profiles.note_unused(importer);

    const std::set<std::string> devices = devices_in_use(document, section, usage);
    if (devices.empty()) {
        importer.note(section,
                      "the file has no CryptoNight threads, so the GPUs get automatic settings for every algorithm");
        return {platform};
    }
    if (!disabled.empty())
        importer.note(section, fmt::format("turned off, as in XMRig: {}", fmt::join(disabled, ", ")));

    Entries threads;
    for (const std::string& device : devices) {
        const std::size_t before = threads.size();
        for (const std::string& family : families) append_family(threads, device, family, usage);
        if (threads.size() == before) threads.push_back({.device = device});
    }
    return {platform, threads};
}

}  // namespace cnocl
