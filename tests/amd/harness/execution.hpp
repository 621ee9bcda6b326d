#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "tests/amd/harness/batch.hpp"
#include "tests/amd/harness/cards.hpp"
#include "tests/amd/harness/clang.hpp"
#include "tests/amd/interpreter/counts.hpp"

/// Whole hashes, computed by a card's machine code in the interpreter.
namespace cnocl::test {

/// A card's programs for one job.
struct MachineCode {
    AmdCard card;
    Job job;
    Settings settings;
    PerPhase<std::string> assembly;
};

/// A job with few iterations and a scratchpad of 128 KiB, or cn-pico's own. Addresses of 16 bits would change the code.
[[nodiscard]] Job brief_job(const Algorithm& algorithm);

/// Gives a program's assembly text for a target.
using Compiler = std::function<std::string(const std::string& target, const Program& program)>;

[[nodiscard]] MachineCode compile_job(const AmdCard& card, const Job& job, const Settings& settings,
                                      const Compiler& compile = compile_for_amd);

/// With the card's default settings for the full-size algorithm, whatever the job's size.
[[nodiscard]] MachineCode compile_job(const AmdCard& card, const Job& job, const Compiler& compile = compile_for_amd);

/// One kernel of a batch.
struct KernelCounts {
    amd::Counts step;  ///< For one wave and one step.
    double hashes_per_wave = 0;
    double cycles_per_hash = 0;  ///< Of one compute unit, for all steps of the full-size algorithm.
    amd::Resources resources;
};

struct Execution {
    std::string target;
    std::string division;
    std::string algorithm;
    std::string fault;  ///< Why it stopped early, if it did.
    bool right = false;
    std::vector<Hash> hashes;
    KernelCounts fill, mix, fold;
    PerPhase<double> cycles{};  ///< The cycles_per_hash of each phase's kernels.
    double cycles_per_slot = 0;

    [[nodiscard]] double cycles_per_hash() const;

    /// The mean number of passes that local memory needs for one of the fold's look-ups; 1 if no banks collide.
    [[nodiscard]] double fold_passes() const { return fold.step.look_up_passes / fold.step.look_ups; }

    /// One round of cn/gpu's fill, with its share of the stores.
    [[nodiscard]] std::optional<double> keccak_slots() const;
    [[nodiscard]] unsigned scratch_bytes() const;
};

/// What the first iteration of cn/gpu's main loop makes of a line of 64 bytes.
[[nodiscard]] Bytes after_one_iteration(const MachineCode& code, const Bytes& line);

/// Hashes whole work-groups of nonces from the job's own on, and compares them all with the CPU reference.
[[nodiscard]] Execution execute(const MachineCode& code);

}  // namespace cnocl::test
