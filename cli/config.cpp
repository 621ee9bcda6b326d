#include "cli/config.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "backend/config/config_file.hpp"
#include "backend/config/descriptions.hpp"
#include "backend/config/import/import.hpp"
#include "backend/config/json.hpp"
#include "backend/plan/config_check.hpp"
#include "backend/plan/device_selection.hpp"
#include "support/log.hpp"
#include "support/text.hpp"

namespace cnocl::cli {
namespace {

std::vector<opencl::Description> devices_to_check(const ConfigOptions& options) {
    if (options.describe) return parse_descriptions(Document::read(*options.describe));
    try {
        return describe_devices();
    } catch (const Error& error) {
        log::warning("{}", error.what());
        return {};
    }
}

Findings find_faults(const ConfigOptions& options, std::string& file) {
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

}  // namespace

void run_config_check(const ConfigOptions& options) {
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

void run_config_import(const ConfigOptions& options) {
    const Document document = Document::read(options.file.value_or(""));
    const Imported imported = import_config(document, list_platforms());
    for (const std::string& note : imported.notes) fmt::print(stderr, "warning: {}\n", printable(note));
    fmt::print("{}", config_text(imported.config));
}

void run_config_schema() {
    fmt::print("{}", config_schema());
}

}  // namespace cnocl::cli
