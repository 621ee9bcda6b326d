#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "backend/core/job.hpp"
#include "support/log.hpp"

namespace cnocl::cli {

/// What `hash` and `scan` are told about their job.
struct JobOptions {
    [[nodiscard]] Job job() const {
        Job job{algorithm_named(algorithm), from_hex(blob, "the blob"), height.value_or(0)};
        if (job.algorithm.quirks.program && !height) {
            log::warning("cn/r depends on the block height; taking 0, since there is no --height");
        }
        return job;
    }

    std::string algorithm;
    std::string blob;
    std::optional<std::uint64_t> height;
};

}  // namespace cnocl::cli
