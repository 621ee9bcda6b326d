#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "autotune/search/trial.hpp"
#include "support/file_lock.hpp"

namespace cnocl::autotune {

/// One run of the tuner on one kind of card and one algorithm.
struct TuningRun {
    enum class State {
        open,
        decided,     ///< Its winner is saved, but the command still had other work.
        unfinished,  ///< Its time is spent, and the next run with its setup goes on with its search.
        closed,
    };

    opencl::Description device;
    std::string algo;
    std::string setup;  ///< The driver, the kernels and the flags. Trials carry over only where all are the same.
    Candidate baseline;
    std::vector<Trial> trials;  ///< With a crash for each candidate that was being tried when its process died.
    State state = State::open;
    bool was_decided = false;
    std::vector<Trial> earlier;  ///< Those of the unfinished runs that this one goes on from.
};

/// A file of runs, one JSON object a line, that is only ever appended to.
class Journal {
public:
    explicit Journal(std::filesystem::path file) : file_{std::move(file)} {}

    /// The journal of this kind of card and this algorithm, in the user's data folder.
    Journal(const opencl::Description& device, const Algorithm& algorithm);

    [[nodiscard]] const std::filesystem::path& file() const { return file_; }

    /// Only one tuner at a time may use a journal. Null if another has it. Throws Error (file_failed).
    [[nodiscard]] std::unique_ptr<os::FileLock> try_lock() const;

    /// Passes over damaged lines, such as the one that a kill cut short, and over the runs of newer formats.
    [[nodiscard]] std::vector<TuningRun> read() const;

    /// With `resume`, the latest run with this setup becomes the last again, unless it is closed or was interrupted
    /// with another baseline. So like cards with different limits can take turns at one journal.
    /// This and the following throw Error (file_failed). Trials and states belong to the last run.
    void begin(const TuningRun& run, bool resume = false) const;
    void add(const Trial& trial) const;
    void note_start(const Candidate& candidate) const;  ///< It counts as a crash unless its trial or a stop follows.
    void note_stop() const;
    void mark(TuningRun::State state) const;

private:
    void append(const Json& entry) const;

    std::filesystem::path file_;
};

/// Those of all kinds of card.
[[nodiscard]] std::vector<Journal> all_journals();

}  // namespace cnocl::autotune
