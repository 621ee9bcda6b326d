#include "backend/config/import/importer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "backend/config/config_file.hpp"

namespace cnocl {
namespace {

/// The miners raise 2 to mem_chunk twice, on the host and in the kernel, and from 5 on the shift count wraps.
std::uint32_t real_chunk_bytes(std::uint32_t mem_chunk) {
    return mem_chunk < 5 ? 16U << (1U << mem_chunk) : 16;
}

std::string_view why_dropped(std::string_view key) {
    const std::map<std::string_view, std::string_view> reasons{
        {"affine_to_cpu", "cnocl's threads sleep while the GPU works, and are not pinned to a CPU"},
        {"comp_mode", "intensities are rounded to a multiple of worksize instead"},
        {"interleave", "cnocl keeps a device's streams staggered by itself"},
    };
    return reasons.contains(key) ? reasons.at(key) : "cnocl has no such setting";
}

}  // namespace

void Importer::note(const Node& node, const std::string& message) {
    constexpr std::size_t most_notes = 200;
    if (notes_.size() < most_notes && said_.insert(message).second) notes_.push_back(document_.at(node, message));
}

void Importer::drop_all_but(const Node& object, std::initializer_list<std::string_view> kept) {
    for (const Node& member : object.children) {
        if (std::ranges::count(kept, member.key) > 0) continue;
        note(member, fmt::format("{} is dropped: {}", in_quotes(member.key), why_dropped(member.key)));
    }
}

void Importer::require_entries(const Node& list) const {
    if (list.children.size() > most_config_threads) {
        throw document_.error(list,
                              fmt::format("{} may have at most {} entries", in_quotes(list.key), most_config_threads));
    }
    for (const Node& entry : list.children) {
        if (entry.kind == Node::Kind::object) continue;
        const bool null = entry.kind == Node::Kind::null;
        throw document_.error(entry, fmt::format("an entry of {} is {}, but must be a thread's settings from {{ to }}; "
                                                 "remove it",
                                                 in_quotes(list.key), null ? "null" : "no object"));
    }
}

std::optional<std::uint32_t> Importer::number(const Node& object, std::string_view key, std::uint32_t least,
                                              std::uint32_t most) const {
    const Node* const member = document_.member(object, key);
    if (member == nullptr || member->kind == Node::Kind::null) return std::nullopt;
    const std::uint64_t value = member->whole_number().value_or(UINT64_MAX);
    if (value >= least && value <= most) return static_cast<std::uint32_t>(value);
    throw document_.bad_value(*member, fmt::format("a whole number from {} to {}", least, most));
}

std::uint32_t Importer::clamped(const Node& node, std::string_view name, std::uint32_t least, std::uint32_t most) {
    const std::optional<std::uint64_t> written = node.whole_number();
    if (!written) {
        throw document_.error(node, fmt::format("\"{}\" is {}, but must be a whole number from {} to {}", name,
                                                node.shown(), least, most));
    }
    const auto value = static_cast<std::uint32_t>(std::clamp<std::uint64_t>(*written, least, most));
    if (value != *written) note(node, fmt::format("\"{}\" {} is out of range and becomes {}", name, *written, value));
    return value;
}

ConfigEntry Importer::translate(const ForeignThread& thread) {
    ConfigEntry entry{.device = std::to_string(thread.index)};
    const auto set = [&](std::string_view key, auto value) { entry.values[key] = static_cast<std::uint32_t>(value); };

    const std::uint32_t worksize = thread.worksize.value_or(1);
    const std::uint32_t intensity = std::max(thread.intensity / worksize, 1U) * worksize;
    if (intensity != thread.intensity) {
        note(*thread.node, fmt::format("\"intensity\" {} is rounded to {}, a multiple of worksize {}", thread.intensity,
                                       intensity, worksize));
    }
    set("intensity", intensity);
    if (thread.worksize) set("worksize", worksize);
    if (thread.unroll) set("unroll", *thread.unroll);

    if (thread.strided_index == 0U) set("layout", Layout::contiguous);
    if (thread.strided_index == 1U) set("layout", Layout::strided);
    if (thread.strided_index >= 2U) {
        set("layout", Layout::chunked);
        set("chunk_bytes", thread.strided_index == 3U ? 16 : real_chunk_bytes(thread.mem_chunk));
    }
    if (thread.strided_index == 2U) {
        note(*thread.node, fmt::format("mem_chunk {} becomes \"chunk_bytes\" {}, the size that the miner really used",
                                       thread.mem_chunk, real_chunk_bytes(thread.mem_chunk)));
    }
    return entry;
}

void use_heavy_layout(Importer& importer, ForeignThread& thread) {
    if (thread.strided_index != 1U) return;
    thread.strided_index = 3;
    importer.note(*thread.node,
                  "on cn-heavy, strided_index 1 strides within a work-group, and becomes chunks of 16 bytes");
}

bool is_enabled_section(const Document& document, const Node& section) {
    const Node* const enabled = section.kind == Node::Kind::object ? document.member(section, "enabled") : &section;
    return enabled != nullptr && enabled->text == "true";
}

std::set<std::string> hinted_devices(const Document& document, const Node& section) {
    std::set<std::string> devices;
    const Node* const hint = document.member(section, "devices-hint");
    if (hint == nullptr || hint->kind == Node::Kind::null) return devices;
    for (const std::string_view index : split_words(hint->text, ", ")) {
        if (!is_index(index)) throw document.bad_value(*hint, "GPU indexes such as \"0,2\"");
        devices.insert(std::to_string(std::stoul(std::string{index})));
    }
    return devices;
}

std::string platform_of(const Document& document, const Node& object, std::string_view key, const char* usual) {
    const Node* const member = document.member(object, key);
    if (member == nullptr || member->kind == Node::Kind::null) return usual;
    if (member->kind == Node::Kind::text || member->whole_number()) return member->text;
    throw document.bad_value(*member, "a platform's number or its vendor's name");
}

}  // namespace cnocl
