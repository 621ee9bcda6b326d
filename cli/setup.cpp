#include "cli/setup.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "backend/config/json.hpp"
#include "backend/config/xmrig_edit.hpp"
#include "backend/gpus/limits.hpp"
#include "cli/config_xmrig.hpp"
#include "cli/output.hpp"
#include "support/files.hpp"
#include "support/log.hpp"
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

/// Beside the file and with its permissions, since it holds a wallet. No earlier backup is overwritten.
std::filesystem::path back_up(const std::filesystem::path& file) {
    for (int number = 1;; ++number) {
        std::filesystem::path backup = file;
        backup += number == 1 ? ".bak" : fmt::format(".bak{}", number);
        if (std::filesystem::exists(std::filesystem::symlink_status(backup))) continue;
        std::error_code cause;
        if (!std::filesystem::copy_file(file, backup, cause)) {
            throw Error{Status::file_failed, fmt::format("cannot write the backup {}: {}; {} is left as it is",
                                                         backup.string(), cause.message(), file.string())};
        }
        return backup;
    }
}

std::string setup_text(const SetupOptions& options, const std::optional<std::filesystem::path>& backup,
                       const MinerBuild& miner) {
    const std::string file = printable(options.config.string());
    std::string text = backup ? fmt::format("{} now loads cnocl, and XMRig's own OpenCL is off. The old file is {}.\n",
                                            file, printable(backup->string()))
                              : fmt::format("{} loads cnocl already; nothing was changed.\n", file);
    if (!options.miner)
        return text + "To learn whether your build of XMRig can load it, add --miner with the miner's path.\n";
    return text + fmt::format(
                      "This miner can load cnocl, {}.\n",
                      miner.knows_cn_gpu ? "and it knows cn/gpu" : "but it lacks cn/gpu, which MoneroOcean's fork has");
}

}  // namespace

void run_setup(const SetupOptions& options) {
    const std::string library = find_library(options.library).string();
    const std::string before = read_file(options.config, most_document_bytes);
    const XmrigEdit edit = edit_xmrig_config(before, options.config.string(), library);
    const MinerBuild miner = options.miner ? inspect_miner(*options.miner) : MinerBuild{};
    const bool usable = !options.miner || miner.loads_plugins;

    std::optional<std::filesystem::path> backup;
    if (usable && edit.text != before) {
        backup = back_up(options.config);
        replace_file(options.config, edit.text);
    }
    if (options.json) {
        Json result{{"backup", backup ? Json(backup->string()) : Json()}, {"loader", library}, {"miner", nullptr}};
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
    if (!options.json) print_now(setup_text(options, backup, miner));
    if (backup && edit.has_profiles) {
        log::warning(
            "the \"cuda\" section lists cards and sizes from before, which are kept; if a card stays idle or is "
            "slow, delete those lists, and XMRig will ask cnocl for new ones");
    }
}

}  // namespace cnocl::cli
