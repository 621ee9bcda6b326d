#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "backend/mining/card_watch.hpp"

namespace cnocl {

/// The process's one thread for all that may block and that mining must not wait for: sensors and files. Each second it
/// looks at every card, and it keeps the status file current. Thread-safe.
class Monitor {
public:
    /// Never destroyed: a host's threads may outlast main().
    [[nodiscard]] static Monitor& get();

    void add(std::shared_ptr<CardWatch> card);

    /// Gives the monitor a moment to take the card out of the status file, but does not depend on it.
    void remove(const std::shared_ptr<CardWatch>& card);

private:
    [[noreturn]] void run();
    void report(const std::vector<std::shared_ptr<CardWatch>>& cards);

    std::mutex mutex_;
    std::condition_variable changed_;
    std::vector<std::shared_ptr<CardWatch>> cards_;
    std::vector<std::shared_ptr<CardWatch>> reported_;  ///< The cards of the latest round, from its start on.
    bool in_round_ = false;
    bool started_ = false;

    // The thread's own.
    std::optional<StatusFile> file_;
    std::vector<CardState> written_states_;
    Clock::time_point written_at_;
    bool told_of_failure_ = false;
};

}  // namespace cnocl
