#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "backend/config/config.hpp"
#include "backend/config/document.hpp"

namespace cnocl {

/// One thread in another miner's terms.
struct ForeignThread {
    const Node* node = nullptr;
    std::uint32_t index = 0;
    std::uint32_t intensity = 0;
    std::optional<std::uint32_t> worksize;
    std::optional<std::uint32_t> strided_index;  ///< In xmr-stak's numbering, where 3 is strided within a group.
    std::uint32_t mem_chunk = 2;
    std::optional<std::uint32_t> unroll;
};

/// What the readers of all formats share: a document, the notes so far, and the way from their terms to ours.
class Importer {
public:
    explicit Importer(const Document& document) : document_{document} {}

    [[nodiscard]] const Document& document() const { return document_; }
    [[nodiscard]] const std::vector<std::string>& notes() const { return notes_; }

    /// Says a thing once, with the line where it first came up.
    void note(const Node& node, const std::string& message);

    /// Notes that the object's keys are dropped, but for those.
    void drop_all_but(const Node& object, std::initializer_list<std::string_view> kept);

    /// Throws Error unless the list's elements are objects, and few enough.
    void require_entries(const Node& list) const;

    /// The member's value, unless it is missing or null. Throws Error if it is no whole number within bounds.
    [[nodiscard]] std::optional<std::uint32_t> number(const Node& object, std::string_view key, std::uint32_t least,
                                                      std::uint32_t most) const;

    /// The node's whole number, brought within bounds as XMRig does, but with a note.
    [[nodiscard]] std::uint32_t clamped(const Node& node, std::string_view name, std::uint32_t least,
                                        std::uint32_t most);

    /// The thread in our terms, with their index as its device and with no algorithm.
    [[nodiscard]] ConfigEntry translate(const ForeignThread& thread);

private:
    const Document& document_;
    std::vector<std::string> notes_;
    std::set<std::string> said_;
};

/// What a format's reader finds.
struct ForeignConfig {
    std::string platform;  ///< A number, or a part of the vendor's name.
    std::optional<std::vector<ConfigEntry>> threads;
};

[[nodiscard]] ForeignConfig read_xmr_stak(Importer& importer);
[[nodiscard]] ForeignConfig read_xmrig_amd(Importer& importer);
[[nodiscard]] ForeignConfig read_xmrig(Importer& importer);

/// The CUDA miners: xmr-stak's nvidia.txt or xmrig-nvidia's file, and XMRig's "cuda" section.
inline constexpr const char* cuda_platform = "NVIDIA";
[[nodiscard]] ForeignConfig read_cuda_list(Importer& importer);
[[nodiscard]] ForeignConfig read_xmrig_cuda(Importer& importer);

/// Whether XMRig's "opencl" or "cuda" section is turned on.
[[nodiscard]] bool is_enabled_section(const Document& document, const Node& section);

/// The indexes in such a section's "devices-hint", if it has one.
[[nodiscard]] std::set<std::string> hinted_devices(const Document& document, const Node& section);

/// On cn-heavy, both XMRigs mean by layout 1 what xmr-stak calls 3.
void use_heavy_layout(Importer& importer, ForeignThread& thread);

/// The member's number or text, or else `usual`.
[[nodiscard]] std::string platform_of(const Document& document, const Node& object, std::string_view key,
                                      const char* usual);

}  // namespace cnocl
