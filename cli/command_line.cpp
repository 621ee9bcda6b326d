// Every command's flags and help. CLI11 is slow to compile, so no other file includes it.

#include "cli/command_line.hpp"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <memory>

#include "autotune/children/child.hpp"
#include "cli/algos.hpp"
#include "cli/autotune.hpp"
#include "cli/bench.hpp"
#include "cli/check.hpp"
#include "cli/config.hpp"
#include "cli/config_xmrig.hpp"
#include "cli/devices.hpp"
#include "cli/hash.hpp"
#include "cli/plan.hpp"
#include "cli/probe.hpp"
#include "cli/report.hpp"
#include "cli/report_child.hpp"
#include "cli/scan.hpp"
#include "cli/setup.hpp"
#include "cli/status.hpp"
#include "cli/tuned.hpp"
#include "cli/verify.hpp"
#include "support/error.hpp"
#include "support/utf8_path.hpp"

namespace cnocl::cli {
namespace {

/// A command with an example in its help, and the --json flag.
CLI::App& add_command(CLI::App& parent, const std::string& name, const std::string& help, const std::string& example,
                      bool& json) {
    CLI::App& command = *parent.add_subcommand(name, help);
    command.footer("Example:\n  " + example);
    command.add_flag("--json", json, "Print the result as JSON");
    return command;
}

/// An option that names a file. `path` is a std::filesystem::path, or an optional one.
template <typename Path>
CLI::Option* add_path_option(CLI::App& command, const std::string& name, Path& path, const std::string& help) {
    return command.add_option_function<std::string>(
        name, [&path](const std::string& text) { path = utf8_path(text); }, help);
}

void add_device_options(CLI::App& command, DeviceChoice& choice) {
    command
        .add_option("--device", choice.devices,
                    "Index, PCI address, family, part of a name, or all; several with commas")
        ->delimiter(',')
        ->allow_extra_args(false);
    add_path_option(command, "--config", choice.config, "cnocl's own config file, in place of the usual one");
}

CLI::Option* add_algorithm_list(CLI::App& command, std::vector<std::string>& names, const std::string& help) {
    return command.add_option("-a,--algo", names, help)->delimiter(',')->allow_extra_args(false);
}

void add_output_options(CLI::App& command, OutputFile& output) {
    add_path_option(command, "-o,--output", output.path, "Write to this file, which must not exist")->type_name("FILE");
    command.add_flag("--force", output.force, "Replace that file if it does exist, after a backup")->needs("--output");
}

void add_library_option(CLI::App& command, std::optional<std::filesystem::path>& library) {
    add_path_option(command, "--library", library, "The library's path, if it was not installed with this command");
}

/// For `->transform(...)` on whole-number options: decimal or 0x hex, within bounds. CLI11 alone reads 010 as octal.
CLI::Validator whole_number(std::uint64_t least, std::uint64_t most) {
    const auto to_decimal = [=](std::string& text) -> std::string {
        const bool hex = text.starts_with("0x") || text.starts_with("0X");
        const char* const end = text.data() + text.size();
        std::uint64_t value = 0;
        const auto [stop, error] = std::from_chars(text.data() + (hex ? 2 : 0), end, value, hex ? 16 : 10);
        if (error != std::errc{} || stop != end || value < least || value > most) {
            return fmt::format("{:?} is not a whole number from {} to {}", text, least, most);
        }
        text = std::to_string(value);
        return {};
    };
    return CLI::Validator{to_decimal, ""};
}

/// --algo and --height. The command adds its own option for the blob.
void add_job_options(CLI::App& command, JobOptions& job) {
    command.add_option("-a,--algo", job.algorithm, "Algorithm, by name or alias")->required();
    command
        .add_option_function<std::uint64_t>(
            "--height", [&job](std::uint64_t height) { job.height = height; }, "Block height; cn/r needs it")
        ->transform(whole_number(0, UINT64_MAX));
}

/// --fill-tables for the key fill_tables, which works too.
void add_pin(CLI::App& command, const Knob& knob, autotune::Pins& pins, const std::string& heading) {
    const std::string key = "--" + std::string{knob.key};
    std::string flag = key;
    std::replace(flag.begin(), flag.end(), '_', '-');
    const auto pin = [&pins, &knob, flag](const std::vector<std::string>& texts) {
        for (const std::string& text : texts) {
            const std::optional<std::uint32_t> value = parse_value(knob, text);
            if (!value) throw CLI::ValidationError{flag, fmt::format("{:?} is not {}", text, allowed_values(knob))};
            pins[knob.key].push_back(*value);
        }
    };
    command.add_option_function<std::vector<std::string>>(flag == key ? flag : flag + "," + key, pin)
        ->description(fmt::format("{}\nEach is {}.", knob.help, allowed_values(knob)))
        ->type_name("LIST")
        ->delimiter(',')
        ->allow_extra_args(false)
        ->group(heading);
}

void declare_algos(CLI::App& app) {
    const auto json = std::make_shared<bool>();
    add_command(app, "algos", "List the algorithms, their other names and their coins", "cnocl algos", *json)
        .callback([json] { run_algos(*json); });
}

void declare_setup(CLI::App& app) {
    const auto options = std::make_shared<SetupOptions>();
    CLI::App& command = add_command(
        app, "setup", "Make or renew XMRig's config, so that it mines through cnocl",
        "cnocl setup xmrig/config.json --pool HOST:PORT --wallet ADDRESS --algo conceal --miner xmrig/xmrig",
        options->json);
    const auto pool = std::make_shared<NewPool>();
    add_path_option(command, "XMRIG_CONFIG", options->config, "XMRig's config.json")->required();
    add_path_option(command, "MINER,--miner", options->miner, "XMRig itself, to learn whether it can load cnocl");
    CLI::Option* const url =
        command.add_option("--pool", pool->url, "Put this pool first, and make the file if there is none")
            ->type_name("HOST:PORT");
    url->needs(command.add_option("--wallet", pool->wallet, "The address that the pool pays")->needs(url));
    command.add_option("-a,--algo", pool->algo, "The pool's algorithm or coin; leave it out if the pool chooses")
        ->needs(url);
    command.add_flag("--tls", pool->tls, "The pool's port is encrypted")->needs(url);
    command
        .add_option("--device", options->devices,
                    "Mine on these cards only; all turns on those that were left out. Several with commas")
        ->delimiter(',')
        ->allow_extra_args(false);
    add_library_option(command, options->library);
    command.add_flag("--dry-run", options->dry_run, "Say what would change, and write nothing");
    command.add_flag("--undo", options->undo, "Take back setup's own changes, and keep later ones")
        ->excludes("--miner", "--pool", "--device");
    command.add_flag("--force", options->force, "Go on if no card is found, or no pool can work; forget missing cards");
    command.callback([options, pool, url] {
        if (url->count() > 0) options->pool = *pool;
        run_setup(*options);
    });
}

void declare_status(CLI::App& app) {
    const auto options = std::make_shared<StatusOptions>();
    CLI::App& command = add_command(app, "status", "Show the state, rate and heat of each card that is mining",
                                    "cnocl status", options->json);
    command.add_flag("--prometheus", options->prometheus, "Print it in Prometheus' text format")->excludes("--json");
    command.callback([options] { run_status(*options); });
}

void declare_tuned(CLI::App& app) {
    const auto options = std::make_shared<TunedOptions>();
    CLI::App& tuned = add_command(app, "tuned", "Show or remove the settings that tuning has saved", "cnocl tuned list",
                                  options->json);
    tuned.require_subcommand(1);
    CLI::App& list = add_command(tuned, "list", "Show the saved results", "cnocl tuned list", options->json);
    CLI::App& forget = add_command(
        tuned, "forget", "Remove saved results and all records of faults, so that those cards are tuned afresh",
        "cnocl tuned forget --algo cn/gpu --device 0", options->json);
    for (CLI::App* const command : {&list, &forget}) {
        add_algorithm_list(*command, options->algos, "Only for these algorithms; several with commas");
        command
            ->add_option("--device", options->devices,
                         "Only for these cards, or for these chips as the list names them")
            ->delimiter(',');
    }
    forget.add_flag("--all", options->all, "Remove every result");
    list.callback([options] { run_tuned_list(*options); });
    forget.callback([options] { run_tuned_forget(*options); });
}

void declare_devices(CLI::App& app) {
    const auto options = std::make_shared<DevicesOptions>();
    CLI::App& command = add_command(app, "devices", "List the OpenCL devices, their families and their limits",
                                    "cnocl devices --json > rig.json", options->json);
    command.add_option("--device", options->devices, "Only these: index, PCI address, family or part of a name")
        ->delimiter(',');
    command.callback([options] { run_devices(*options); });
}

void declare_hash(CLI::App& app) {
    const auto options = std::make_shared<HashOptions>();
    CLI::App& command = add_command(app, "hash", "Hash one blob, or each line of a file",
                                    "cnocl hash --algo cn/0 63617665617420656d70746f72", options->json);
    add_job_options(command, options->job);
    command.add_option("hex", options->job.blob, "The blob")->each([options](const std::string&) {
        options->has_blob = true;
    });
    add_path_option(command, "--file", options->file,
                    "Each line is a blob in hex, then perhaps a height; - is standard input");
    command.add_flag("--cpu", options->cpu, "Use the CPU reference, which needs no OpenCL");
    command.add_flag("--no-check", options->unchecked,
                     "Compute each hash only once; an unstable card can get it wrong");
    add_device_options(command, options->choice);
    command.callback([options] { run_hash(*options); });
}

void declare_verify(CLI::App& app) {
    const auto options = std::make_shared<VerifyOptions>();
    CLI::App& command =
        add_command(app, "verify", "Verify a pool's shares: one JSON object a line in, and one out",
                    R"(echo '{"id": 1, "algo": "cn/0", "blob": "63617665"}' | cnocl verify)", options->json);
    command
        .add_option("--cpu-threads", options->cpu_threads,
                    "Threads that hash on the CPU (default: half of the cores); with 0 it only settles verdicts")
        ->transform(whole_number(0, 1024));
    add_device_options(command, options->choice);
    command.callback([options] { run_verify(*options); });
}

void declare_scan(CLI::App& app) {
    const auto options = std::make_shared<ScanOptions>();
    CLI::App& command = add_command(
        app, "scan", "Print every nonce of a range whose hash meets a target",
        "cnocl scan --algo cn-pico --blob $(printf %0152d 0) --start 0 --count 1000 --difficulty 200", options->json);
    add_job_options(command, options->job);
    command.add_option("--blob", options->job.blob, "The blob in hex; bytes 39 to 42 are the nonce")->required();
    command.add_option("--start", options->range.first, "First nonce")
        ->required()
        ->transform(whole_number(0, UINT32_MAX));
    command.add_option("--count", options->range.count, "Number of nonces")
        ->required()
        ->transform(whole_number(0, UINT64_MAX));
    CLI::App& goal = *command.add_option_group("goal", "What a winner must meet")->require_option(1);
    goal.add_option("--target", options->target, "A 64-bit number in hex, most significant digit first");
    goal.add_option("--difficulty", options->difficulty, "Hashes per winner")->transform(whole_number(1, UINT64_MAX));
    command.add_flag("--no-check", options->unchecked, "Do not hash each winner again on the CPU");
    add_device_options(command, options->choice);
    command.callback([options] { run_scan(*options); });
}

void declare_bench(CLI::App& app) {
    const auto options = std::make_shared<BenchOptions>();
    CLI::App& command = add_command(app, "bench", "Measure the hash rate and the power, checking hashes as it goes",
                                    "cnocl bench --algo cn/gpu,cn-pico --seconds 20", options->json);
    const auto duration = [](const std::string& text) -> std::string {
        const double seconds = std::strtod(text.c_str(), nullptr);
        return seconds >= 0.1 && seconds <= 1e6 ? "" : fmt::format("{:?} is not 0.1 to 1000000 seconds", text);
    };
    add_algorithm_list(command, options->algos, "Algorithm, several with commas, or all")->required();
    command.add_option("--seconds", options->seconds, "How long to measure, after warming up (10)")->check(duration);
    command.add_option("--job-seconds", options->job_seconds, "Then measure again, with a new job this often")
        ->check(duration);
    command.add_option("--jobs", options->job_count, "How many such jobs (enough to fill --seconds)")
        ->transform(whole_number(1, 100000))
        ->needs("--job-seconds");
    command.add_flag("--limit", options->limit, "Also measure the most that the device's hardware allows");
    add_device_options(command, options->choice);
    for (const Knob& knob : autotune::candidate_knobs()) {
        add_pin(command, knob, options->knobs,
                "Settings to use (with commas between several values, each is measured)");
    }
    command.callback([options] { run_bench(*options); });
}

void declare_plan(CLI::App& app) {
    const auto options = std::make_shared<PlanOptions>();
    CLI::App& command = add_command(app, "plan", "Show the settings that would be used, and where each came from",
                                    "cnocl plan --algo cn/r --describe tahiti.json", options->json);
    command.add_option("-a,--algo", options->algo, "Algorithm, by name or alias")->required();
    add_path_option(command, "--describe", options->describe,
                    "Plan for the device in this file, as cnocl devices --json describes one");
    add_device_options(command, options->choice);
    command.add_flag("--defines", options->defines, "Also show what the kernels are compiled with");
    command.callback([options] { run_plan(*options); });
}

void declare_config(CLI::App& app) {
    const auto options = std::make_shared<ConfigOptions>();
    CLI::App& config = add_command(app, "config", "Check a config, or make one from another miner's",
                                   "cnocl config check", options->json);
    config.require_subcommand(1);

    CLI::App& checker = add_command(config, "check", "Say what is wrong with a config, and which cards will mine",
                                    "cnocl config check ~/.config/cnocl/config.json", options->json);
    add_path_option(checker, "file,--config", options->file, "The config; without it, the one in use");
    checker.add_option("-a,--algo", options->algo, "Check that it fits this algorithm, not all that it covers");
    add_path_option(checker, "--describe", options->describe, "Check against the devices in this file, not those here");
    checker.callback([options] { run_config_check(*options); });

    CLI::App& importer =
        add_command(config, "import", "Turn the GPU settings of xmr-stak or XMRig into a cnocl config",
                    "cnocl config import amd.txt nvidia.txt -o ~/.config/cnocl/config.json", options->json);
    importer.add_option("file", options->imports, "amd.txt, nvidia.txt or config.json; several of one rig are merged")
        ->required();
    add_output_options(importer, options->output);
    importer.callback([options] { run_config_import(*options); });

    CLI::App& schema = add_command(config, "schema", "Print the config's JSON Schema, for editors",
                                   "cnocl config schema -o config.schema.json", options->json);
    add_output_options(schema, options->output);
    schema.callback([options] { run_config_schema(*options); });
}

void declare_config_xmrig(CLI::App& app) {
    const auto options = std::make_shared<ConfigXmrigOptions>();
    CLI::App& command = add_command(*app.get_subcommand("config"), "xmrig",
                                    "Print the \"cuda\" section that makes XMRig mine through cnocl (always JSON)",
                                    "cnocl config xmrig", options->json);
    add_device_options(command, options->choice);
    add_library_option(command, options->library);
    add_output_options(command, options->output);
    command.callback([options] { run_config_xmrig(*options); });
}

void declare_autotune(CLI::App& app) {
    const auto options = std::make_shared<AutotuneOptions>();
    autotune::Options& tuning = options->tuning;
    CLI::App& command = add_command(app, "autotune", "Find and save each card's best settings",
                                    "cnocl autotune --algo cn/gpu --report tuning.html", options->json);
    add_algorithm_list(command, options->algos, "Algorithm, several with commas, or all")->required();
    command.add_option("--seconds", tuning.goal.seconds, "Time for each algorithm on each kind of card")
        ->capture_default_str();
    const auto set_objective = [&tuning](const std::string& name) {
        tuning.goal.objective = name == "speed" ? autotune::Objective::speed : autotune::Objective::efficiency;
    };
    command.add_option_function<std::string>("--objective", set_objective, "Most hashes per second, or per joule")
        ->transform(CLI::IsMember({"speed", "efficiency"}, CLI::ignore_case))
        ->default_str("speed");
    add_path_option(command, "--report", options->report, "Write an HTML page with charts")->type_name("FILE.html");
    command.add_flag("--generic", tuning.generic, "Start from the generic profile, not from what `cnocl plan` shows");
    command.add_flag("--fresh", tuning.fresh, "Do not resume an interrupted run");
    command.add_flag("--sweep", tuning.goal.sweep, "First try every combination once, however long that takes");
    command.add_flag_callback(
        "--no-save", [&tuning] { tuning.save = false; }, "Only print the result");
    add_device_options(command, options->choice);
    for (const Knob& knob : autotune::candidate_knobs()) {
        add_pin(command, knob, tuning.pins,
                "Settings (give one value to fix it, or several with commas to try only those)");
    }
    command.callback([options] { run_autotune(*options); });

    app.add_subcommand(autotune::child_command)
        ->group("")
        ->add_option_function<std::string>("request", autotune::serve)
        ->required();
}

void declare_check(CLI::App& app) {
    const auto options = std::make_shared<CheckOptions>();
    CLI::App& command = add_command(app, "check", "Find out whether each card and its driver compute correctly",
                                    "cnocl check --seconds 600", options->json);
    add_device_options(command, options->choice);
    add_algorithm_list(command, options->algorithms, "Check only these algorithms; several with commas");
    command.add_option("--seconds", options->seconds, "Then mine at full load for this long, to try an overclock")
        ->transform(whole_number(0, UINT32_MAX));
    command.callback([options] { run_check(*options); });
}

void declare_report(CLI::App& app) {
    const auto options = std::make_shared<ReportOptions>();
    CLI::App& command = add_command(app, "report", "Check and time the cards, and write one file for a bug report",
                                    "cnocl report -o cnocl-report.json", options->json);
    add_output_options(command, options->output);
    command.get_option("--output")->description("Write to this file (default: cnocl-report.json)");
    add_device_options(command, options->choice);
    add_algorithm_list(command, options->algorithms, "Check and time only these algorithms; several with commas");
    command.add_option("--seconds", options->seconds, "Time each algorithm for this long")
        ->transform(whole_number(0, 86400))
        ->capture_default_str();
    command.callback([options] { run_report(*options); });

    const auto step = std::make_shared<CheckStep>();
    CLI::App& child = *app.add_subcommand(report_child_command)->group("");
    add_device_options(child, options->choice);
    child.add_option("--subject", step->subject)->required();
    child.add_option("--seconds", step->load_seconds);
    child.callback([options, step] { serve_report_row(options->choice, *step); });
}

template <typename Options>
std::pair<CLI::App&, Options&> add_probe(CLI::App& parent, const std::string& name, const std::string& help,
                                         const std::string& example) {
    const auto options = std::make_shared<Options>();
    CLI::App& command = add_command(parent, name, help, example, options->json);
    add_device_options(command, options->choice);
    command.callback([options, &parent] {
        options->json = options->json || parent.count("--json") > 0;
        run_probe(*options);
    });
    return {command, *options};
}

void declare_int64(CLI::App& parent) {
    const auto [command, options] =
        add_probe<Int64Options>(parent, "int64", "Compare the device's 64-bit mul_hi and mad_sat with the host's",
                                "cnocl probe int64 --seed 7");
    command.add_option("--seed", options.seed, "Seed of the random operands (default 1)")
        ->transform(whole_number(0, UINT64_MAX));
    command.add_option("--count", options.count, "Random cases after the edge cases (default 65536)")
        ->transform(whole_number(0, 1U << 21));
}

void declare_aes(CLI::App& parent) {
    const auto [command, options] = add_probe<AesOptions>(
        parent, "aes", "Encrypt or decrypt a file with AES. This is ECB: for testing devices, not for protecting data",
        "cnocl probe aes --key 000102030405060708090a0b0c0d0e0f plain.bin cipher.bin");
    command.add_option("--key", options.key, "16 or 32 bytes in hex, for AES-128 or AES-256")->required();
    command.add_flag("--decrypt", options.decrypt, "Decrypt instead");
    command.add_option("--order,--aes-order", options.order, "Order of a round's look-ups (default column)")
        ->transform(CLI::IsMember({"column", "table"}, CLI::ignore_case));
    command.add_flag("--time-copy", options.time_copy, "Also time a plain copy within the device's memory");
    add_path_option(command, "IN", options.input, "File of a multiple of 256 bytes")->required();
    add_path_option(command, "OUT", options.output, "File to write, whole or not at all")->required();
}

void declare_sha256d(CLI::App& parent) {
    const auto [command, options] = add_probe<Sha256dOptions>(
        parent, "sha256d", "Search a Bitcoin header's nonces with double SHA-256",
        "cnocl probe sha256d --header $(printf %0160d 0) --start 0 --count 1000000 --target 0000ffff$(printf %056d 0)");
    command.add_option("--header", options.header, "80 bytes in hex; the nonce is the last four")->required();
    command.add_option("--start", options.start, "First nonce")->required()->transform(whole_number(0, UINT32_MAX));
    command.add_option("--count", options.count, "Number of nonces")
        ->required()
        ->transform(whole_number(1, std::uint64_t{1} << 32));
    command.add_option("--target", options.target, "Greatest hash that is a hit: hex, most significant digit first")
        ->required();
}

void declare_ec(CLI::App& parent) {
    const auto [command, options] =
        add_probe<EcOptions>(parent, "ec", "Multiply the base point of a 160-bit elliptic curve by each scalar",
                             "cnocl probe ec --curve secp160r1 1 2 00542d46e7b3daac8aeb81e533873aabd6d74bb710");
    command.add_option("--curve", options.curve, "The curve (default demo160)")
        ->transform(CLI::IsMember({"demo160", "secp160r1"}, CLI::ignore_case));
    command.add_option("--repeat", options.repeat, "Compute each point this many times, to measure a rate")
        ->transform(whole_number(1, 1U << 22));
    command.add_option("SCALAR", options.scalars, "Numbers of up to 168 bits, in hex")->required();
}

void declare_probe(CLI::App& app) {
    CLI::App& probe = *app.add_subcommand("probe", "Run one small program that tries one part of a device");
    probe.footer("Example:\n  cnocl probe int64");
    probe.add_flag("--json")->description("Print the result as JSON");
    probe.require_subcommand(1);
    declare_int64(probe);
    declare_aes(probe);
    declare_sha256d(probe);
    declare_ec(probe);
}

/// CLI11 would only say that a subcommand is required.
void refuse_unknown_command(const CLI::App& app) {
    if (!app.get_subcommands().empty()) return refuse_unknown_command(*app.get_subcommands().front());
    if (app.get_require_subcommand_min() == 0 || app.remaining().empty()) return;
    std::vector<std::string> names;
    for (const CLI::App* command : app.get_subcommands([](const CLI::App* one) { return !one->get_group().empty(); })) {
        names.push_back(command->get_name());
    }
    throw Error{Status::bad_input,
                fmt::format("{:?} is no command; choose from {}", app.remaining().front(), fmt::join(names, ", "))};
}

}  // namespace

bool run_command_line(int argc, char** argv) {
    CLI::App app{"Sets up, checks, times and tunes GPUs for mining CryptoNight through XMRig.", "cnocl"};
    app.set_version_flag("--version", "cnocl " CNOCL_VERSION);
    app.require_subcommand(1);
    app.footer("Example:\n  cnocl bench --algo cn/gpu\n\nFor the flags of a command: cnocl help COMMAND");
    declare_devices(app);
    declare_hash(app);
    declare_verify(app);
    declare_scan(app);
    declare_setup(app);
    declare_status(app);
    declare_algos(app);
    declare_bench(app);
    declare_check(app);
    declare_report(app);
    declare_autotune(app);
    declare_tuned(app);
    declare_plan(app);
    declare_config(app);
    declare_config_xmrig(app);
    declare_probe(app);

    // CLI11 takes the arguments last first.
    std::vector<std::string> arguments{argv + 1, argv + argc};
    if (arguments.empty() || arguments.front() == "help") {
        if (!arguments.empty()) arguments.erase(arguments.begin());
        arguments.emplace_back("--help");
    }
    std::ranges::reverse(arguments);
    try {
        app.parse(arguments);
    } catch (const CLI::ParseError& error) {
        if (error.get_exit_code() != 0) refuse_unknown_command(app);
        return app.exit(error) == 0;
    }
    return true;
}

}  // namespace cnocl::cli
