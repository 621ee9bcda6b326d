#pragma once

#include <optional>
#include <string>
#include <vector>

#include "backend/config/json_editor.hpp"

namespace cnocl {

/// What `cnocl setup` has done to one member of XMRig's config. Values are JSON text, or nothing for no member.
struct MemberChange {
    MemberPath path;
    std::optional<std::string> before;  ///< As the owner last had it.
    std::optional<std::string> after;   ///< As setup last left it.
    std::string next_key;               ///< What followed it, so that it can be put back in its place.
};

/// Oldest first. It holds nothing of the pools.
using UndoRecord = std::vector<MemberChange>;

[[nodiscard]] std::string undo_record_text(const UndoRecord& record);

/// Empty if the text is damaged.
[[nodiscard]] UndoRecord parse_undo_record(std::string_view text);

/// Whether two values mean the same to XMRig. When it saves its config it lays them out anew, and adds keys to each
/// thread of a list, so lists are compared only by their cards and batch sizes.
[[nodiscard]] bool means_the_same(const std::optional<std::string>& one, const std::optional<std::string>& other);

/// XMRig's config while it is being changed, with the record that can take the changes back.
struct RecordedEdit {
    /// Sets the member, or removes it if there is no value. False if it meant that already, and so stays as it is.
    bool change(const MemberPath& path, const std::optional<std::string>& value);

    /// Whether the member still has the value that an earlier change gave it.
    [[nodiscard]] bool is_own(const MemberPath& path) const;

    JsonEditor editor;
    UndoRecord record;
    std::vector<std::string> sentences;  ///< For the user: what was changed.
};

}  // namespace cnocl
