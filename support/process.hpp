#pragma once

#include <chrono>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

/// Other processes, other libraries and Ctrl-C, on Linux and Windows.
namespace cnocl::os {

#ifdef _WIN32
inline constexpr bool can_fork = false;
#else
inline constexpr bool can_fork = true;
#endif

/// A running program. It does not see the terminal's Ctrl-C, and never outlives this object or this process.
class Child {
public:
    /// Throws std::system_error if no process can be made. A program that cannot be run may instead end with 127.
    Child(const std::filesystem::path& program, const std::vector<std::string>& arguments);

    /// Kills it, and returns within seconds even if it is stuck in a driver.
    ~Child();
    Child(const Child&) = delete;
    Child& operator=(const Child&) = delete;

    /// Collects output for at most `limit`. Once the program has ended, gives its exit status (128 + N for signal N).
    [[nodiscard]] std::optional<int> wait(std::chrono::milliseconds limit);

    /// Standard output and standard error together, as collected so far; only the end, if there is very much.
    [[nodiscard]] const std::string& output() const { return output_; }

private:
    static constexpr std::size_t most_output = 1U << 16U;

    struct Handles;
    std::unique_ptr<Handles> handles_;
    std::optional<int> status_;
    std::string output_;
};

/// The text that `task` gives in a short-lived copy of this process, or nothing if that crashes or outlasts `limit`.
/// Where there is no fork, the task runs in this process.
[[nodiscard]] std::optional<std::string> run_in_fork(const std::function<std::string()>& task,
                                                     std::chrono::seconds limit);

/// How many of the shared libraries that are loaded define this function. Where there is no fork, 0.
[[nodiscard]] std::size_t count_definitions(const char* function);

/// Ends the process without running its exit handlers or those of its libraries, which a broken driver can hang.
[[noreturn]] void exit_at_once(int status);

/// Has the process end at once when it exits, with its status and its output flushed, if the condition then holds. That
/// skips the exit handlers that exist now, which would pull a driver's libraries from under a thread that is in them.
/// Windows ends all other threads first, and so needs none of this.
void skip_exit_handlers_if(bool (*condition)());

/// Later children get the environment as it is now, whatever a library does to this process's own.
void freeze_environment();

[[nodiscard]] std::filesystem::path own_executable();

/// A function of a shared library, which stays loaded; null if there is no such library or function.
[[nodiscard]] void* find_symbol(const std::string& library, const char* name);

/// From now on Ctrl-C, or a request to terminate, only makes interrupted() true. A second one ends the process.
void catch_interrupts();
[[nodiscard]] bool interrupted();

}  // namespace cnocl::os
