#include <exception>
#include <filesystem>
#include <sstream>

#include "backend/engine/stream/errors.hpp"
#include "cli/command_line.hpp"
#include "cli/output.hpp"
#include "support/os.hpp"
#include "support/text.hpp"

namespace {

constexpr int failed = 1;
constexpr int bad_usage = 2;

int fail(int exit_status, const std::string& message) {
    std::fflush(stdout);
    std::istringstream lines{message};
    for (std::string line; std::getline(lines, line);)
        cnocl::os::write_to_stderr("cnocl: " + cnocl::printable(line) + "\n");
    return exit_status;
}

/// Returns whether the command line was sound. Turns what the libraries throw into Error.
bool run_in_plain_words(int argc, char** argv) {
    using cnocl::Error, cnocl::Status;
    try {
        const bool sound = cnocl::translating_errors([&] { return cnocl::cli::run_command_line(argc, argv); });
        cnocl::cli::print_now();
        return sound;
    } catch (const Error&) {
        throw;
    } catch (const std::filesystem::filesystem_error& error) {
        throw Error{Status::file_failed, "cannot use " + error.path1().string() + ": " + error.code().message()};
    } catch (const std::exception& error) {
        cnocl::cli::print_now();  // It throws the plain message, if a failed write was the cause.
        throw Error{Status::device_failed, std::string{"this is a fault in cnocl; please report it with the file that "
                                                       "cnocl report writes, the command that you gave, and this: "} +
                                               error.what()};
    }
}

}  // namespace

int main(int argc, char** argv) {
    cnocl::os::reserve_standard_streams();
    cnocl::os::ignore_broken_pipes();
    try {
        return run_in_plain_words(argc, argv) ? 0 : bad_usage;
    } catch (const cnocl::Error& error) {
        return fail(error.status() == cnocl::Status::bad_input ? bad_usage : failed, error.what());
    }
}
