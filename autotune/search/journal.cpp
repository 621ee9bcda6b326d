#include "autotune/search/journal.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <fstream>
#include <nlohmann/json.hpp>
#include <utility>

#include "backend/plan/tuned.hpp"
#include "support/error.hpp"
#include "support/os.hpp"

namespace cnocl::autotune {
namespace {

constexpr int format_version = 1;
constexpr std::array<std::string_view, 4> state_names{"open", "decided", "unfinished", "closed"};
constexpr const char* death = "the process ended while this was being tried";

std::string file_name(const TunedKey& key) {
    constexpr std::size_t longest_chip = 64;
    std::string name =
        fmt::format("{}-{}cu-{}mib-{}", key.chip.substr(0, longest_chip), key.compute_units, key.memory_mib, key.algo);
    const auto unsafe = [](char letter) { return (letter < 'a' || letter > 'z') && (letter < '0' || letter > '9'); };
    std::replace_if(name.begin(), name.end(), unsafe, '-');
    return name + ".jsonl";
}

/// Builds up the runs from the lines of a journal.
struct JournalReader {
    void take(const Json& entry) {
        if (entry.contains("version")) return begin_run(entry);
        if (!in_run) return;
        TuningRun& run = runs.back();
        if (entry.contains("started")) {
            note_death();
            under_way = candidate_from_json(entry["started"]);
        } else if (entry.contains("state")) {
            // A word that is not known counts as the last one.
            const auto* const name =
                std::find(state_names.begin(), state_names.end() - 1, entry["state"].get<std::string>());
            run.state = static_cast<TuningRun::State>(name - state_names.begin());
            run.was_decided = run.was_decided || run.state == TuningRun::State::decided;
        } else if (entry.contains("stopped")) {
            under_way.reset();
        } else {
            const Trial trial = trial_from_json(entry);
            if (under_way == trial.candidate) under_way.reset();
            // A candidate that has run since was not what ended the process.
            std::erase_if(run.trials, [&](const Trial& other) {
                return trial.status == TrialStatus::ok && other.reason == death && other.candidate == trial.candidate;
            });
            run.trials.push_back(trial);
        }
    }

    void note_death() {
        if (under_way) runs.back().trials.push_back({TrialStage::full, *under_way, TrialStatus::crashed, death});
        under_way.reset();
    }

    void begin_run(const Json& entry) {
        note_death();
        in_run = false;
        if (entry["version"] != format_version) return;
        TuningRun run{description_from_json(entry.at("device")), entry.at("algo"), entry.at("setup"),
                      candidate_from_json(entry.at("default"))};
        if (entry.value("resume", false)) resume(run);
        runs.push_back(std::move(run));
        in_run = true;
    }

    // A run that has ended may have saved a winner, which is now the baseline, so only an open one must have the same.
    void resume(TuningRun& run) {
        const auto old = std::find_if(runs.rbegin(), runs.rend(), [&](const TuningRun& each) {
            return each.setup == run.setup && (each.state != TuningRun::State::open || each.baseline == run.baseline);
        });
        if (old == runs.rend() || old->state == TuningRun::State::closed) return;
        if (old->state == TuningRun::State::unfinished) {
            run.earlier = std::move(old->earlier);
            // A sweep takes none of the budget, and need not be done again.
            for (const Trial& trial : old->trials)
                (trial.stage == TrialStage::screen ? run.trials : run.earlier).push_back(trial);
        } else {
            run = std::move(*old);
        }
        runs.erase(std::next(old).base());
    }

    std::vector<TuningRun> runs;
    bool in_run = false;  ///< Whether the lines that follow belong to the last of the runs.
    std::optional<Candidate> under_way;
};

}  // namespace

Journal::Journal(const opencl::Description& device, const Algorithm& algorithm)
    : file_{os::data_folder() / "journals" / file_name(tuned_key(device, algorithm))} {}

std::unique_ptr<os::FileLock> Journal::try_lock() const {
    auto lock = std::make_unique<os::FileLock>(file_.parent_path().parent_path() / "locks" / file_.filename());
    return lock->try_lock() ? std::move(lock) : nullptr;
}

std::vector<TuningRun> Journal::read() const {
    JournalReader reader;
    std::ifstream file{file_, std::ios::binary};
    for (std::string line; std::getline(file, line);) {
        try {
            reader.take(parse_json(line));
        } catch (const std::exception&) {
            continue;  // It costs one trial, which will be run again.
        }
    }
    reader.note_death();
    return reader.runs;
}

std::vector<Journal> all_journals() {
    std::vector<Journal> journals;
    std::error_code no_folder;
    for (const auto& entry : std::filesystem::directory_iterator{os::data_folder() / "journals", no_folder}) {
        if (entry.path().extension() == ".jsonl") journals.emplace_back(entry.path());
    }
    return journals;
}

void Journal::begin(const TuningRun& run, bool resume) const {
    append({{"version", format_version},
            {"algo", run.algo},
            {"setup", run.setup},
            {"resume", resume},
            {"default", candidate_to_json(run.baseline)},
            {"device", description_to_json(run.device)}});
}

void Journal::add(const Trial& trial) const {
    append(trial_to_json(trial));
}

// The candidate may take the whole machine down, so the line must reach the disk first.
void Journal::note_start(const Candidate& candidate) const {
    append({{"started", candidate_to_json(candidate)}});
    try {
        os::flush_to_disk(file_);
    } catch (const std::system_error& error) {
        throw Error{Status::file_failed,
                    fmt::format("cannot write the journal {}: {}", file_.string(), error.code().message())};
    }
}

void Journal::note_stop() const {
    append({{"stopped", true}});
}

void Journal::mark(TuningRun::State state) const {
    append({{"state", state_names.at(static_cast<std::size_t>(state))}});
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
