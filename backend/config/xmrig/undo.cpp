#include "backend/config/xmrig/undo.hpp"

#include <fmt/core.h>

#include <set>
#include <utility>

#include "backend/config/xmrig/timings.hpp"

namespace cnocl {
namespace {

/// False if the member has been changed again since, and so is kept.
bool take_back(RecordedEdit& config, const MemberChange& change) {
    const auto& [path, before, after, next_key, was_repeated] = change;
    JsonEditor& editor = config.editor;
    const bool is_pool = path.is_pool();
    const Node* const parent = editor.parent(path);
    if (parent == nullptr || parent->kind != (is_pool ? Node::Kind::list : Node::Kind::object)) return false;

    // A repeated key would overrule a later edit of its namesake, but a pool overrules no other.
    if (!means_the_same(editor.value(path), after) && !(was_repeated && is_pool)) {
        if (!path.section.empty() && !means_the_same(editor.value(path), before)) {
            config.sentences.push_back(fmt::format("{} in \"{}\" has been changed since, and is kept.",
                                                   is_pool ? "A pool" : in_quotes(path.key), path.section));
        }
        return false;
    }
    if (!before) {
        editor.remove(path);
    } else if (was_repeated) {
        const bool is_next_gone = !next_key.empty() && editor.find({path.section, next_key}) == nullptr;
        editor.insert(path, *before, is_next_gone ? path.key : next_key);
    } else {
        editor.set(path, *before, next_key);
    }
    return true;
}

}  // namespace

void undo_xmrig_setup(RecordedEdit& config) {
    std::set<std::string> restored;
    // Rates that were timed with cnocl are no later change of the owner's, and would mislead the pool now.
    if (remove_timings(config, false)) restored.insert("algo-perf");
    const std::vector<MemberChange> changes = std::exchange(config.record, {}).changes;
    for (const MemberChange& change : std::vector(changes.rbegin(), changes.rend())) {
        if (take_back(config, change))
            restored.insert(change.path.section.empty() ? change.path.key : change.path.section);
    }
    for (const std::string& section : restored) {
        config.sentences.push_back(fmt::format("The changes to \"{}\" are taken back.", section));
    }
}

}  // namespace cnocl
