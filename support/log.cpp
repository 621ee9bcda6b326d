#include "support/log.hpp"

#include <fmt/chrono.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <condition_variable>
#include <ctime>
#include <deque>
#include <fstream>
#include <mutex>
#include <thread>

#include "support/os.hpp"
#include "support/per_process.hpp"
#include "support/text.hpp"

namespace cnocl::log {
namespace {

constexpr std::array<std::string_view, 5> level_names{"off", "error", "warning", "info", "debug"};

struct Entry {
    Level level = Level::info;
    std::string message;
    std::optional<std::filesystem::path> file = os::file_from_environment("CNOCL_LOG_FILE");
    std::time_t time = std::time(nullptr);
};

std::string line_of(Level level, std::string_view message) {
    if (level == Level::info) return fmt::format("cnocl: {}\n", message);
    return fmt::format("cnocl: {}: {}\n", level_names.at(static_cast<std::size_t>(level)), message);
}

/// Opens the file for each line, so that it can be rotated or deleted under a running miner.
void print_entry(const Entry& entry) {
    const std::string line = line_of(entry.level, entry.message);
    if (entry.file) {
        std::ofstream file{*entry.file, std::ios::app};
        file << fmt::format("{:%Y-%m-%dT%H:%M:%S}Z {}", fmt::gmtime(entry.time), line) << std::flush;
        if (file) return;
        static std::atomic_flag told;
        if (!told.test_and_set()) {
            const std::string message =
                fmt::format("cannot write to CNOCL_LOG_FILE {}; logging here", entry.file->string());
            os::write_to_stderr(line_of(Level::warning, printable(message)));
        }
    }
    os::write_to_stderr(line);
}

/// Writes the entries on a thread of its own, so that a terminal that is held or a disk that is stuck stops no other.
class Writer {
public:
    /// The receiver outlasts a fork.
    static Writer& get() {
        return per_process<Writer>([](const Writer* inherited) {
            auto* const writer = new Writer;
            if (inherited != nullptr) writer->receiver_ = inherited->receiver_;
            return writer;
        });
    }

    // Waiting briefly for the line to be out keeps it in order with other output, and saves it from a crash or an exit.
    void add(Entry entry) {
        std::unique_lock lock{mutex_};
        if (entries_.size() == most_waiting) {
            ++dropped_;
            return;
        }
        entries_.push_back(std::move(entry));
        if (!started_) std::thread{&Writer::run, this}.detach();
        started_ = true;
        changed_.notify_all();
        if (!stalled_) stalled_ = !changed_.wait_for(lock, longest_wait, [&] { return entries_.empty(); });
    }

    void set_receiver(Receiver receiver) {
        const std::scoped_lock lock{receiver_mutex_};
        receiver_ = std::move(receiver);
    }

private:
    static constexpr std::size_t most_waiting = 1000;
    static constexpr std::chrono::milliseconds longest_wait{250};

    [[noreturn]] void run() {
        os::ignore_broken_pipes();
        std::unique_lock lock{mutex_};
        while (true) {
            changed_.wait(lock, [&] { return !entries_.empty(); });
            const Entry& entry = entries_.front();
            const std::size_t dropped = entries_.size() == 1 ? std::exchange(dropped_, 0) : 0;
            lock.unlock();
            hand_on(entry, dropped);
            lock.lock();
            entries_.pop_front();
            stalled_ = stalled_ && !entries_.empty();
            changed_.notify_all();
        }
    }

    void hand_on(const Entry& entry, std::size_t dropped_after_it) noexcept {
        try {
            hand_on(entry);
            if (dropped_after_it == 0) return;
            hand_on({Level::warning, fmt::format("{} lines were dropped while nobody read the log", dropped_after_it)});
        } catch (const std::exception&) {
            os::write_to_stderr("cnocl: a log line was lost for lack of memory\n");
        }
    }

    void hand_on(const Entry& entry) {
        std::unique_lock lock{receiver_mutex_};
        if (const Receiver receiver = receiver_) return receiver(entry.level, entry.message);
        lock.unlock();
        print_entry(entry);
    }

    std::mutex mutex_;
    std::condition_variable changed_;
    std::deque<Entry> entries_;  ///< The first is being written.
    std::size_t dropped_ = 0;
    bool started_ = false;
    bool stalled_ = false;
    std::recursive_mutex receiver_mutex_;  ///< Recursive, so that a receiver may replace itself.
    Receiver receiver_;
};

Level wanted_level() {
    const std::string name = lower_case(os::environment("CNOCL_LOG").value_or("info"));
    const auto* const found = std::ranges::find(level_names, name == "warn" ? "warning" : name);
    if (found != level_names.end()) return static_cast<Level>(found - level_names.begin());
    static std::atomic_flag told;
    if (!told.test_and_set()) {
        Writer::get().add({Level::warning, fmt::format("CNOCL_LOG is \"{}\", not one of {}; using info",
                                                       printable(name), fmt::join(level_names, ", "))});
    }
    return Level::info;
}

}  // namespace

void write(Level level, std::string_view message) noexcept {
    try {
        if (level != Level::off && level <= wanted_level()) Writer::get().add({level, printable(message)});
    } catch (const std::exception&) {
        return;  // With no memory the line is lost. With no thread it waits for the next line to start one.
    }
}

void write_lines(Level level, std::string_view text) noexcept {
    for (std::size_t end = 0; !text.empty(); text.remove_prefix(std::min(end + 1, text.size()))) {
        end = std::min(text.find('\n'), text.size());
        write(level, text.substr(0, end));
    }
}

void set_receiver(Receiver receiver) {
    Writer::get().set_receiver(std::move(receiver));
}

}  // namespace cnocl::log
