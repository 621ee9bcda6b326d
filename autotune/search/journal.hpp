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
        decided,  ///< Its winner is saved, but the command still had other work.
        closed,
    };

    opencl::Description device;
    std::string algo;
    std::string setup;  ///< The driver, the kernels and the flags. Trials carry over only where all are the same.
    Candidate baseline;
    std::vector<Trial> trials;  ///< With a crash for each candidate that was being tried when its process died.
    State state = State::open;
    bool was_decided = false;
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

    /// These throw Error (file_failed). Trials and states belong to the run that began last.
    void begin(const TuningRun& run) const;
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
