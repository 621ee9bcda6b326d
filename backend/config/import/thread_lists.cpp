// xmr-stak and xmrig-amd 2.x: one list of threads, with nearly the same keys.

#include <fmt/format.h>

#include "backend/config/import/importer.hpp"

namespace cnocl {
namespace {

using Kind = Node::Kind;

constexpr std::uint32_t most_mem_chunk = 18;

/// The keys that both miners treat alike.
ForeignThread read_listed_thread(Importer& importer, const Node& entry) {
    const auto bounded = [&](std::string_view key) { return importer.number(entry, key, 1, find_knob(key)->most); };
    const std::optional<std::uint32_t> intensity = bounded("intensity");
    if (!intensity) {
        throw importer.document().error(entry, "this thread has no \"intensity\"; give it one above 0, or remove it");
    }
    const std::optional<std::uint32_t> index = importer.number(entry, "index", 0, most_device_index);
    if (!index) importer.note(entry, "a thread has no \"index\", so it goes to GPU 0");
    importer.drop_all_but(entry, {"index", "intensity", "worksize", "strided_index", "mem_chunk", "unroll"});
    return {.node = &entry, .index = index.value_or(0), .intensity = *intensity, .worksize = bounded("worksize")};
}

std::optional<std::uint32_t> read_strided_index(const Importer& importer, const Node& entry, std::uint32_t most) {
    const Node* const layout = importer.document().member(entry, "strided_index");
    if (layout != nullptr && layout->kind == Kind::boolean) return layout->text == "true" ? 1 : 0;
    return importer.number(entry, "strided_index", 0, most);
}

ConfigEntry read_stak_thread(Importer& importer, const Node& entry) {
    ForeignThread thread = read_listed_thread(importer, entry);
    thread.strided_index = read_strided_index(importer, entry, 3);
    thread.mem_chunk = importer.number(entry, "mem_chunk", 0, most_mem_chunk).value_or(2);
    thread.unroll = importer.number(entry, "unroll", 1, 128);
    if (thread.strided_index == 1U || (thread.strided_index == 2U && thread.mem_chunk < 2)) {
        importer.note(entry,
                      "for cn/2, cn/r and cn/rwz, xmr-stak silently ran strided_index 1 as contiguous and a "
                      "mem_chunk below 2 as 2; cnocl keeps the layout as written");
    }
    return importer.translate(thread);
}

ConfigEntry read_xmrig_amd_thread(Importer& importer, const Node& entry, bool heavy) {
    const auto or_default = [&](std::optional<std::uint32_t> value, std::string_view key, std::uint32_t most) {
        if (value <= most) return value.value_or(2);
        importer.note(entry, fmt::format("\"{}\" is out of range and becomes 2, as in xmrig-amd", key));
        return 2U;
    };
    ForeignThread thread = read_listed_thread(importer, entry);
    thread.strided_index = or_default(read_strided_index(importer, entry, UINT32_MAX), "strided_index", 2);
    thread.mem_chunk = or_default(importer.number(entry, "mem_chunk", 0, UINT32_MAX), "mem_chunk", most_mem_chunk);
    if (const Node* const unroll = importer.document().member(entry, "unroll")) {
        thread.unroll = importer.clamped(*unroll, "unroll", 1, 128);
    }
    if (heavy) use_heavy_layout(importer, thread);
    return importer.translate(thread);
}

/// The file names a family, and the pool picked the variant.
std::string read_family(const Document& document) {
    const Node* const algo = document.member(document.root(), "algo");
    if (algo == nullptr || algo->kind == Kind::null) return {};
    if (const Algorithm* const algorithm = find_algorithm(algo->text)) return family_pattern(*algorithm);
    throw document.bad_value(*algo, "a CryptoNight algorithm, such as \"cryptonight-heavy\"");
}

}  // namespace

ForeignConfig read_xmr_stak(Importer& importer) {
    const Document& document = importer.document();
    const Node& list = *document.member(document.root(), "gpu_threads_conf");
    if (list.kind != Kind::list && list.kind != Kind::null)
        throw document.bad_value(list, "a list of threads, or null for none");
    importer.require_entries(list);

    std::vector<ConfigEntry> threads;
    for (const Node& entry : list.children) threads.push_back(read_stak_thread(importer, entry));
    importer.note(list,
                  threads.empty()
                      ? "the file has no threads, so the config uses no device"
                      : "the file does not say which algorithm it was made for, so its sizes are pinned on all 21, "
                        "and are never tuned; give each entry an \"algo\", or remove \"intensity\"");
    if (importer.number(document.root(), "auto_tune", 0, UINT32_MAX) > 0U) {
        importer.note(*document.member(document.root(), "auto_tune"), "\"auto_tune\" is dropped: run cnocl autotune");
    }
    return {platform_of(document, document.root(), "platform_index", "0"), threads};
}

ForeignConfig read_xmrig_amd(Importer& importer) {
    const Document& document = importer.document();
    const Node* const list = document.member(document.root(), "threads");
    if (list == nullptr || list->kind != Kind::list || list->children.empty()) {
        importer.note(list != nullptr ? *list : document.root(),
                      "the file lists no threads, so every GPU gets automatic settings");
        return {platform_of(document, document.root(), "opencl-platform", "AMD")};
    }
    importer.require_entries(*list);

    const std::string family = read_family(document);
    std::vector<ConfigEntry> threads;
    for (const Node& entry : list->children) {
        threads.push_back(read_xmrig_amd_thread(importer, entry, family == "cn-heavy/*"));
        threads.back().algo = family;
    }
    return {platform_of(document, document.root(), "opencl-platform", "AMD"), threads};
}

}  // namespace cnocl
