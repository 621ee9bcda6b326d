#pragma once

#include <cstdint>
#include <string>

#include "backend/core/job.hpp"
#include "cli/command.hpp"
#include "support/log.hpp"

namespace cnocl::cli {

/// What `hash` and `scan` are told about their job.
struct JobOptions {
    /// --algo and --height. The command adds its own option for `blob`.
    void add_to(CLI::App& command) {
        command.add_option("--algo", algorithm, "Algorithm, by name or alias")->required();
        height_option = command.add_option("--height", height, "Block height; cn/r needs it")
                            ->transform(whole_number(0, UINT64_MAX));
    }

    [[nodiscard]] Job job() const {
        Job job{algorithm_named(algorithm), from_hex(blob, "the blob"), height};
        if (job.algorithm.quirks.program && height_option->count() == 0) {
            log::warning("cn/r depends on the block height; taking 0, since there is no --height");
        }
        return job;
    }

    std::string algorithm;
    std::string blob;
    std::uint64_t height = 0;
    const CLI::Option* height_option = nullptr;
};

}  // namespace cnocl::cli
