#pragma once

#include <chrono>
#include <filesystem>
#include <functional>
#include <optional>

#include "autotune/search/journal.hpp"
#include "autotune/search/tuner.hpp"
#include "support/process.hpp"

namespace cnocl::autotune {

/// Runs each trial in a child process, and appends it to the journal. A second child compiles ahead.
class ChildRunner : public TrialRunner {
public:
    /// `program` is the cnocl command. The clock starts at `spent_s`. `on_wait` is called several times a second while
    /// a trial runs.
    ChildRunner(std::filesystem::path program, const Space& space, const Journal& journal, double spent_s,
                std::function<void(TrialStage)> on_wait);

    [[nodiscard]] double now() const override;

    /// Throws Error (cancelled) after Ctrl-C.
    [[nodiscard]] std::optional<Trial> run(const TrialRequest& request) override;

private:
    [[nodiscard]] std::optional<Trial> watch(const TrialRequest& request);
    void compile_ahead(const TrialRequest& request);

    std::filesystem::path program_;
    const Space& space_;
    const Journal& journal_;
    double spent_s_;
    std::function<void(TrialStage)> on_wait_;
    std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
    std::optional<os::Child> builder_;
};

}  // namespace cnocl::autotune
