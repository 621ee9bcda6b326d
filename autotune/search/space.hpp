#pragma once

#include <cstdint>
#include <map>
#include <memory>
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

/// Streams and intensity, then whatever differs from `usual`: "4 x 8448, lanes 4, layout chunked".
[[nodiscard]] std::string describe(const Candidate& candidate, const Candidate& usual);

/// The values to try for some knobs, by key, in place of those that the knobs declare.
using Pins = std::map<std::string_view, std::vector<std::uint32_t>>;

/// A knob and the values to try for it, in rising order.
struct Axis {
    const Knob* knob = nullptr;
    std::vector<std::uint32_t> values;
    std::string_view partner;  ///< The knob whose best value depends on this one, if any.
    bool swept = true;         ///< A sweep leaves a feature as it is, unless the feature is pinned.
};

/// What candidates may take. The usual one always fits.
struct Room {
    std::uint64_t bytes = 0;            ///< 0 stands for all that automatic settings may take on the device.
    std::uint64_t hashes = UINT64_MAX;  ///< In flight.
};

/// The candidates for one algorithm that fit one device.
class Space {
public:
    /// Throws Error (bad_input) if the pins leave nothing that fits.
    Space(opencl::Description device, const Algorithm& algorithm, const Candidate& usual, const Pins& pins = {},
          const Room& room = {});

    [[nodiscard]] const opencl::Description& device() const { return device_; }
    [[nodiscard]] const Algorithm& algorithm() const { return algorithm_; }

    /// The usual candidate, moved as little as the pins demand.
    [[nodiscard]] const Candidate& start() const { return start_; }

    /// Those with most effect first. Unless it is pinned, the values of intensity are hashes on the whole device, so
    /// that the number of streams can change alone.
    [[nodiscard]] std::span<const Axis> axes() const { return axes_; }
    [[nodiscard]] const Axis& axis(std::string_view key) const;

    /// Which of the axis' values is nearest to the candidate's.
    [[nodiscard]] std::size_t position(const Candidate& candidate, const Axis& axis) const;

    /// The candidate with one value changed and its intensity rounded to suit, unless that does not fit the device.
    [[nodiscard]] std::optional<Candidate> with(Candidate candidate, const Axis& axis, std::uint32_t value) const;

    /// Like with(), but also nothing if the knob's axis lacks the value.
    [[nodiscard]] std::optional<Candidate> with_offered(const Candidate& candidate, std::string_view key,
                                                        std::uint32_t value) const;

    /// Like with_offered(), but the candidate itself in place of nothing.
    [[nodiscard]] Candidate with_or_unchanged(const Candidate& candidate, std::string_view key,
                                              std::uint32_t value) const;

    /// The part of this space around `start` in which the given axes have only the given values.
    [[nodiscard]] Space narrowed(const Candidate& start, const Pins& pins) const;

    /// Every candidate once, those with the same kernels side by side. Throws Error (bad_input) beyond `most`.
    [[nodiscard]] std::vector<Candidate> all(std::size_t most) const;

    /// Equal for candidates that run the same kernels; identity() also demands the same sizes.
    [[nodiscard]] std::string kernels(const Candidate& candidate) const;
    [[nodiscard]] std::string identity(const Candidate& candidate) const;

    [[nodiscard]] std::uint64_t bytes(const Candidate& candidate) const;

private:
    [[nodiscard]] std::vector<std::uint32_t> ladder(const Candidate& usual) const;
    [[nodiscard]] std::optional<Candidate> sized(Candidate candidate, std::uint32_t rung) const;
    [[nodiscard]] Candidate moved_inside(Candidate candidate, const Pins& pins) const;

    opencl::Description device_;
    Algorithm algorithm_;
    bool intensity_pinned_;
    std::uint64_t memory_bytes_;  ///< For all streams together.
    std::uint64_t most_hashes_;
    std::vector<Axis> axes_;
    Candidate start_;

    /// By the settings' values. The search asks for the same ones again and again, and narrowed spaces share them.
    using KernelTexts = std::map<std::vector<std::uint32_t>, std::string>;
    std::shared_ptr<KernelTexts> kernel_texts_ = std::make_shared<KernelTexts>();
};

}  // namespace cnocl::autotune
