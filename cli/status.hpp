#pragma once

namespace cnocl::cli {

struct StatusOptions {
    bool json = false;
    bool prometheus = false;
};

/// `cnocl status`: shows what this user's running miners report. Throws Error if there is none, or a card is lost.
void run_status(const StatusOptions& options);

}  // namespace cnocl::cli
