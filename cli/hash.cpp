#include "backend/reference/hash.hpp"

#include <fmt/core.h>

#include <memory>

#include "backend/engine/worker.hpp"
#include "cli/cards.hpp"
#include "cli/command.hpp"
#include "cli/job_options.hpp"

namespace cnocl::cli {
namespace {

struct Options {
    JobOptions job;
    DeviceChoice choice;
    bool cpu = false;
    bool json = false;
};

Hash hash_on_device(const Job& job, const DeviceChoice& choice) {
    Worker worker{std::make_shared<Engine>(cards_for(choice, job.algorithm).front())};
    worker.set_job(job);
    return worker.hash();
}

void run(const Options& options) {
    const Job job = options.job.job();
    check_hashable(job);
    const std::string hash = to_hex(options.cpu ? reference::hash(job) : hash_on_device(job, options.choice));
    fmt::print("{}\n", options.json ? fmt::format(R"({{"hash": "{}"}})", hash) : hash);
}

void declare(CLI::App& app) {
    const auto options = std::make_shared<Options>();
    CLI::App& command = add_command(app, "hash", "Hash one blob, as it is",
                                    "cnocl hash --algo cn/0 63617665617420656d70746f72", options->json);
    options->job.add_to(command);
    command.add_option("hex", options->job.blob, "The blob")->required();
    command.add_flag("--cpu", options->cpu, "Use the CPU reference, which needs no OpenCL");
    add_device_options(command, options->choice);
    command.callback([options] { run(*options); });
}

const Registration registration{20, declare};

}  // namespace
}  // namespace cnocl::cli
