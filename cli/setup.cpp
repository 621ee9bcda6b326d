#include "cli/setup.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "backend/config/descriptions.hpp"
#include "backend/config/xmrig/setup.hpp"
#include "backend/config/xmrig/timings.hpp"
#include "backend/config/xmrig/undo.hpp"
#include "cli/config_xmrig.hpp"
#include "cli/output.hpp"
#include "cli/setup_cards.hpp"
#include "cli/setup_files.hpp"
#include "cli/setup_miner.hpp"
#include "support/files.hpp"
#include "support/log.hpp"
#include "support/os.hpp"
#include "support/shell_word.hpp"
#include "support/text.hpp"

namespace cnocl::cli {
namespace {

/// What a run has to say.
struct SetupReport {
    std::vector<std::string> changes;
    std::vector<std::string> warnings;
    std::vector<std::string> resting;  ///< Why cards will not mine.
    Timings timings;
    bool cpu_mines = false;
    std::string next;  ///< The command to run.
    std::string backup;
    std::string library;
    std::optional<MinerBuild> miner;
};

Error setup_refusal(const SetupOptions& options, Status status, const std::string& cause) {
    return {status, fmt::format("{}\n{} is left as it is; to set it up all the same, add --force", cause,
                                options.config.string())};
}

/// Nothing if there is no card and --force is given.
std::optional<SetupRig> find_rig_or_refuse(const SetupOptions& options) {
    try {
        return find_rig(options.force);
    } catch (const Error& error) {
        if (!options.force) throw setup_refusal(options, error.status(), error.what());
        log::write(log::Level::warning, error.what());
        return std::nullopt;
    }
}

void refuse_hopeless_pools(const PoolNeeds& pools, const SetupOptions& options, SetupReport& report) {
    if (!pools.other_family.empty() && !options.force) {
        throw setup_refusal(options, Status::bad_input,
                            fmt::format("every pool in this config is for {}, and cnocl mines only CryptoNight; add a "
                                        "pool for one of the algorithms that cnocl algos lists",
                                        pools.other_family));
    }
    const auto for_cn_gpu = std::ranges::count(pools.algorithms, "cn/gpu", &Algorithm::name);
    if (!report.miner || report.miner->knows_cn_gpu || for_cn_gpu == 0) return;
    const std::string cause = fmt::format(
        "{} lacks cn/gpu, which a pool needs; use MoneroOcean's fork, from github.com/MoneroOcean/xmrig/releases",
        options.miner->string());
    if (for_cn_gpu == std::ssize(pools.algorithms) && !options.force)
        throw setup_refusal(options, Status::unsupported, cause);
    report.warnings.push_back(cause);
}

std::string next_command(const PoolNeeds& pools, bool has_cards, const SetupOptions& options) {
    const std::string config = shell_word(options.config.string());
    if (pools.lacks_wallet)
        return fmt::format("cnocl setup {} --pool HOST:PORT --wallet ADDRESS --algo ALGORITHM", config);
    if (!has_cards) return command_for_all_cards(options);
    return fmt::format("{} --config {}", shell_word(find_miner(options.miner, options.config).string()), config);
}

void set_up(RecordedEdit& config, const std::optional<SetupRig>& rig, const SetupOptions& options,
            SetupReport& report) {
    const std::optional<XmrigLists> lists = rig ? std::optional{choose_lists(config, *rig, options)} : std::nullopt;
    set_up_xmrig(config, {report.library, lists, options.pool, !rig || reads_sensors(config.editor, rig->offered)});

    const PoolNeeds pools = needs_of_pools(config.editor);
    report.warnings = pools.warnings;
    if (const auto warning = warning_on_name(options.pool ? options.pool->algo : ""))
        report.warnings.push_back(*warning);
    refuse_hopeless_pools(pools, options, report);
    if (const auto off = turned_off_by_owner(config, lists.value_or(XmrigLists{})); !off.empty()) {
        report.warnings.push_back(
            fmt::format("these stay off, since the \"cuda\" section sets them to false: {}", fmt::join(off, ", ")));
    }
    const std::span<const Algorithm> wanted = pools.algorithms.empty() ? algorithms() : pools.algorithms;
    if (rig) report.resting = resting_cards(config.record, *rig, wanted, options);
    if (!report.miner || report.miner->knows_cn_gpu) report.timings = timings_ahead(config);
    report.cpu_mines = config.is_turned_on("cpu");
    const auto is_listed = [](const KnownCard& card) { return card.is_present && !card.listed.empty(); };
    report.next = next_command(pools, !rig || std::ranges::any_of(config.record.cards, is_listed), options);
}

/// Returns the config that is left, or nothing if setup made the file and that holds nothing of the owner's.
std::optional<std::string> undo(RecordedEdit& config, const SetupFiles& files) {
    if (config.record.changes.empty()) {
        throw Error{Status::bad_input,
                    fmt::format("there is nothing to undo, since {} records no changes; any backups of the config lie "
                                "beside it, and the oldest ends in .bak",
                                files.record_file().string())};
    }
    const bool made_file = config.record.made_file;
    undo_xmrig_setup(config);
    const std::string& text = config.editor.text();
    if (!made_file || text.find_first_not_of("{} \t\r\n") != std::string::npos) return text;
    config.sentences = {fmt::format("{} is removed, since setup made it.", config.editor.document().file())};
    return std::nullopt;
}

RecordedEdit open_or_make(const SetupFiles& files, const SetupFiles::Content& content, const SetupOptions& options) {
    if (content.config || options.undo) return files.open(content);
    if (options.pool) return new_xmrig_config(options.config.string());
    throw Error{Status::bad_input,
                fmt::format("there is no file {}; to make it, add --pool HOST:PORT --wallet ADDRESS --algo ALGORITHM",
                            options.config.string())};
}

/// Starts afresh if the file is saved meanwhile, by its owner or by XMRig.
void edit_and_save(const SetupFiles& files, const std::optional<SetupRig>& rig, const SetupOptions& options,
                   SetupReport& report) {
    for (int tries_left = 10; tries_left > 0; --tries_left) {
        const SetupFiles::Content before = files.read();
        RecordedEdit config = open_or_make(files, before, options);
        if (!options.undo) set_up(config, rig, options, report);
        SetupFiles::Content after{options.undo ? undo(config, files) : config.editor.text()};
        after.record = undo_record_text(config.record);
        report.changes = config.sentences;
        if (options.dry_run || after == before) return;
        if (const auto backup = files.save(before, after)) {
            report.backup = backup->string();
            return;
        }
    }
    throw Error{Status::file_failed,
                fmt::format("{} keeps changing, and is left as it is; stop what writes it", options.config.string())};
}

/// For the library and for `cnocl status`. Under sudo this would leave files of root's in a folder that may be the
/// miner's.
void remember_run(const SetupFiles& files, const SetupRig& rig) {
    if (!os::owns(files.config_file())) return;
    if (rig.is_whole) remember_devices(rig.devices);
    try {
        replace_file(last_setup_file(), files.config_file().string());
    } catch (const Error& error) {
        log::write(log::Level::debug, error.what());
    }
}

std::string timings_text(const SetupReport& report) {
    const auto& [count, seconds, at_every_start] = report.timings;
    return fmt::format(
        "At {} start, MoneroOcean's fork times {} algorithm{} before it logs in, for at least {}{}.",
        at_every_start ? "every" : "its next", count, count == 1 ? "" : "s",
        seconds < 120 ? fmt::format("{} s", seconds) : fmt::format("{} minutes", seconds / 60),
        report.cpu_mines ? "; to shorten that, set \"enabled\" to false in \"cpu\", and run setup again" : "");
}

std::string setup_text(const SetupReport& report, const SetupOptions& options) {
    std::vector<std::string> lines = report.changes;
    if (lines.empty()) {
        lines.push_back(fmt::format("{} is up to date; nothing was changed.", options.config.string()));
    } else if (options.dry_run) {
        lines.emplace_back("Nothing was written.");
    } else if (!report.backup.empty()) {
        lines.push_back(
            fmt::format("The old file is {}.{}", report.backup, options.undo ? "" : " To go back, add --undo."));
    }
    lines.insert(lines.end(), report.resting.begin(), report.resting.end());
    if (report.miner) {
        lines.push_back(fmt::format(
            "This miner can load cnocl, {}.",
            report.miner->knows_cn_gpu ? "and it knows cn/gpu" : "but it lacks cn/gpu, which MoneroOcean's fork has"));
    }
    if (report.timings.count > 0) lines.push_back(timings_text(report));
    if (!report.next.empty() && !options.dry_run) lines.insert(lines.end(), {"Now run:", report.next});
    std::string text;
    for (const std::string& line : lines) text += printable(line) + '\n';
    return text;
}

std::string setup_json(const SetupReport& report) {
    Json miner;
    if (report.miner)
        miner = {{"loads_plugins", report.miner->loads_plugins}, {"knows_cn_gpu", report.miner->knows_cn_gpu}};
    return json_text({{"changes", report.changes},
                      {"backup", or_null(report.backup)},
                      {"loader", or_null(report.library)},
                      {"miner", miner},
                      {"warnings", report.warnings},
                      {"not_mining", report.resting},
                      {"timing_seconds", report.timings.seconds},
                      {"next", or_null(report.next)}});
}

}  // namespace

void run_setup(const SetupOptions& options) {
    if (options.pool) check_new_pool(*options.pool);
    const SetupFiles files{options.config};
    if (!options.dry_run) {
        files.tidy();
        for (const std::filesystem::path& file : {remembered_file(), last_setup_file()}) remove_drafts(file);
    }
    std::ignore = open_or_make(files, files.read(), options);  // A broken file is refused before a driver is started.

    SetupReport report{.library = options.undo ? "" : find_library(options.library).string()};
    if (options.miner) report.miner = inspect_miner(*options.miner);
    if (report.miner && !report.miner->loads_plugins) {
        if (options.json) print_now(setup_json(report));
        throw Error{
            Status::unsupported,
            fmt::format("{} cannot load a plugin, so {} is left as it is; use a build that is linked dynamically "
                        "and has the CUDA backend, not one whose download says \"static\"",
                        options.miner->string(), options.config.string())};
    }
    const std::optional<SetupRig> rig = options.undo ? std::nullopt : find_rig_or_refuse(options);
    edit_and_save(files, rig, options, report);
    if (rig && !options.dry_run) remember_run(files, *rig);
    // Not through the log, whose thread might print them after the last line.
    for (const std::string& warning : report.warnings) os::write_to_stderr("warning: " + printable(warning) + "\n");
    print_now(options.json ? setup_json(report) : setup_text(report, options));
}

}  // namespace cnocl::cli
