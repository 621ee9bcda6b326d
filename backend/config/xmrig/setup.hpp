#pragma once

#include <optional>
#include <string>
#include <vector>

#include "backend/config/json.hpp"
#include "backend/config/xmrig/lists.hpp"
#include "backend/config/xmrig/pools.hpp"
#include "backend/config/xmrig/recorded_edit.hpp"

/// What `cnocl setup` knows of XMRig's config. No message quotes a wallet.
namespace cnocl {

/// False if there is no thread, which turns the algorithm off.
[[nodiscard]] Json xmrig_list_json(const std::vector<XmrigThread>& threads);

/// A record that belongs to another file is dropped. Throws Error (bad_input) with the line and the cause if the text
/// is broken, or is not a config of XMRig 6.
[[nodiscard]] RecordedEdit open_xmrig_config(std::string text, const std::string& file, UndoRecord record);

/// A config in place of one that does not exist, with the CPU off.
[[nodiscard]] RecordedEdit new_xmrig_config(const std::string& file);

/// What the config is to have.
struct XmrigSetup {
    std::string library;
    std::optional<XmrigLists> lists;  ///< Without them, those for CryptoNight stay as they are.
    std::optional<NewPool> pool;
    bool reads_sensors = false;  ///< XMRig can read the heat and the power of every card.
};

/// Changes the config to that, and takes out what would get in the way. Doing it again changes nothing, even after
/// XMRig has saved the file. Throws Error (bad_input) for a path that XMRig would misread.
void set_up_xmrig(RecordedEdit& config, const XmrigSetup& setup);

/// The algorithms that have cards, and that the owner has turned off in the "cuda" section.
[[nodiscard]] std::vector<std::string_view> turned_off_by_owner(const RecordedEdit& config, const XmrigLists& lists);

}  // namespace cnocl
