#pragma once

#include <cstdint>

namespace cnocl {

/// Learns how long one kernel's steps take, and so how many fit into a launch.
class LaunchSizer {
public:
    /// How many of the `remaining` steps to launch next, so that the launch stays under `longest_seconds`.
    [[nodiscard]] std::uint32_t slice(std::uint32_t remaining, std::uint32_t hashes, double longest_seconds) const;

    /// How long such a launch should take; `unknown` before any has been measured.
    [[nodiscard]] double predict(std::uint32_t steps, std::uint32_t hashes, double unknown) const;

    void record(std::uint32_t steps, std::uint32_t hashes, double seconds);

private:
    [[nodiscard]] double step_seconds(std::uint32_t hashes) const;

    double step_seconds_ = 0;
    std::uint32_t hashes_ = 0;
    std::uint32_t most_steps_ = 0;
};

}  // namespace cnocl
