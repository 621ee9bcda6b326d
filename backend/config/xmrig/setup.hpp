#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "backend/config/json.hpp"
#include "backend/config/xmrig/recorded_edit.hpp"

/// What `cnocl setup` knows of XMRig's config. No message quotes the file, which holds a wallet.
namespace cnocl {

/// One entry of a list in XMRig's "cuda" section: a mining thread, with its card and its batch.
struct XmrigThread {
    std::uint32_t index = 0;
    std::uint32_t blocks = 0;
    std::uint32_t threads = 0;
};

/// For each algorithm's name, a thread for each card that mines it.
using XmrigLists = std::map<std::string_view, std::vector<XmrigThread>>;

/// False if there is no thread, which turns the algorithm off.
[[nodiscard]] Json xmrig_list_json(const std::vector<XmrigThread>& threads);

/// Throws Error (bad_input) with the line and the cause if the text is broken, or is not a config of XMRig 6.
[[nodiscard]] RecordedEdit open_xmrig_config(std::string text, const std::string& file, UndoRecord record);

/// If every pool that is turned on names a coin or an algorithm that is not CryptoNight, what the first one mines.
[[nodiscard]] std::optional<std::string_view> other_family_of_pools(const JsonEditor& config);

/// Makes the config load the library and use these lists, and takes out what would get in their way. Without lists,
/// those for CryptoNight stay as they are. Doing it again changes nothing, even after XMRig has saved the file.
/// Throws Error (bad_input) for a path that XMRig would misread.
void set_up_xmrig(RecordedEdit& config, const std::string& library, const std::optional<XmrigLists>& lists);

/// The algorithms that have cards, and that the owner has turned off in the "cuda" section.
[[nodiscard]] std::vector<std::string_view> turned_off_by_owner(const RecordedEdit& config, const XmrigLists& lists);

/// Takes back the recorded changes, but for those to members that have been changed again since.
void undo_xmrig_setup(RecordedEdit& config);

}  // namespace cnocl
