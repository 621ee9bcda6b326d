#include "support/log.hpp"

#include <fmt/chrono.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdio>
#include <ctime>
#include <fstream>
#include <string>

#include "support/os.hpp"
#include "support/text.hpp"
#include "support/utf8_path.hpp"

// There is no state to destroy here, because a thread stuck in a driver may still log while the process exits.
namespace cnocl::log {
namespace {

constexpr std::array<std::string_view, 5> level_names{"off", "error", "warning", "info", "debug"};

std::string line_of(Level level, std::string_view message) {
    const std::string text = printable(message);
    if (level == Level::info) return fmt::format("cnocl: {}\n", text);
    return fmt::format("cnocl: {}: {}\n", level_names.at(static_cast<std::size_t>(level)), text);
}

void to_stderr(const std::string& line) {
    std::fputs(line.c_str(), stderr);
    std::fflush(stderr);
}

/// Opens the file for each line, so that it can be rotated or deleted under a running miner.
void put(const std::string& line) {
    if (const auto path = os::environment("CNOCL_LOG_FILE")) {
        std::ofstream file{utf8_path(*path), std::ios::app};
        file << fmt::format("{:%Y-%m-%dT%H:%M:%S}Z {}", fmt::gmtime(std::time(nullptr)), line) << std::flush;
        if (file) return;
        static std::atomic_flag told;
        if (!told.test_and_set()) {
            to_stderr(line_of(Level::warning, fmt::format("cannot write to CNOCL_LOG_FILE {}; logging here", *path)));
        }
    }
    to_stderr(line);
}

Level wanted_level() {
    const std::string name = lower_case(os::environment("CNOCL_LOG").value_or("info"));
    const auto* const found = std::ranges::find(level_names, name == "warn" ? "warning" : name);
    if (found != level_names.end()) return static_cast<Level>(found - level_names.begin());
    static std::atomic_flag told;
    if (!told.test_and_set()) {
        put(line_of(Level::warning,
                    fmt::format("CNOCL_LOG is \"{}\", not one of {}; using info", name, fmt::join(level_names, ", "))));
    }
    return Level::info;
}

}  // namespace

void write(Level level, std::string_view message) noexcept {
    try {
        if (level != Level::off && level <= wanted_level()) put(line_of(level, message));
    } catch (const std::exception&) {
        std::fputs("cnocl: a log line was lost for lack of memory\n", stderr);
    }
}

}  // namespace cnocl::log
