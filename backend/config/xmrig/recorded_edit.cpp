#include "backend/config/xmrig/recorded_edit.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "backend/config/json.hpp"

namespace cnocl {
namespace {

/// Objects whose keys are in another order are equal.
nlohmann::json meaning_of(const std::string& value) {
    nlohmann::json meaning = parse_json("[" + value + "]")[0];
    if (!meaning.is_array()) return meaning;
    for (nlohmann::json& thread : meaning) {
        if (thread.is_object()) thread = {thread["index"], thread["blocks"], thread["threads"]};
    }
    return meaning;
}

}  // namespace

std::string undo_record_text(const UndoRecord& record) {
    Json changes = Json::array();
    for (const auto& [path, before, after, next_key] : record) {
        changes.push_back({{"section", path.section},
                           {"key", path.key},
                           {"before", or_null(before)},
                           {"after", or_null(after)},
                           {"next_key", next_key}});
    }
    return json_text({{"version", 1}, {"changes", changes}}, 2);
}

UndoRecord parse_undo_record(std::string_view text) {
    UndoRecord record;
    try {
        const Json document = parse_json(text);
        for (const Json& each : document.at("changes")) {
            record.push_back({{each.at("section"), each.at("key")},
                              optional_from<std::string>(each, "before"),
                              optional_from<std::string>(each, "after"),
                              each.at("next_key")});
        }
    } catch (const Json::exception&) {
        return {};
    }
    return record;
}

bool means_the_same(const std::optional<std::string>& one, const std::optional<std::string>& other) {
    return one && other ? meaning_of(*one) == meaning_of(*other) : one == other;
}

bool RecordedEdit::change(const MemberPath& path, const std::optional<std::string>& value) {
    const std::optional<std::string> old = editor.value(path);
    if (means_the_same(old, value)) return false;
    const auto earlier = std::ranges::find(record, path, &MemberChange::path);
    if (earlier == record.end()) {
        record.push_back({path, old, value, editor.next_key(path)});
    } else {
        if (!is_own(path)) earlier->before = old;
        earlier->after = value;
    }
    value ? editor.set(path, *value) : editor.remove(path);
    return true;
}

bool RecordedEdit::is_own(const MemberPath& path) const {
    const auto earlier = std::ranges::find(record, path, &MemberChange::path);
    return earlier != record.end() && means_the_same(earlier->after, editor.value(path));
}

}  // namespace cnocl
