#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "backend/core/job.hpp"
#include "backend/engine/stream/stages.hpp"
#include "opencl/runtime/description.hpp"

/// What the engine would hand to a driver. No other file of these tests knows the engine's insides.
namespace cnocl::test {

struct Program {
    std::string source;
    std::string options;

    auto operator<=>(const Program&) const = default;
};

/// With a height, cn/r's main loop has that height's program compiled in. Without one, it interprets the program.
[[nodiscard]] Program program_for(const opencl::Description& device, const Algorithm& algorithm,
                                  const Settings& settings, Phase phase,
                                  std::optional<std::uint64_t> height = std::nullopt);

/// A batch's buffers, but for the scratchpads, before its first kernel.
struct BatchBuffers {
    Bytes slots;
    Bytes input;
    Bytes output;
};

/// For `hashes` nonces from the job's own on, which are all to be reported.
[[nodiscard]] BatchBuffers batch_buffers(const opencl::Description& device, const Job& job, const Settings& settings,
                                         std::uint32_t hashes);

/// By slot. Empty unless each of the hashes was reported and ran all of its steps.
[[nodiscard]] std::vector<Hash> reported_hashes(const std::uint8_t* output, std::uint32_t hashes);

}  // namespace cnocl::test
