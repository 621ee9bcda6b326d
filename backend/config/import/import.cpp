#include "backend/config/import/import.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "backend/config/config_file.hpp"
#include "backend/config/import/importer.hpp"
#include "backend/config/json_editor.hpp"
#include "support/text.hpp"

namespace cnocl {
namespace {

struct Format {
    const char* dialect;
    std::vector<ForeignConfig (*)(Importer&)> readers;  ///< One for each kind of card that the file sets up.
};

/// The files for CUDA and for OpenCL have the same key, and differ only in their entries. Throws Error for a mixture.
bool is_for_cuda(const Document& document, const Node& list) {
    std::vector<const Node*> cuda;
    std::vector<const Node*> opencl;
    for (const Node& entry : list.children) {
        if (document.member(entry, "intensity") != nullptr) {
            opencl.push_back(&entry);
        } else if (document.member(entry, "blocks") != nullptr) {
            cuda.push_back(&entry);
        }
    }
    if (cuda.empty() || opencl.empty()) return !cuda.empty();
    const bool has_platform = document.member(document.root(), "platform_index") != nullptr ||
                              document.member(document.root(), "opencl-platform") != nullptr;
    throw document.error(has_platform || cuda.size() <= opencl.size() ? *cuda.front() : *opencl.front(),
                         "this entry does not belong with the others: those with \"blocks\" are from nvidia.txt, and "
                         "those with \"intensity\" from amd.txt; remove it, or import it from a file of its own");
}

/// Throws Error for the files of miners whose sizes mean something else than the open miners' do.
void refuse_closed_miners(const Document& document) {
    const auto refuse_if_it_has = [&](const Node& object, std::string_view key, std::string_view miner) {
        if (document.member(object, key) == nullptr) return;
        throw document.error(object,
                             fmt::format("this is {}'s file, which cnocl does not read, since its sizes mean "
                                         "something else; no config is needed, as cnocl sizes each card by itself",
                                         miner));
    };
    refuse_if_it_has(document.root(), "gpu_conf", "SRBMiner");
    refuse_if_it_has(document.root(), "cryptonight_type", "SRBMiner");
    if (const Node* const list = document.member(document.root(), "gpu_threads_conf")) {
        for (const Node& entry : list->children) refuse_if_it_has(entry, "multi_hash", "JCE");
    }
}

/// A list of cnocl's own config, or null.
const Node* own_list(const Document& document) {
    const auto is_ours = [&](const Node& entry) { return document.member(entry, "device") != nullptr; };
    for (const char* const key : {"threads", "devices"}) {
        const Node* const list = document.member(document.root(), key);
        if (list != nullptr && std::ranges::any_of(list->children, is_ours)) return list;
    }
    return nullptr;
}

Format recognise_xmrig(const Document& document) {
    const Node* const opencl = document.member(document.root(), "opencl");
    const Node* const cuda = document.member(document.root(), "cuda");
    if (is_named_cnocl(text_in(cuda, "loader"))) {
        if (opencl != nullptr && is_enabled_section(document, *opencl) &&
            !is_flag(exact_member(opencl, "cn/r"), "false"))
            return {"xmrig-6", {read_xmrig}};
        throw document.error(*cuda,
                             "these lists were made for cnocl, and are not your old settings; if cnocl "
                             "setup made them, import its first backup, which ends in .bak");
    }
    const bool cuda_on = cuda != nullptr && is_enabled_section(document, *cuda);
    if (opencl != nullptr && !cuda_on) return {"xmrig-6", {read_xmrig}};
    if (opencl != nullptr && is_enabled_section(document, *opencl)) return {"xmrig-6", {read_xmrig, read_xmrig_cuda}};
    return {"xmrig-6", {read_xmrig_cuda}};
}

Format recognise(const Document& document) {
    const auto member = [&](std::string_view key) { return document.member(document.root(), key); };
    refuse_closed_miners(document);
    if (const Node* const list = member("gpu_threads_conf")) {
        return {"xmr-stak", {is_for_cuda(document, *list) ? read_cuda_list : read_xmr_stak}};
    }
    if (member("opencl") != nullptr || member("cuda") != nullptr) return recognise_xmrig(document);
    const Node* const threads = member("threads");
    if (const Node* const list = own_list(document)) {
        throw document.error(*list, "this is a cnocl config already; cnocl config check reads it");
    }
    if (threads != nullptr && is_for_cuda(document, *threads)) return {"xmrig-nvidia-2", {read_cuda_list}};
    if (threads != nullptr || member("opencl-platform") != nullptr) return {"xmrig-amd-2", {read_xmrig_amd}};
    throw document.error(document.root(),
                         "no GPU settings found; expected \"gpu_threads_conf\" (xmr-stak's amd.txt or nvidia.txt), "
                         "\"threads\" (xmrig-amd, xmrig-nvidia), or \"opencl\" or \"cuda\" (XMRig)");
}

/// The threads of one kind of card, from one file.
struct Part {
    const Document* document = nullptr;
    bool is_cuda = false;
    ForeignConfig config;
};

/// Keeps a card from getting the threads of two parts. Each miner counts its cards from 0, so a CUDA index that could
/// not be translated becomes the vendor's name. Throws Error where two files have sizes for one card.
void settle_overlap(const Part& part, std::vector<ConfigEntry>& entries, const std::vector<ConfigEntry>& others,
                    std::vector<std::string>& notes) {
    const auto collides = [&](const ConfigEntry& entry) {
        return std::ranges::count(others, entry.device, &ConfigEntry::device) > 0;
    };
    const auto first = std::ranges::find_if(entries, collides);
    if (first == entries.end()) return;
    if (!part.is_cuda) {
        throw part.document->error(
            part.document->root(),
            fmt::format("device {} is in an earlier file too; import only one of the two", first->device));
    }
    if (is_index(first->device)) {
        entries = {{.device = "nvidia"}};
        notes.emplace_back(
            "the CUDA cards have the same indexes as the OpenCL ones, so they are chosen by the name \"nvidia\"");
    }
    std::erase_if(entries, collides);
}

void translate_devices(std::vector<ConfigEntry>& threads, const std::string& platform_name,
                       const std::vector<ListedPlatform>& platforms, std::vector<std::string>& notes) {
    std::set<std::string> indexes;
    for (const ConfigEntry& entry : threads) {
        if (is_index(entry.device)) indexes.insert(entry.device);
    }
    std::map<std::string, std::string> devices;
    if (const ListedPlatform* const platform = find_platform(platforms, platform_name)) {
        devices = translate_indexes(*platform, indexes);
    }
    for (ConfigEntry& entry : threads) {
        if (devices.contains(entry.device)) entry.device = devices.at(entry.device);
    }
    const std::string platform = is_index(platform_name) ? platform_name : in_quotes(platform_name);
    for (const auto& [index, device] : devices) {
        notes.push_back(fmt::format("index {} of platform {} is device {} here", index, platform, device));
        indexes.erase(index);
    }
    if (indexes.empty()) return;
    notes.push_back(
        fmt::format("index {} of platform {} could not be matched with the GPUs here and is kept as \"device\"; "
                    "cnocl counts devices across platforms, so compare with cnocl devices on the rig",
                    fmt::join(indexes, ", "), platform));
}

/// For a part of the file that lists no cards, which a list of the other part's would otherwise turn off.
std::vector<ConfigEntry> every_card_of(const std::string& platform_name, const std::vector<ListedPlatform>& platforms) {
    std::vector<ConfigEntry> entries;
    if (const ListedPlatform* const platform = find_platform(platforms, platform_name)) {
        for (const std::optional<opencl::Description>& card : platform->gpus) {
            if (card) entries.push_back({.device = card->pci.empty() ? std::to_string(card->index) : card->pci});
        }
    }
    if (entries.empty()) entries.push_back({.device = platform_name == cuda_platform ? "nvidia" : "radeon"});
    return entries;
}

}  // namespace

Imported import_config(const Document& document, const std::vector<ListedPlatform>& platforms) {
    return import_configs({&document, 1}, platforms);
}

Imported import_configs(std::span<const Document> documents, const std::vector<ListedPlatform>& platforms) {
    Imported imported;
    std::vector<Part> parts;
    for (const Document& document : documents) {
        const Format format = recognise(document);
        if (imported.dialect.empty()) imported.dialect = format.dialect;
        Importer importer{document};
        for (const auto read : format.readers) {
            parts.push_back({&document, read == read_cuda_list || read == read_xmrig_cuda, read(importer)});
        }
        imported.notes.insert(imported.notes.end(), importer.notes().begin(), importer.notes().end());
    }
    if (std::ranges::none_of(parts, [](const Part& part) { return part.config.threads.has_value(); })) return imported;

    imported.config.lists_cards = true;
    std::vector<ConfigEntry>& threads = imported.config.entries;
    std::ranges::stable_sort(parts, {}, &Part::is_cuda);
    for (const Part& part : parts) {
        const auto& [platform, listed] = part.config;
        std::vector<ConfigEntry> entries = listed.value_or(every_card_of(platform, platforms));
        if (listed) translate_devices(entries, platform, platforms, imported.notes);
        settle_overlap(part, entries, threads, imported.notes);
        threads.insert(threads.end(), entries.begin(), entries.end());
        if (threads.size() <= most_config_threads) continue;
        throw part.document->error(
            part.document->root(),
            fmt::format("the file makes more than the {} threads that a config may have", most_config_threads));
    }
    for (ConfigEntry& entry : threads) entry.is_stream = true;
    return imported;
}

std::string_view old_miner_of(const Document& document) {
    const auto member = [&](std::string_view key) { return document.member(document.root(), key); };
    for (const char* const key : {"gpu_threads_conf", "cpu_threads_conf", "pool_list", "call_timeout"}) {
        if (member(key) != nullptr) return "xmr-stak";
    }
    if (member("threads") == nullptr) return member("opencl-platform") != nullptr ? "xmrig-amd" : "";
    if (own_list(document) != nullptr) return "";
    const bool is_cuda = is_for_cuda(document, *member("threads")) || member("cuda-bfactor") != nullptr;
    return is_cuda ? "xmrig-nvidia" : "xmrig-amd";
}

bool is_named_cnocl(std::string_view loader) {
    return lower_case(loader.substr(loader.find_last_of("/\\") + 1)).find("cnocl") != std::string::npos;
}

}  // namespace cnocl
