#pragma once

#include <chrono>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

/// Other processes, other libraries and Ctrl-C, on Linux and Windows.
namespace cnocl::os {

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

/// Later children get the environment as it is now, whatever a library does to this process's own.
void freeze_environment();

[[nodiscard]] std::filesystem::path own_executable();

/// A function of a shared library, which stays loaded; null if there is no such library or function.
[[nodiscard]] void* find_symbol(const std::string& library, const char* name);

/// From now on Ctrl-C, or a request to terminate, only makes interrupted() true. A second one ends the process.
void catch_interrupts();
[[nodiscard]] bool interrupted();

}  // namespace cnocl::os
