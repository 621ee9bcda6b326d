#include "autotune/search/trial.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "support/error.hpp"

namespace cnocl::autotune {
namespace {

constexpr std::array<std::string_view, 3> stage_names{"screen", "full", "final"};
constexpr std::array<std::string_view, 7> status_names{"ok",     "wrong",   "build_failed", "out_of_memory",
                                                       "failed", "crashed", "timeout"};

template <typename Enum>
Enum named(std::span<const std::string_view> names, const std::string& name) {
    const auto found = std::find(names.begin(), names.end(), name);
    if (found == names.end()) throw Error{Status::bad_input, "unknown word " + name};
    return static_cast<Enum>(found - names.begin());
}

}  // namespace

std::string_view name_of(TrialStage stage) {
    return stage_names.at(static_cast<std::size_t>(stage));
}

std::string_view name_of(TrialStatus status) {
    return status_names.at(static_cast<std::size_t>(status));
}

TrialStatus trial_status(Status status) {
    if (status == Status::wrong_result || status == Status::no_work) return TrialStatus::wrong;
    if (status == Status::build_failed) return TrialStatus::build_failed;
    return status == Status::out_of_memory || status == Status::host_short ? TrialStatus::out_of_memory
                                                                           : TrialStatus::failed;
}

Json candidate_to_json(const Candidate& candidate) {
    return {{"streams", candidate.streams}, {"settings", settings_to_json(candidate.settings)}};
}

Candidate candidate_from_json(const Json& object) {
    const Candidate candidate{settings_from_json(object.at("settings")), object.at("streams")};
    if (candidate.streams == 0) throw Error{Status::bad_input, "a candidate needs a stream"};
    return candidate;
}

Json trial_to_json(const Trial& trial) {
    Json object{{"stage", name_of(trial.stage)},
                {"status", name_of(trial.status)},
                {"hashes_per_s", trial.hashes_per_s},
                {"seconds", trial.seconds},
                {"hashes", trial.hashes}};
    if (trial.watts > 0) object["watts"] = trial.watts;
    if (!trial.reason.empty()) object["reason"] = trial.reason;
    object.update(candidate_to_json(trial.candidate));
    return object;
}

Trial trial_from_json(const Json& object) {
    return {.stage = named<TrialStage>(stage_names, object.at("stage")),
            .candidate = candidate_from_json(object),
            .status = named<TrialStatus>(status_names, object.at("status")),
            .reason = object.value("reason", ""),
            .hashes_per_s = object.at("hashes_per_s"),
            .watts = object.value("watts", 0.0),
            .seconds = object.at("seconds"),
            .hashes = object.value("hashes", 0.0)};
}

}  // namespace cnocl::autotune
