#include "backend/measure/diagnosis.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "backend/engine/lower_plan.hpp"
#include "backend/engine/stream/stages.hpp"
#include "backend/gpus/features.hpp"
#include "backend/measure/phases.hpp"
#include "backend/plan/resources.hpp"
#include "backend/reference/hash.hpp"
#include "support/error.hpp"

namespace cnocl {
namespace {

struct WrongHash {
    Phase phase = Phase::finalize;  ///< The first that differs, if the phases were compared.
    std::string text;

    bool operator==(const WrongHash&) const = default;
};

/// Moves the reference's hash through the phase, and compares it with the device's, which has just done the same.
bool agrees_after(Phase phase, const Job& job, reference::PartialHash& expected, Phases& device, std::uint32_t slot) {
    if (phase == Phase::cn0) expected = reference::cn0(job);
    if (phase == Phase::cn1) reference::cn1(job, expected);
    if (phase == Phase::cn2) reference::cn2(job, expected);
    if (device.state(slot) != expected.state) return false;
    const Bytes stored = phase == Phase::cn2 ? Bytes{} : device.scratchpad(slot);
    return std::equal(stored.begin(), stored.end(), expected.scratchpad.begin());
}

std::optional<WrongHash> compute(const HashTest& test, bool compares_phases) {
    const std::uint32_t hashes = test.settings.intensity;
    const std::uint32_t slot = test.job.nonce() % hashes;
    try {
        Phases phases{test.device, test.job.algorithm, test.settings, SelfTest::on, test.limits};
        phases.load(test.job, {test.job.nonce() - slot, hashes});
        reference::PartialHash partial;
        Phase first_wrong = Phase::finalize;
        for (const Phase phase : all_phases) {
            phases.run(phase);
            if (compares_phases && phase < first_wrong && !agrees_after(phase, test.job, partial, phases, slot))
                first_wrong = phase;
        }
        const Hash expected = reference::hash(test.job);
        const Hash got = phases.hash(slot);
        if (got == expected) return std::nullopt;
        return WrongHash{first_wrong, fmt::format("expected {}, got {}", to_hex(expected), to_hex(got))};
    } catch (const Error& error) {
        if (error.status() != Status::wrong_result) throw;
        return WrongHash{Phase::finalize, error.what()};
    }
}

bool is_right_with(HashTest test, const Settings& settings, unsigned tries) {
    test.settings = sized_for(settings.intensity, settings);
    if (find_misfit(test.device.description, test.job.algorithm, test.settings)) return false;
    try {
        while (tries > 0 && !find_wrong_hash(test)) --tries;
    } catch (const Error& error) {
        if (error.status() == Status::device_failed) throw;
    }
    return tries == 0;
}

/// The changes that make the kernels plainer, the least drastic first: each feature, each other knob, and all at once.
std::vector<KnobValues> possible_cures(const HashTest& test, const Settings& plain) {
    const opencl::Description& device = test.device.description;
    const Algorithm& algorithm = test.job.algorithm;
    std::vector<KnobValues> cures;
    for (const Feature& feature : all_features()) {
        if (uses_feature(device, algorithm, test.settings, feature)) cures.push_back({{feature.key, 0}});
    }
    KnobValues all;
    const KnobValues usual = values_of(test.settings);
    for (const auto& [key, value] : values_of(plain)) {
        if (key == "intensity" || value == usual.at(key) || !find_knob(key)->matters(algorithm, test.settings))
            continue;
        cures.push_back({{key, all[key] = value}});
    }
    if (all.size() > 1) cures.push_back(all);
    return cures;
}

}  // namespace

std::optional<std::string> find_wrong_hash(const HashTest& test) {
    const std::optional<WrongHash> wrong = compute(test, false);
    return wrong ? std::optional{wrong->text} : std::nullopt;
}

Diagnosis diagnose(const HashTest& test, const KnobValues& likely_cure) {
    Diagnosis diagnosis{.tries = 3};
    std::vector<WrongHash> wrongs;
    for (unsigned count = 0; count < diagnosis.tries; ++count) {
        if (const std::optional<WrongHash> wrong = compute(test, true)) wrongs.push_back(*wrong);
    }
    if (wrongs.empty()) return diagnosis;
    diagnosis.wrong_tries = static_cast<unsigned>(wrongs.size());
    diagnosis.first_wrong_phase = std::ranges::min(wrongs, {}, &WrongHash::phase).phase;
    diagnosis.repeats = std::ranges::count(wrongs, wrongs.front()) == diagnosis.tries;
    // Where the wrong answers differ, a right one may be an unstable card's luck.
    const unsigned proofs = diagnosis.repeats ? 1 : 12;
    const Settings plain = plainest(test.device.description, test.job.algorithm, test.settings);
    diagnosis.is_plainest_right = diagnosis.wrong_tries == diagnosis.tries && is_right_with(test, plain, proofs);
    if (!diagnosis.is_plainest_right) return diagnosis;

    std::vector<KnobValues> cures = possible_cures(test, plain);
    std::stable_partition(cures.begin(), cures.end(), [&](const KnobValues& cure) { return cure == likely_cure; });
    const auto helps = [&](const KnobValues& cure) {
        return is_right_with(test, with_values(test.settings, cure), proofs);
    };
    if (const auto found = std::ranges::find_if(cures, helps); found != cures.end()) diagnosis.cure = *found;
    return diagnosis;
}

}  // namespace cnocl
