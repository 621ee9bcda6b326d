#include <cstdio>
#include <exception>
#include <sstream>

#include "cli/command_line.hpp"
#include "opencl/runtime/cl.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace {

constexpr int failed = 1;
constexpr int bad_usage = 2;

int fail(int exit_status, const std::string& message) {
    std::istringstream lines{message};
    for (std::string line; std::getline(lines, line);)
        std::fprintf(stderr, "cnocl: %s\n", cnocl::printable(line).c_str());
    return exit_status;
}

}  // namespace

int main(int argc, char** argv) {
    try {
        if (!cnocl::cli::run_command_line(argc, argv)) return bad_usage;
        return std::fflush(stdout) == 0 ? 0 : fail(failed, "cannot write the result to standard output");
    } catch (const cnocl::Error& error) {
        return fail(error.status() == cnocl::Status::bad_input ? bad_usage : failed, error.what());
    } catch (const cl::Error& error) {
        return fail(failed, cnocl::opencl::describe(error));
    } catch (const std::exception& error) {
        return fail(failed, error.what());
    }
}
