#pragma once

#include <span>
#include <string>
#include <vector>

#include "backend/config/config.hpp"
#include "backend/config/document.hpp"
#include "backend/config/import/platforms.hpp"

namespace cnocl {

struct Imported {
    std::string dialect;  ///< "xmr-stak", "xmrig-amd-2", "xmrig-nvidia-2" or "xmrig-6".
    Config config;
    std::vector<std::string> notes;  ///< What was rounded, dropped or could not be translated.
};

/// Another miner's GPU threads as a config of ours. Nothing else in the file is copied or quoted.
/// `platforms` are those of this machine, if any. Throws Error (bad_input) with the line and the key.
[[nodiscard]] Imported import_config(const Document& document, const std::vector<ListedPlatform>& platforms);

/// The same for the files of one rig, such as amd.txt and nvidia.txt. The dialect is the first one's.
[[nodiscard]] Imported import_configs(std::span<const Document> documents,
                                      const std::vector<ListedPlatform>& platforms);

/// "xmr-stak", "xmrig-amd" or "xmrig-nvidia" if the file is one of that miner's; else empty.
[[nodiscard]] std::string_view old_miner_of(const Document& document);

/// Whether the name of XMRig's plugin says that it is cnocl's library.
[[nodiscard]] bool is_named_cnocl(std::string_view loader);

}  // namespace cnocl
