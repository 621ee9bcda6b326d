#include "backend/config/import/import.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "backend/config/config_file.hpp"
#include "backend/config/import/importer.hpp"

namespace cnocl {
namespace {

struct Format {
    const char* dialect;
    ForeignConfig (*read)(Importer&);
};

Format recognise(const Document& document) {
    const Node& root = document.root();
    if (document.member(root, "gpu_threads_conf") != nullptr) return {"xmr-stak", read_xmr_stak};
    if (document.member(root, "opencl") != nullptr) return {"xmrig-6", read_xmrig};
    const Node* const threads = document.member(root, "threads");
    const auto is_ours = [&](const Node& entry) { return document.member(entry, "device") != nullptr; };
    if (threads != nullptr && std::ranges::any_of(threads->children, is_ours)) {
        throw document.error(*threads, "this is a cnocl config already; cnocl config check reads it");
    }
    if (threads != nullptr || document.member(root, "opencl-platform") != nullptr)
        return {"xmrig-amd-2", read_xmrig_amd};
    throw document.error(root,
                         "no GPU settings found; expected \"gpu_threads_conf\" (xmr-stak's amd.txt), \"threads\" "
                         "(xmrig-amd) or \"opencl\" (XMRig)");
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

}  // namespace

Imported import_config(const Document& document, const std::vector<ListedPlatform>& platforms) {
    const Format format = recognise(document);
    Importer importer{document};
    ForeignConfig foreign = format.read(importer);
    Imported imported{format.dialect, {.threads = std::move(foreign.threads)}, importer.notes()};
    if (!imported.config.threads) return imported;
    if (imported.config.threads->size() > most_config_threads) {
        throw document.error(
            document.root(),
            fmt::format("the file makes more than the {} threads that a config may have", most_config_threads));
    }
    translate_devices(*imported.config.threads, foreign.platform, platforms, imported.notes);
    return imported;
}

}  // namespace cnocl
