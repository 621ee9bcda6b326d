#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "backend/core/knobs.hpp"
#include "opencl/runtime/description.hpp"

namespace cnocl::autotune {

/// One way to run a device: equal streams.
struct Candidate {
    Settings settings;
    std::uint32_t streams = 1;

    bool operator==(const Candidate&) const = default;

    /// In flight on the device.
    [[nodiscard]] std::uint32_t hashes() const { return streams * settings.intensity; }

    /// For any of candidate_knobs().
    [[nodiscard]] std::uint32_t get(const Knob& knob) const;
    void set(const Knob& knob, std::uint32_t value);
};

/// "streams", then knobs().
[[nodiscard]] std::span<const Knob> candidate_knobs();

/// Whether the search has values to try for it. The others are time limits and driver workarounds.
[[nodiscard]] bool is_searched(const Knob& knob);

/// Streams and intensity, then whatever differs from the baseline: "4 x 8448, lanes 4, layout chunked".
[[nodiscard]] std::string describe(const Candidate& candidate, const Candidate& baseline);

/// The values to try for some knobs, by key, in place of those that the knobs declare.
using Pins = std::map<std::string_view, std::vector<std::uint32_t>>;

/// A knob and the values to try for it, in the order of its steps.
struct Axis {
    const Knob* knob = nullptr;
    std::vector<std::uint32_t> values;
    bool swept = true;  ///< A sweep leaves a feature as it is, unless the feature is pinned.
};

/// The keys of knobs that move together.
using Group = std::vector<std::string_view>;

/// The candidates for one algorithm that fit one device. For use by one thread.
class Space {
public:
    /// No candidate takes more memory than `bytes`, or than the baseline if that is more.
    /// Throws Error (bad_input) if the pins leave nothing that fits.
    Space(opencl::Description device, const Algorithm& algorithm, const Candidate& baseline, const Pins& pins,
          std::uint64_t bytes, const std::optional<Candidate>& rival = std::nullopt);

    [[nodiscard]] const opencl::Description& device() const { return device_; }
    [[nodiscard]] const Algorithm& algorithm() const { return algorithm_; }

    /// The settings that tuning starts from, moved as little as the pins demand.
    [[nodiscard]] const Candidate& baseline() const { return baseline_; }

    /// Settings that are worth a race however far from the baseline they are, moved in the same way.
    [[nodiscard]] const std::optional<Candidate>& rival() const { return rival_; }

    /// Unless it is pinned, the values of intensity are hashes on the whole device, so that the number of streams can
    /// change alone.
    [[nodiscard]] std::span<const Axis> axes() const { return axes_; }
    [[nodiscard]] const Axis& axis(std::string_view key) const;

    /// Those that knob_groups() declares, and then every other knob by itself.
    [[nodiscard]] std::vector<Group> groups() const;

    /// Which of the axis' values is nearest to the candidate's.
    [[nodiscard]] std::size_t position(const Candidate& candidate, const Axis& axis) const;

    /// The candidate with each knob of the group moved by this many steps, or by as many as it can. Nothing if one of
    /// them cannot move, or if it would still run the same.
    [[nodiscard]] std::optional<Candidate> moved(const Candidate& from, const Group& group, int steps) const;

    /// Every candidate once, those with the same kernels side by side. Throws Error (bad_input) beyond `most`.
    [[nodiscard]] std::vector<Candidate> all(std::size_t most = 100000) const;

    /// Equal for candidates that run the same kernels; identity() also demands the same sizes.
    [[nodiscard]] std::string kernels(const Candidate& candidate) const;
    [[nodiscard]] std::string identity(const Candidate& candidate) const;

    [[nodiscard]] std::uint64_t bytes(const Candidate& candidate) const;
    [[nodiscard]] std::uint64_t memory_bytes() const { return memory_bytes_; }

private:
    [[nodiscard]] std::vector<std::uint32_t> ladder(const Candidate& baseline, const Candidate& rival) const;
    [[nodiscard]] std::optional<Candidate> sized(Candidate candidate) const;
    [[nodiscard]] Candidate on_axes(Candidate candidate) const;
    [[nodiscard]] Candidate moved_inside(const Candidate& candidate) const;

    opencl::Description device_;
    Algorithm algorithm_;
    bool intensity_pinned_;
    std::uint64_t memory_bytes_;  ///< For all streams together.
    std::vector<Axis> axes_;
    Candidate baseline_;
    std::optional<Candidate> rival_;
    mutable std::map<std::vector<std::uint32_t>, std::string> kernel_texts_;  ///< By the settings' values.
};

}  // namespace cnocl::autotune
