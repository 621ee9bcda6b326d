#include <fmt/format.h>

#include <memory>
#include <nlohmann/json.hpp>

#include "backend/config/config_file.hpp"
#include "backend/config/descriptions.hpp"
#include "backend/config/import/import.hpp"
#include "backend/config/json.hpp"
#include "backend/plan/config_check.hpp"
#include "cli/command.hpp"
#include "support/log.hpp"
#include "support/text.hpp"

namespace cnocl::cli {
namespace {

struct Options {
    bool json = false;
    std::optional<std::string> file;
    std::optional<std::string> algo;
    std::optional<std::string> describe;
};

std::vector<opencl::Description> devices_to_check(const Options& options) {
    if (options.describe) return parse_descriptions(Document::read(*options.describe));
    try {
        return describe_devices();
    } catch (const Error& error) {
        log::warning("{}", error.what());
        return {};
    }
}

Findings find_faults(const Options& options, std::string& file) {
    try {
        const Config config = load_config(options.file);
        file = config.file;
        if (file.empty())
            return {.errors = {fmt::format("there is no config at {}; name a file", default_config_file().string())}};
        const std::span<const Algorithm> wanted =
            options.algo ? std::span{&algorithm_named(*options.algo), 1} : algorithms();
        return check_config(config, devices_to_check(options), wanted);
    } catch (const Error& error) {
        const std::vector<std::string_view> lines = split_words(error.what(), "\n");
        return {.errors = {lines.begin(), lines.end()}};
    }
}

void check(const Options& options) {
    std::string file;
    const Findings findings = find_faults(options, file);
    const bool ok = findings.errors.empty();
    if (options.json) {
        fmt::print("{}", json_text({{"ok", ok}, {"errors", findings.errors}, {"warnings", findings.warnings}}));
    } else {
        for (const std::string& warning : findings.warnings) fmt::print("warning: {}\n", printable(warning));
        if (ok) fmt::print("{} is valid\n", printable(file));
    }
    if (!ok) throw Error{Status::bad_input, fmt::format("{}", fmt::join(findings.errors, "\n"))};
}

void import_file(const Options& options) {
    const Document document = Document::read(options.file.value_or(""));
    const Imported imported = import_config(document, list_platforms());
    for (const std::string& note : imported.notes) fmt::print(stderr, "warning: {}\n", printable(note));
    fmt::print("{}", config_text(imported.config));
}

void declare(CLI::App& app) {
    const auto options = std::make_shared<Options>();
    CLI::App& config = add_command(app, "config", "Check a config, or make one from another miner's",
                                   "cnocl config import amd.txt > config.json", options->json);
    config.require_subcommand(1);

    CLI::App& checker = add_command(config, "check", "Say what is wrong with a config, with line and key",
                                    "cnocl config check config.json", options->json);
    checker.add_option("file,--config", options->file, "The config; without it, the one in use");
    checker.add_option("--algo", options->algo, "Check that it fits this algorithm, not all that it covers");
    checker.add_option("--describe", options->describe, "Check against the devices in this file, not those here");
    checker.callback([options] { check(*options); });

    CLI::App& importer = add_command(config, "import", "Print an xmr-stak, xmrig-amd or XMRig file as a cnocl config",
                                     "cnocl config import amd.txt > config.json", options->json);
    importer.add_option("file", options->file, "amd.txt or config.json")->required();
    importer.callback([options] { import_file(*options); });

    add_command(config, "schema", "Print the config's JSON Schema, for editors",
                "cnocl config schema > config.schema.json", options->json)
        .callback([] { fmt::print("{}", config_schema()); });
}

const Registration registration{60, declare};

}  // namespace
}  // namespace cnocl::cli
