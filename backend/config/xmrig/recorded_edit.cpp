#include "backend/config/xmrig/recorded_edit.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "backend/config/json.hpp"

namespace cnocl {
namespace {

/// Objects whose keys are in another order are equal.
nlohmann::json meaning_of(const std::string& value) {
    nlohmann::json meaning = parse_json("[" + value + "]")[0];
    if (meaning.contains("url")) return {meaning["url"], meaning["user"]};
    if (!meaning.is_array()) return meaning;
    for (nlohmann::json& thread : meaning) {
        if (thread.contains("url")) continue;
        if (thread.is_object()) thread = {thread["index"], thread["blocks"], thread["threads"]};
    }
    return meaning;
}

/// The latest change to the member that a further one can be merged with, or null.
template <typename Changes>
auto* latest_change(Changes& changes, const MemberPath& path) {
    const auto found =
        std::find_if(changes.rbegin(), changes.rend(), [&](const auto& each) { return each.path == path; });
    return found == changes.rend() || found->was_repeated ? nullptr : &*found;
}

}  // namespace

std::string undo_record_text(const UndoRecord& record) {
    if (record.changes.empty() && record.cards.empty()) return "";
    Json document{{"version", 1},
                  {"made_file", record.made_file},
                  {"gave_first_pool", record.gave_first_pool},
                  {"changes", Json::array()},
                  {"cards", Json::array()}};
    for (const auto& [path, before, after, next_key, was_repeated] : record.changes) {
        document["changes"].push_back({{"section", path.section},
                                       {"element", path.element},
                                       {"key", path.key},
                                       {"before", or_null(before)},
                                       {"after", or_null(after)},
                                       {"next_key", next_key},
                                       {"was_repeated", was_repeated}});
    }
    for (const auto& [chip, pci, index, is_present, listed, left_out] : record.cards) {
        document["cards"].push_back({{"chip", chip},
                                     {"pci", pci},
                                     {"index", index},
                                     {"is_present", is_present},
                                     {"listed", listed},
                                     {"left_out", left_out}});
    }
    return json_text(document, 2);
}

UndoRecord parse_undo_record(std::string_view text) {
    try {
        const Json document = parse_json(text);
        UndoRecord record{.made_file = document.value("made_file", false),
                          .gave_first_pool = document.value("gave_first_pool", false)};
        for (const Json& each : document.at("changes")) {
            record.changes.push_back({{each.at("section"), each.at("key"), each.value("element", "")},
                                      optional_from<std::string>(each, "before"),
                                      optional_from<std::string>(each, "after"),
                                      each.at("next_key"),
                                      each.value("was_repeated", false)});
        }
        for (const Json& each : document.value("cards", Json::array())) {
            record.cards.push_back({each.at("chip"), each.at("pci"), each.at("index"), each.at("is_present"),
                                    each.at("listed"), each.at("left_out")});
        }
        return record;
    } catch (const Json::exception&) {
        return {};
    }
}

bool means_the_same(const std::optional<std::string>& one, const std::optional<std::string>& other) {
    return one && other ? meaning_of(*one) == meaning_of(*other) : one == other;
}

bool RecordedEdit::change(const MemberPath& path, const std::optional<std::string>& value, std::string_view next_key) {
    MemberChange made{path, editor.value(path), value, editor.next_key(path)};
    if (means_the_same(made.before, value)) return false;
    const bool was_own = is_own(path);
    value ? editor.set(path, *value, next_key) : editor.remove(path);
    made.was_repeated = !value && editor.find(path) != nullptr;
    if (made.was_repeated) made.after = editor.value(path);

    MemberChange* const earlier = latest_change(record.changes, path);
    if (earlier == nullptr || made.was_repeated) {
        record.changes.push_back(made);
    } else {
        if (!was_own) earlier->before = made.before;
        earlier->after = value;
    }
    return true;
}

void RecordedEdit::make_section(const char* section) {
    const Node* const node = editor.find({"", section});
    if (node != nullptr && node->kind == Node::Kind::object) return;
    change({"", section}, is_flag(node, "true") ? R"({ "enabled": true })" : editor.empty_section());
}

bool RecordedEdit::is_own(const MemberPath& path) const {
    const MemberChange* const earlier = latest_change(record.changes, path);
    return earlier != nullptr && means_the_same(earlier->after, editor.value(path));
}

bool RecordedEdit::is_turned_on(const char* section) const {
    const auto says = [&](const char* flag) {
        return is_flag(editor.find({"", section}), flag) || is_flag(editor.find({section, "enabled"}), flag);
    };
    return std::string_view{section} == "cpu" ? !says("false") : says("true");
}

}  // namespace cnocl
