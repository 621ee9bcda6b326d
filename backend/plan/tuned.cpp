#include "backend/plan/tuned.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "backend/config/json.hpp"
#include "backend/gpus/family.hpp"
#include "backend/gpus/limits.hpp"
#include "opencl/runtime/source.hpp"
#include "support/checksum.hpp"
#include "support/error.hpp"
#include "support/file_lock.hpp"
#include "support/files.hpp"
#include "support/log.hpp"
#include "support/os.hpp"
#include "support/text.hpp"
#include "support/wakeup.hpp"

namespace cnocl {
namespace {

constexpr std::uint64_t format_version = 1;
constexpr std::size_t most_bytes = 4 * mebibyte;
constexpr std::array<std::string_view, 3> raced_names{"not_yet", "won", "lost"};

/// The object with its own keys in lower case. Of two that differ only in case, the later one is left as it is.
Json with_lower_case_keys(const Json& object) {
    if (!object.is_object()) return object;
    Json lower = Json::object();
    for (const auto& [key, value] : object.items())
        lower[lower.contains(lower_case(key)) ? key : lower_case(key)] = value;
    return lower;
}

/// The whole file, if this version may read and rewrite it. Throws Error.
Json parse_document(std::string_view text) {
    Json document = with_lower_case_keys(parse_json(text));
    if (!document.is_object() || !document["version"].is_number_unsigned()) {
        throw Error{Status::bad_input, "it is damaged (not a JSON object with a version, or far too deep or wide)"};
    }
    if (document["version"].get<std::uint64_t>() > format_version) {
        throw Error{Status::bad_input,
                    fmt::format("it is from a newer cnocl (format version {}, and this one reads {})",
                                document["version"].dump(), format_version)};
    }
    if (!document["results"].is_array()) throw Error{Status::bad_input, "it is damaged (no list of results)"};
    for (Json& entry : document["results"]) entry = with_lower_case_keys(entry);
    return document;
}

/// Null if there is none.
Json member_of(const Json& entry, const char* key) {
    return entry.contains(key) ? entry.at(key) : Json();
}

std::string text_of(const Json& entry, const char* key, bool required) {
    const Json value = member_of(entry, key);
    if (value.is_string()) return value;
    if (required) throw Error{Status::bad_input, fmt::format("\"{}\" must be text", key)};
    return {};
}

std::uint64_t whole_number(const Json& entry, const char* key, std::uint64_t least, std::uint64_t most) {
    const Json value = member_of(entry, key);
    if (value.is_number_unsigned() && value.get<std::uint64_t>() >= least && value.get<std::uint64_t>() <= most)
        return value;
    throw Error{Status::bad_input, fmt::format("\"{}\" must be a whole number from {} to {}", key, least, most)};
}

TunedKey key_from_json(const Json& entry) {
    const std::string algo = text_of(entry, "algo", true);
    const Algorithm* const known = find_algorithm(algo);
    return {lower_case(text_of(entry, "chip", true)),
            static_cast<std::uint32_t>(whole_number(entry, "compute_units", 0, UINT32_MAX)),
            whole_number(entry, "memory_mib", 0, UINT64_MAX), known != nullptr ? std::string{known->name} : algo};
}

Conditions conditions_from_json(const Json& entry) {
    const Json list = member_of(entry, "conditions");
    if (list.is_null()) return {};
    if (list.is_array() && std::ranges::all_of(list.get_ref<const Json::array_t&>(), &Json::is_string)) return list;
    throw Error{Status::bad_input, "\"conditions\" must be a list of texts"};
}

TunedResult result_from_json(const Json& entry) {
    const Json rate = member_of(entry, "hashes_per_s");
    const auto* const raced = std::ranges::find(raced_names, lower_case(text_of(entry, "raced", false)));
    return {key_from_json(entry),
            {.streams = static_cast<std::uint32_t>(whole_number(entry, "streams", 1, most_streams)),
             .values = values_from_json(member_of(entry, "settings")),
             .hashes_per_s = rate.is_number() ? rate.get<double>() : 0,
             .conditions = conditions_from_json(entry),
             .raced = raced == raced_names.end() ? Raced::not_yet : static_cast<Raced>(raced - raced_names.begin()),
             .is_finished = member_of(entry, "finished") != false},
            text_of(entry, "driver_version", false),
            lower_case(text_of(entry, "kernels", false)),
            text_of(entry, "device_name", false)};
}

bool has_key(const Json& entry, const TunedKey& key, const Conditions& conditions) {
    try {
        return key_from_json(entry).matches(key) && conditions_from_json(entry) == conditions;
    } catch (const Error&) {
        return false;  // A damaged entry matches no card, so it is never replaced.
    }
}

bool is_missing(const std::filesystem::path& file) {
    std::error_code error;
    return std::filesystem::status(file, error).type() == std::filesystem::file_type::not_found;
}

Json document_to_update(const std::filesystem::path& file) {
    if (is_missing(file)) return {{"version", format_version}, {"results", Json::array()}};
    try {
        return parse_document(read_file(file, most_bytes));
    } catch (const Error& error) {
        throw Error{Status::file_failed,
                    fmt::format("cannot save tuned results in {}: {}; it is left as it is, so move "
                                "it away to start a new one",
                                file.string(), error.what())};
    }
}

/// Lets `change` edit the list of results, while no other thread or process does.
void update_results(const std::filesystem::path& file, const std::function<void(Json&)>& change) {
    os::FileLock lock{std::filesystem::path{file} += ".lock"};
    for (const auto end = Clock::now() + std::chrono::seconds{30}; !lock.try_lock();) {
        if (Clock::now() > end) {
            throw Error{Status::file_failed, fmt::format("another cnocl has been writing {} for 30 s; stop it, and try "
                                                         "again",
                                                         file.string())};
        }
        os::sleep_for(std::chrono::milliseconds{5});
    }
    Json document = document_to_update(file);
    change(document["results"]);
    replace_file(file, json_text(document));
}

}  // namespace

bool TunedKey::matches(const TunedKey& other) const {
    const auto [less, more] = std::minmax(memory_mib, other.memory_mib);
    return chip == other.chip && compute_units == other.compute_units && algo == other.algo && more - less <= more / 8;
}

TunedKey tuned_key(const opencl::Description& device, const Algorithm& algorithm) {
    // ROCm calls several Polaris chips gfx803, so only their units and memory can tell them apart.
    const auto [family, chip] = identify(device);
    return {family == "polaris" ? std::string{family} : chip, single_units(device), device.global_mem / mebibyte,
            std::string{algorithm.name}};
}

std::string kernels_fingerprint() {
    std::uint64_t sum = checksum("");
    for (const auto& [name, text] : opencl::kernel_files()) sum = checksum(text, sum);
    return fmt::format("{:016x}", sum);
}

std::filesystem::path tuned_file() {
    return os::data_folder() / "tuned.json";
}

Json result_to_json(const TunedResult& result) {
    const Tuning& tuning = result.tuning;
    return {{"chip", result.key.chip},
            {"compute_units", result.key.compute_units},
            {"memory_mib", result.key.memory_mib},
            {"algo", result.key.algo},
            {"streams", tuning.streams},
            {"settings", values_to_json(tuning.values)},
            {"hashes_per_s", tuning.hashes_per_s},
            {"conditions", tuning.conditions},
            {"raced", raced_names.at(static_cast<std::size_t>(tuning.raced))},
            {"finished", tuning.is_finished},
            {"device_name", result.device_name},
            {"driver_version", result.driver_version},
            {"kernels", result.kernels}};
}

std::vector<TunedResult> parse_tuned(std::string_view text, std::vector<std::string>& warnings) {
    Json entries;
    try {
        entries = parse_document(text)["results"];
    } catch (const Error& error) {
        warnings.push_back(fmt::format("not used, since {}", error.what()));
        return {};
    }
    std::vector<TunedResult> results;
    for (std::size_t position = 0; position < entries.size(); ++position) {
        try {
            results.push_back(result_from_json(entries[position]));
        } catch (const Error& error) {
            warnings.push_back(fmt::format("result {} is damaged and not used ({})", position + 1, error.what()));
        }
    }
    return results;
}

std::vector<TunedResult> load_tuned(const std::filesystem::path& file) {
    if (is_missing(file)) return {};
    std::vector<std::string> warnings;
    std::vector<TunedResult> results;
    try {
        results = parse_tuned(read_file(file, most_bytes), warnings);
    } catch (const Error& error) {
        warnings.emplace_back(error.what());
    }
    for (const std::string& warning : warnings) {
        log::warning("tuned results in {}: {}; the file is left as it is", file.string(), warning);
    }
    return results;
}

std::optional<Tuning> find_tuning(std::span<const TunedResult> results, const opencl::Description& device,
                                  const Algorithm& algorithm, const Conditions& conditions) {
    const TunedKey key = tuned_key(device, algorithm);
    const TunedResult* found = nullptr;
    for (const TunedResult& result : results) {
        const Conditions& own = result.tuning.conditions;
        if (!result.key.matches(key) || !std::ranges::includes(conditions, own)) continue;
        if (found == nullptr || own.size() > found->tuning.conditions.size()) found = &result;
    }
    if (found == nullptr || found->tuning.raced == Raced::lost) return std::nullopt;

    std::vector<std::string> changes;
    if (found->driver_version != device.driver_version) changes.emplace_back("driver");
    if (found->kernels != kernels_fingerprint()) changes.emplace_back("version of the kernels");
    Tuning tuning = found->tuning;
    if (!changes.empty()) {
        tuning.hint = fmt::format(
            "the tuned result was found with another {}; it is still used, but tuning again may "
            "gain speed: cnocl autotune --algo {}",
            fmt::join(changes, " and "), algorithm.name);
    }
    return tuning;
}

void check_tuned_file(const std::filesystem::path& file) {
    document_to_update(file);
}

void save_tuning(const opencl::Description& device, const Algorithm& algorithm, const Tuning& tuning,
                 const std::filesystem::path& file) {
    const TunedKey key = tuned_key(device, algorithm);
    update_results(file, [&](Json& entries) {
        const auto old = std::find_if(entries.begin(), entries.end(),
                                      [&](const Json& each) { return has_key(each, key, tuning.conditions); });
        Json& entry = old != entries.end() ? *old : entries.emplace_back(Json::object());
        entry.update(result_to_json({key, tuning, device.driver_version, kernels_fingerprint(), device.device_name}));
    });
}

std::vector<TunedResult> forget_tunings(const std::function<bool(const TunedResult&)>& unwanted,
                                        const std::filesystem::path& file) {
    std::vector<TunedResult> forgotten;
    if (is_missing(file)) return forgotten;
    const auto goes = [&](const Json& entry) {
        try {
            const TunedResult result = result_from_json(entry);
            if (unwanted(result)) forgotten.push_back(result);
            return unwanted(result);
        } catch (const Error&) {
            return false;
        }
    };
    update_results(file, [&](Json& entries) { std::erase_if(entries.get_ref<Json::array_t&>(), goes); });
    return forgotten;
}

bool is_for(const TunedResult& result, const opencl::Description& device) {
    const Algorithm* const algorithm = find_algorithm(result.key.algo);
    return algorithm != nullptr && result.key.matches(tuned_key(device, *algorithm));
}

}  // namespace cnocl
