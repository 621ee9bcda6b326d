#include "cli/config.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "backend/config/config_file.hpp"
#include "backend/config/descriptions.hpp"
#include "backend/config/import/import.hpp"
#include "backend/config/json.hpp"
#include "backend/plan/config_check.hpp"
#include "backend/plan/device_selection.hpp"
#include "support/os.hpp"
#include "support/text.hpp"

namespace cnocl::cli {
namespace {

std::vector<opencl::Description> devices_to_check(const ConfigOptions& options) {
    return options.describe ? parse_descriptions(Document::read(*options.describe)) : describe_devices_if_any();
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

void print_verdict(const std::string& file, const std::vector<opencl::Description>& mining) {
    fmt::print(
        "{} is valid{}\n", printable(file),
        mining.empty() ? " for a rig that has its devices, but with it nothing will mine here" : "; these will mine:");
    for (const opencl::Description& device : mining) fmt::print("  {}\n", printable(label(device)));
}

}  // namespace

void run_config_check(const ConfigOptions& options) {
    std::string file;
    const Findings findings = find_faults(options, file);
    const bool ok = findings.errors.empty();
    if (options.json) {
        Json mining = Json::array();
        for (const opencl::Description& device : findings.mining) mining.push_back(device.index);
        fmt::print(
            "{}",
            json_text({{"ok", ok}, {"errors", findings.errors}, {"warnings", findings.warnings}, {"mining", mining}}));
    } else {
        for (const std::string& warning : findings.warnings) fmt::print("warning: {}\n", printable(warning));
        if (ok) print_verdict(file, findings.mining);
    }
    if (!ok) throw Error{Status::bad_input, fmt::format("{}", fmt::join(findings.errors, "\n"))};
}

void run_config_import(const ConfigOptions& options) {
    const Document document = Document::read(options.file.value_or(""));
    const Imported imported = import_config(document, list_platforms());
    for (const std::string& note : imported.notes) os::write_to_stderr("warning: " + printable(note) + "\n");
    options.output.write(config_text(imported.config));
}

void run_config_schema(const ConfigOptions& options) {
    options.output.write(config_schema());
}

}  // namespace cnocl::cli
