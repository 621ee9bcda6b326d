#include <fmt/format.h>

#include <cstdio>
#include <exception>
#include <sstream>

#include "cli/command.hpp"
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

/// CLI11 would only say that a subcommand is required.
void refuse_unknown_command(const CLI::App& app) {
    if (!app.get_subcommands().empty()) return refuse_unknown_command(*app.get_subcommands().front());
    if (app.get_require_subcommand_min() == 0 || app.remaining().empty()) return;
    std::vector<std::string> names;
    for (const CLI::App* command : app.get_subcommands([](const CLI::App* one) { return !one->get_group().empty(); })) {
        names.push_back(command->get_name());
    }
    throw cnocl::Error{cnocl::Status::bad_input, fmt::format("{:?} is no command; choose from {}",
                                                             app.remaining().front(), fmt::join(names, ", "))};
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
        if (error.get_exit_code() != 0) refuse_unknown_command(app);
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
        return fail(failed, cnocl::opencl::describe(error));
    } catch (const std::exception& error) {
        return fail(failed, error.what());
    }
}
