// The CUDA miners. Their sizes are made for other kernels, so only the choice of cards carries over.

#include "backend/config/import/importer.hpp"

namespace cnocl {
namespace {

void add_cards_of(Importer& importer, const Node& list, std::set<std::string>& indexes) {
    importer.require_entries(list);
    for (const Node& entry : list.children) {
        indexes.insert(std::to_string(importer.number(entry, "index", 0, most_device_index).value_or(0)));
        importer.note(entry,
                      "\"threads\" and \"blocks\" are dropped, since they suit only CUDA's kernels; these cards get "
                      "automatic sizes");
        if (importer.number(entry, "bfactor", 0, UINT32_MAX) > 0U) {
            importer.note(entry, "\"bfactor\" is dropped; on a card that drives a screen, set \"launch_ms\" to 10");
        }
    }
}

ForeignConfig config_for_cards(const std::set<std::string>& indexes) {
    if (indexes.empty()) return {cuda_platform};
    std::vector<ConfigEntry> threads;
    for (const std::string& index : indexes) threads.push_back({.device = index});
    return {cuda_platform, threads};
}

}  // namespace

ForeignConfig read_cuda_list(Importer& importer) {
    const Document& document = importer.document();
    const Node* const stak_list = document.member(document.root(), "gpu_threads_conf");
    std::set<std::string> indexes;
    add_cards_of(importer, stak_list != nullptr ? *stak_list : *document.member(document.root(), "threads"), indexes);
    return config_for_cards(indexes);
}

ForeignConfig read_xmrig_cuda(Importer& importer) {
    const Document& document = importer.document();
    const Node& section = *document.member(document.root(), "cuda");
    if (!is_enabled_section(document, section)) {
        importer.note(section, "CUDA is not enabled in this file; its cards are imported all the same");
    }
    std::set<std::string> indexes;
    for (const Node& profile : section.children) {
        const bool is_cryptonight = profile.key == "*" || find_algorithm(profile.key) != nullptr;
        if (profile.kind == Node::Kind::list && is_cryptonight) add_cards_of(importer, profile, indexes);
    }
    return config_for_cards(indexes.empty() ? hinted_devices(document, section) : indexes);
}

}  // namespace cnocl
