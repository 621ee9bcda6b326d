#include "cli/setup_miner.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "backend/config/import/import.hpp"
#include "backend/gpus/limits.hpp"
#include "support/files.hpp"
#include "support/process.hpp"
#include "support/utf8_path.hpp"

namespace cnocl::cli {
namespace {

namespace fs = std::filesystem;

#ifdef _WIN32
constexpr const char* usual_miner = "xmrig.exe";
constexpr const char* usual_plugin = "xmrig-cuda.dll";
constexpr const char* usual_nvml = "nvml.dll";
#else
constexpr const char* usual_miner = "xmrig";
constexpr const char* usual_plugin = "libxmrig-cuda.so";
constexpr const char* usual_nvml = "libnvidia-ml.so";
#endif

}  // namespace

MinerBuild inspect_miner(const fs::path& miner) {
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

fs::path find_miner(const std::optional<fs::path>& given, const fs::path& config) {
    const fs::path miner = given.value_or(config.parent_path() / usual_miner);
    if (!fs::is_regular_file(miner)) return usual_miner;
    return miner.has_parent_path() ? miner : "." / miner;
}

bool loads_cnocl(const JsonEditor& config, const fs::path& miner) {
    const std::string loader = text_in(config.find({"", "cuda"}), "loader");
    if (is_named_cnocl(loader)) return true;
    try {
        const fs::path plugin = miner.parent_path() / utf8_path(loader.empty() ? usual_plugin : loader);
        return fs::is_regular_file(plugin) && read_file(plugin, 64 * mebibyte).find("cnocl_") != std::string::npos;
    } catch (const std::runtime_error&) {
        return false;
    }
}

bool reads_sensors(const JsonEditor& config, const std::vector<opencl::Description>& cards) {
    if (is_flag(config.find({"cuda", "nvml"}), "false")) return false;
    if (std::ranges::count(cards, 0U, &opencl::Description::nv_compute_capability) > 0) return false;
    // A library that the config names is not loaded, since setup may run as root.
    std::error_code has_none;
    const std::string named = text_in(config.find({"", "cuda"}), "nvml");
    if (!named.empty()) return !utf8_path(named).is_absolute() || fs::exists(utf8_path(named), has_none);
    return os::find_symbol(usual_nvml, "nvmlInit_v2") != nullptr;
}

}  // namespace cnocl::cli
