#include "autotune/search/journal.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <nlohmann/json.hpp>

#include "backend/config/descriptions.hpp"
#include "backend/plan/tuned.hpp"
#include "support/error.hpp"
#include "support/os.hpp"

namespace cnocl::autotune {
namespace {

constexpr int format_version = 1;

std::string file_name(const TunedKey& key) {
    constexpr std::size_t longest_chip = 64;
    std::string name =
        fmt::format("{}-{}cu-{}mib-{}", key.chip.substr(0, longest_chip), key.compute_units, key.memory_mib, key.algo);
    const auto unsafe = [](char letter) { return (letter < 'a' || letter > 'z') && (letter < '0' || letter > '9'); };
    std::replace_if(name.begin(), name.end(), unsafe, '-');
    return name + ".jsonl";
}

/// `in_run` is whether the lines that follow belong to the last of `runs`.
void take(const Json& entry, std::vector<TuningRun>& runs, bool& in_run) {
    if (entry.contains("version")) {
        in_run = false;
        if (!runs.empty()) runs.back().state = TuningRun::State::closed;
        if (entry["version"] != format_version) return;
        const Document device{json_line(entry.at("device")), "the journal"};
        runs.push_back({parse_descriptions(device).front(), entry.at("algo"), entry.at("setup"),
                        candidate_from_json(entry.at("default"))});
        in_run = true;
    } else if (in_run && entry.contains("state")) {
        runs.back().state = entry["state"] == "decided" ? TuningRun::State::decided : TuningRun::State::closed;
    } else if (in_run) {
        runs.back().trials.push_back(trial_from_json(entry));
    }
}

}  // namespace

Journal::Journal(const opencl::Description& device, const Algorithm& algorithm)
    : file_{os::data_folder() / "journals" / file_name(tuned_key(device, algorithm))} {}

std::vector<TuningRun> Journal::read() const {
    std::vector<TuningRun> runs;
    bool in_run = false;
    std::ifstream file{file_, std::ios::binary};
    for (std::string line; std::getline(file, line);) {
        try {
            take(parse_json(line), runs, in_run);
        } catch (const std::exception&) {
            continue;  // It costs one trial, which will be run again.
        }
    }
    return runs;
}

void Journal::begin(const TuningRun& run) const {
    append({{"version", format_version},
            {"algo", run.algo},
            {"setup", run.setup},
            {"default", candidate_to_json(run.usual)},
            {"device", description_to_json(run.device)}});
}

void Journal::add(const Trial& trial) const {
    append(trial_to_json(trial));
}

void Journal::mark(TuningRun::State state) const {
    append({{"state", state == TuningRun::State::decided ? "decided" : "closed"}});
}

void Journal::append(const Json& entry) const {
    char last = '\n';
    std::ifstream{file_, std::ios::binary}.seekg(-1, std::ios::end).get(last);
    std::error_code shows_below;
    std::filesystem::create_directories(file_.parent_path(), shows_below);
    std::ofstream file{file_, std::ios::binary | std::ios::app};
    file << (last == '\n' ? "" : "\n") << json_line(entry) << '\n' << std::flush;
    if (!file) {
        throw Error{Status::file_failed, fmt::format("cannot write the journal {}: {}", file_.string(),
                                                     std::generic_category().message(errno))};
    }
}

}  // namespace cnocl::autotune
