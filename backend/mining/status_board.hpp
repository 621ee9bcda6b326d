#pragma once

#include <functional>
#include <list>
#include <mutex>
#include <optional>
#include <vector>

#include "backend/mining/status_file.hpp"
#include "support/periodic.hpp"

namespace cnocl {

/// Keeps this process's status file current, on a thread that nothing else waits for.
class StatusBoard {
public:
    /// A source is called about once a second, and must own all that it uses.
    using Source = std::function<std::vector<CardStatus>()>;

    /// The source's cards are in the file while this exists.
    class Entry {
    public:
        explicit Entry(Source source);

        /// Waits up to a second for the cards to leave the file.
        ~Entry();
        Entry(const Entry&) = delete;
        Entry& operator=(const Entry&) = delete;

    private:
        StatusBoard& board_;
        std::list<Source>::iterator place_;
    };

private:
    void write();

    std::mutex mutex_;
    std::list<Source> sources_;
    std::optional<StatusFile> file_;
    std::vector<std::string> written_states_;
    Clock::time_point written_at_;
    Periodic thread_{std::chrono::seconds{1}, [this] { write(); }};
};

}  // namespace cnocl
