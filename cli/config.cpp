#include "cli/config.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "backend/config/config_file.hpp"
#include "backend/config/descriptions.hpp"
#include "backend/config/import/import.hpp"
#include "backend/config/json.hpp"
#include "backend/config/xmrig/undo.hpp"
#include "backend/plan/config_check.hpp"
#include "backend/plan/device_selection.hpp"
#include "cli/setup_files.hpp"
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

/// The file as its owner had it, without what `cnocl setup` has changed.
Document owners_document(const std::filesystem::path& file, std::vector<std::string>& notes) {
    const SetupFiles files{file};
    const SetupFiles::Content content = files.read();
    if (!content.config) return Document::read(file);
    Document document{*content.config, file.string()};
    if (content.record.empty() || !old_miner_of(document).empty()) return document;
    RecordedEdit config = files.open(content);
    if (config.record.changes.empty()) return document;
    undo_xmrig_setup(config);
    notes.push_back(fmt::format("cnocl setup has changed {}, so your own values are taken from {}", file.string(),
                                files.record_file().string()));
    return {config.editor.text(), file.string() + " as it was before setup"};
}

void note_resting_cards(const Config& config, const std::vector<ListedPlatform>& platforms,
                        std::vector<std::string>& notes) {
    const bool has_gpus = std::ranges::any_of(platforms, [](const ListedPlatform& each) { return !each.gpus.empty(); });
    if (has_gpus) {
        for (const std::string& sentence : why_cards_rest(describe_devices(), config)) notes.push_back(sentence);
    } else if (config.lists_cards) {
        notes.emplace_back(
            "cards that \"threads\" does not list will not mine; cnocl config check on the rig names them");
    }
}

}  // namespace

void run_config_check(const ConfigOptions& options) {
    std::string file;
    const Findings findings = find_faults(options, file);
    const bool ok = findings.errors.empty();
    if (options.json) {
        Json mining = Json::array();
        for (const opencl::Description& device : findings.mining) mining.push_back(device.index);
        fmt::print("{}", json_text({{"ok", ok},
                                    {"errors", findings.errors},
                                    {"warnings", findings.warnings},
                                    {"mining", mining},
                                    {"not_mining", findings.resting}}));
    } else {
        for (const std::string& warning : findings.warnings) fmt::print("warning: {}\n", printable(warning));
        if (ok) print_verdict(file, findings.mining);
        for (const std::string& sentence : findings.resting) fmt::print("{}\n", printable(sentence));
    }
    if (!ok) throw Error{Status::bad_input, fmt::format("{}", fmt::join(findings.errors, "\n"))};
}

void run_config_import(const ConfigOptions& options) {
    std::vector<std::string> notes;
    std::vector<Document> documents;
    for (const std::string& file : options.imports) documents.push_back(owners_document(utf8_path(file), notes));
    const std::vector<ListedPlatform> platforms = list_platforms();
    Imported imported = import_configs(documents, platforms);
    imported.config.file = options.output.path ? options.output.path->string() : "the new config";
    notes.insert(notes.end(), imported.notes.begin(), imported.notes.end());
    note_resting_cards(imported.config, platforms, notes);
    for (const std::string& note : notes) os::write_to_stderr("warning: " + printable(note) + "\n");
    options.output.write(config_text(imported.config));
}

void run_config_schema(const ConfigOptions& options) {
    options.output.write(config_schema());
}

}  // namespace cnocl::cli
