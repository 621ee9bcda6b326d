#include "cli/report_records.hpp"

#include <algorithm>
#include <cctype>
#include <fstream>
#include <nlohmann/json.hpp>

#include "autotune/search/journal.hpp"
#include "opencl/runtime/program.hpp"
#include "support/os.hpp"
#include "support/text.hpp"

namespace cnocl::cli {
namespace {

namespace fs = std::filesystem;

void replace_all(std::string& text, const std::string& secret, const std::string& stand_in, bool is_word) {
    const auto is_letter_at = [&](std::size_t at) {
        return is_word && at < text.size() && std::isalnum(static_cast<unsigned char>(text[at])) != 0;
    };
    const std::string wanted = lower_case(secret);
    const std::string lower = lower_case(text);
    std::string result;
    std::size_t copied = 0;
    for (std::size_t at = lower.find(wanted); !wanted.empty() && at != std::string::npos;
         at = lower.find(wanted, at + 1)) {
        if (at < copied || is_letter_at(at - 1) || is_letter_at(at + wanted.size())) continue;
        result += text.substr(copied, at - copied) + stand_in;
        copied = at + wanted.size();
    }
    text = result + text.substr(copied);
}

/// Each trial has only the settings in which it differs from the baseline.
Json run_json(const autotune::TuningRun& run, const Anonymiser& anonymous) {
    const Json baseline = autotune::candidate_to_json(run.baseline);
    Json trials = Json::array();
    for (autotune::Trial trial : run.trials) {
        trial.reason = anonymous(trial.reason);
        Json& entry = trials.emplace_back(autotune::trial_to_json(trial));
        for (const auto& [key, value] : baseline.at("settings").items()) {
            if (entry.at("settings").at(key) == value) entry.at("settings").erase(key);
        }
    }
    return {{"device_name", run.device.device_name},
            {"algo", run.algo},
            {"setup", run.setup},
            {"baseline", baseline},
            {"trials", trials}};
}

/// The latest runs of all journals first, and then the ones before them, for as long as there is room.
Json journals_json(const std::vector<opencl::Description>& cards, const Anonymiser& anonymous) {
    constexpr std::size_t most_bytes = most_document_bytes / 3;
    std::multimap<std::size_t, Json> by_age;
    for (const autotune::Journal& journal : autotune::all_journals()) {
        const std::vector<autotune::TuningRun> runs = journal.read();
        for (std::size_t i = 0; i < runs.size(); ++i) {
            const auto is_like = [&](const opencl::Description& card) {
                return card.device_name == runs[i].device.device_name;
            };
            if (std::ranges::any_of(cards, is_like)) by_age.emplace(runs.size() - i, run_json(runs[i], anonymous));
        }
    }
    Json list = Json::array();
    std::size_t bytes = 0;
    for (auto& [age, run] : by_age) {
        bytes += json_line(run).size();
        if (bytes > most_bytes) run["trials"] = "left out for lack of room";
        if (bytes <= most_bytes || age == 1) list.push_back(run);
    }
    return list;
}

/// The latest few, without the kernels' source that follows each.
Json build_logs_json(const Anonymiser& anonymous) {
    constexpr std::size_t most_logs = 8;
    constexpr std::size_t most_bytes = 12000;
    std::multimap<fs::file_time_type, fs::path, std::greater<>> newest_first;
    std::error_code absent;
    for (const fs::directory_entry& file : fs::directory_iterator{opencl::build_log_folder(), absent}) {
        if (file.path().extension() == ".log") newest_first.emplace(file.last_write_time(absent), file.path());
    }
    Json logs = Json::object();
    for (const auto& [time, file] : newest_first) {
        std::string text(most_bytes, '\0');
        text.resize(
            static_cast<std::size_t>(std::ifstream{file, std::ios::binary}.read(text.data(), most_bytes).gcount()));
        // A line that was cut off could end in half of a name.
        text.resize(std::min({text.find("\nsource:\n"), text.rfind('\n'), text.size()}));
        if (logs.size() < most_logs) logs[file.filename().string()] = anonymous(text);
    }
    return logs;
}

}  // namespace

Anonymiser::Anonymiser(const std::string& config_file)
    : paths_{{config_file, "CONFIG"},
             {os::cache_folder().string(), "CACHE"},
             {os::data_folder().string(), "DATA"},
             {os::config_folder().string(), "CONFIG_FOLDER"}} {
    const os::Identity identity = os::identity();
    for (const std::string& home : {identity.home.string(), identity.home.generic_string()}) {
        if (home.size() > 1) paths_.emplace_back(home, "HOME");
    }
    names_ = {{identity.host, "HOST"}, {identity.user, "USER"}, {os::environment("SUDO_USER").value_or(""), "USER"}};
}

std::string Anonymiser::operator()(std::string text) const {
    for (const auto& [path, stand_in] : paths_) replace_all(text, path, "<" + stand_in + ">", false);
    for (const auto& [name, stand_in] : names_) replace_all(text, name, "<" + stand_in + ">", true);
    return text;
}

void add_records(Json& report, const std::vector<opencl::Description>& cards, const SavedSettings& settings,
                 const Anonymiser& anonymous) {
    Json& tuned = report["tuned"] = Json::array();
    for (const TunedResult& result : settings.tuned) {
        if (std::ranges::any_of(cards, [&](const auto& card) { return is_for(result, card); }))
            tuned.push_back(result_to_json(result));
    }
    report["journals"] = journals_json(cards, anonymous);
    report["build_logs"] = build_logs_json(anonymous);
}

}  // namespace cnocl::cli
