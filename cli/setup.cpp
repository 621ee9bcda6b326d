#include "cli/setup.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "backend/config/descriptions.hpp"
#include "backend/config/xmrig/setup.hpp"
#include "backend/gpus/limits.hpp"
#include "cli/config_xmrig.hpp"
#include "cli/output.hpp"
#include "support/files.hpp"
#include "support/log.hpp"
#include "support/os.hpp"
#include "support/text.hpp"

namespace cnocl::cli {
namespace {

struct MinerBuild {
    bool loads_plugins = false;
    bool knows_cn_gpu = false;
};

/// Looks for names inside the program, and does not run it: a miner that is started may connect to a pool.
MinerBuild inspect_miner(const std::filesystem::path& miner) {
    const std::string program = read_file(miner, 256 * mebibyte);
    const auto has = [&](std::string_view text) { return program.find(text) != std::string::npos; };
    const bool for_linux = program.starts_with("\177ELF");
    if (!for_linux && !program.starts_with("MZ")) {
        throw Error{Status::bad_input, fmt::format("{} is no program; name the miner itself, xmrig or xmrig.exe, and "
                                                   "not a script that starts it",
                                                   miner.string())};
    }
    // A dynamically linked program names its loader in its first page.
    const bool is_dynamic = !for_linux || program.substr(0, 4096).find("/ld-") != std::string::npos;
    return {is_dynamic && has("pluginVersion") && has("cnHash"), has("cn/gpu")};
}

/// Beside the file itself, like its backups.
std::filesystem::path undo_file(const std::filesystem::path& config) {
    std::filesystem::path file = std::filesystem::canonical(config) += ".undo";
    if (!std::filesystem::is_symlink(file)) return file;
    throw Error{Status::bad_input,
                fmt::format("{} is a link, and setup would write over its target; remove it", file.string())};
}

UndoRecord load_undo_record(const std::filesystem::path& config) {
    const std::filesystem::path file = undo_file(config);
    return std::filesystem::exists(file) ? parse_undo_record(read_file(file, 4 * most_document_bytes)) : UndoRecord{};
}

Error setup_refusal(const SetupOptions& options, Status status, const std::string& cause) {
    return {status, fmt::format("{}\n{} is left as it is; to set it up all the same, add --force", cause,
                                options.config.string())};
}

/// Nothing if there is no card and --force is given.
std::optional<XmrigLists> lists_for_this_rig(const SetupOptions& options) {
    try {
        const std::vector<Card> cards = cards_for_lists({});
        const std::vector<opencl::Description> found = describe_devices();
        // A service runs setup at every start, and must not forget a card that has dropped off the bus.
        const auto missing = options.force ? std::vector<opencl::Description>{} : missing_gpus(found);
        for (const opencl::Description& gone : missing) {
            log::warning("{} was there before, and is not found; if it is gone for good, add --force", label(gone));
        }
        // Under sudo this would leave a file of root's in a folder that may be the miner's.
        if (missing.empty() && os::owns(options.config) && !options.dry_run) remember_devices(found);
        return xmrig_lists(cards);
    } catch (const Error& error) {
        if (!options.force) throw setup_refusal(options, error.status(), error.what());
        log::write(log::Level::warning, error.what());
        return std::nullopt;
    }
}

void set_up(RecordedEdit& config, const SetupOptions& options, const std::string& library) {
    if (const auto family = other_family_of_pools(config.editor); family && !options.force) {
        throw setup_refusal(options, Status::bad_input,
                            fmt::format("every pool in this config is for {}, and cnocl mines only CryptoNight; add a "
                                        "pool for one of the algorithms that cnocl algos lists",
                                        *family));
    }
    const std::optional<XmrigLists> lists = lists_for_this_rig(options);
    set_up_xmrig(config, library, lists);
    if (const auto off = turned_off_by_owner(config, lists.value_or(XmrigLists{})); !off.empty()) {
        log::info("these stay off, since the \"cuda\" section sets them to false: {}", fmt::join(off, ", "));
    }
}

void undo(RecordedEdit& config, const std::filesystem::path& file) {
    if (config.record.empty()) {
        throw Error{Status::bad_input,
                    fmt::format("there is nothing to undo, since {} records no changes; any backups of the config lie "
                                "beside it, and the oldest ends in .bak",
                                undo_file(file).string())};
    }
    undo_xmrig_setup(config);
}

/// The record is written before the config, and removed after it, so that a crash never leaves changes without one.
std::filesystem::path save(const SetupOptions& options, const std::string& before, const RecordedEdit& config) {
    const std::filesystem::path& file = options.config;
    std::filesystem::path backup = back_up(file, before);
    if (!options.undo) replace_file_like(file, undo_file(file), undo_record_text(config.record));
    replace_file_like(file, file, config.editor.text());
    if (options.undo) std::filesystem::remove(undo_file(file));
    return backup;
}

std::string setup_text(const SetupOptions& options, const std::vector<std::string>& changes, const std::string& backup,
                       const MinerBuild& miner) {
    std::vector<std::string> lines = changes;
    if (!backup.empty()) {
        lines.push_back(fmt::format("The old file is {}.{}", backup, options.undo ? "" : " To go back, add --undo."));
    } else if (changes.empty()) {
        lines.push_back(fmt::format("{} is up to date; nothing was changed.", options.config.string()));
    } else {
        lines.emplace_back("Nothing was written.");
    }
    if (options.miner) {
        lines.push_back(fmt::format(
            "This miner can load cnocl, {}.",
            miner.knows_cn_gpu ? "and it knows cn/gpu" : "but it lacks cn/gpu, which MoneroOcean's fork has"));
    }
    std::string text;
    for (const std::string& line : lines) text += printable(line) + '\n';
    return text;
}

}  // namespace

void run_setup(const SetupOptions& options) {
    const std::string before = read_file(options.config, most_document_bytes);
    RecordedEdit config = open_xmrig_config(before, options.config.string(), load_undo_record(options.config));
    const std::string library = options.undo ? "" : find_library(options.library).string();
    const MinerBuild miner = options.miner ? inspect_miner(*options.miner) : MinerBuild{};
    const bool usable = !options.miner || miner.loads_plugins;
    if (usable) options.undo ? undo(config, options.config) : set_up(config, options, library);

    const bool saves = !options.dry_run && config.editor.text() != before;
    const std::string backup = saves ? save(options, before, config).string() : "";
    if (options.json) {
        Json result{{"changes", config.sentences},
                    {"backup", or_null(backup)},
                    {"loader", or_null(library)},
                    {"miner", nullptr}};
        if (options.miner)
            result["miner"] = {{"loads_plugins", miner.loads_plugins}, {"knows_cn_gpu", miner.knows_cn_gpu}};
        print_now(json_text(result));
    }
    if (!usable) {
        throw Error{
            Status::unsupported,
            fmt::format("{} cannot load a plugin, so {} is left as it is; use a build that is linked dynamically "
                        "and has the CUDA backend, not one whose download says \"static\"",
                        options.miner->string(), options.config.string())};
    }
    if (!options.json) print_now(setup_text(options, config.sentences, backup, miner));
}

}  // namespace cnocl::cli
