#include <fmt/core.h>

#include <cstdio>
#include <exception>

#include "cli/command.hpp"
#include "support/error.hpp"

namespace {

constexpr int failed = 1;
constexpr int bad_usage = 2;

int fail(int exit_status, const char* message) {
    std::fprintf(stderr, "cnocl: %s\n", message);
    return exit_status;
}

int run(int argc, char** argv) {
    CLI::App app{"Inspects, checks, times and tunes the cnocl CryptoNight backend.", "cnocl"};
    app.set_version_flag("--version", "cnocl " CNOCL_VERSION);
    app.require_subcommand(1);
    app.footer("Example:\n  cnocl bench --algo cn/gpu");
    cnocl::cli::Registration::declare_all(app);
    try {
        app.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
        return app.exit(error) == 0 ? 0 : bad_usage;
    }
    return std::fflush(stdout) == 0 ? 0 : fail(failed, "cannot write the result to standard output");
}

}  // namespace

int main(int argc, char** argv) {
    try {
        return run(argc, argv);
    } catch (const cnocl::Error& error) {
        return fail(error.status() == cnocl::Status::bad_input ? bad_usage : failed, error.what());
    } catch (const cl::Error& error) {
        return fail(failed, cnocl::opencl::describe(error).c_str());
    } catch (const std::exception& error) {
        return fail(failed, error.what());
    }
}
