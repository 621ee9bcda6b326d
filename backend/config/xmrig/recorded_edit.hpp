#pragma once

#include <cstdint>
#include <optional>
#include <set>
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
    bool was_repeated = false;          ///< It was removed, and `after` is another member with the same key.
};

/// A card as `cnocl setup` last saw it.
struct KnownCard {
    std::string chip;
    std::string pci;
    std::uint32_t index = 0;
    bool is_present = true;          ///< If not, the index may be another card's.
    std::set<std::string> listed;    ///< The algorithms that setup gave it.
    std::set<std::string> left_out;  ///< Those that the owner keeps it from.
};

/// What setup remembers of one config.
struct UndoRecord {
    std::vector<MemberChange> changes;  ///< Oldest first.
    std::vector<KnownCard> cards;
    bool made_file = false;
    bool gave_first_pool = false;  ///< The file had no pool of the owner's before.
};

/// Empty if the record is.
[[nodiscard]] std::string undo_record_text(const UndoRecord& record);

/// Empty if the text is damaged.
[[nodiscard]] UndoRecord parse_undo_record(std::string_view text);

/// Whether two values mean the same to XMRig. When it saves its config it lays them out anew, and adds keys to each
/// thread and each pool. So lists are compared only by their cards and batch sizes, and pools by address and wallet.
[[nodiscard]] bool means_the_same(const std::optional<std::string>& one, const std::optional<std::string>& other);

/// XMRig's config while it is being changed, with the record that can take the changes back.
struct RecordedEdit {
    /// Sets the member as the editor does, or removes it if there is no value. False if it meant that already, and so
    /// stays as it is.
    bool change(const MemberPath& path, const std::optional<std::string>& value, std::string_view next_key = {});

    /// Makes the section an object. XMRig takes true and false for a whole section too.
    void make_section(const char* section);

    /// Whether the member still has the value that an earlier change gave it.
    [[nodiscard]] bool is_own(const MemberPath& path) const;

    /// Whether the backend with this section mines: "cpu", "opencl" or "cuda".
    [[nodiscard]] bool is_turned_on(const char* section) const;

    JsonEditor editor;
    UndoRecord record;
    std::vector<std::string> sentences;  ///< For the user: what was changed.
};

}  // namespace cnocl
