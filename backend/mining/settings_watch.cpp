#include "backend/mining/settings_watch.hpp"

#include <fmt/core.h>

#include <utility>

#include "backend/config/config_file.hpp"
#include "support/log.hpp"

namespace cnocl {
namespace {

std::string stamp_of(const std::filesystem::path& file) {
    std::error_code missing;
    return fmt::format("{} {} {}", std::filesystem::last_write_time(file, missing).time_since_epoch().count(),
                       std::filesystem::file_size(file, missing),
                       static_cast<unsigned>(std::filesystem::status(file, missing).permissions()));
}

}  // namespace

SettingsWatch::WatchedFile::WatchedFile(std::filesystem::path file)
    : path{std::move(file)}, seen{stamp_of(path)}, read{seen} {}

bool SettingsWatch::WatchedFile::has_settled() {
    const std::string before = std::exchange(seen, stamp_of(path));
    return seen == before;
}

SettingsWatch::SettingsWatch(std::optional<std::filesystem::path> chosen_config)
    : chosen_config_{std::move(chosen_config)},
      config_{config_path(chosen_config_)},
      tuned_{tuned_file()},
      settings_{.tuned = load_tuned()} {
    std::ignore = read_config();
}

bool SettingsWatch::read_config() {
    config_.read = config_.seen;
    try {
        Config config = load_config(chosen_config_);
        if (config.file.empty() && !settings_.config.file.empty()) {
            throw Error{Status::bad_input,
                        fmt::format("{} has been deleted; to go back to the defaults, write {{}} into "
                                    "it or restart the miner",
                                    settings_.config.file)};
        }
        settings_.config = std::move(config);
        fault_.reset();
        return has_sound_config_ = true;
    } catch (const Error& error) {
        fault_ = error;
        return false;
    }
}

SettingsWatch::Changes SettingsWatch::refresh() {
    Changes changes;
    if (config_.has_settled() && (fault_ || config_.seen != config_.read)) {
        const std::string told = fault_ ? fault_->what() : "";
        changes.config = read_config();
        if (fault_ && told != fault_->what()) {
            log::write_lines(log::Level::error, fault_->what());
            if (has_sound_config_) log::warning("the cards keep their settings and limits until the config is mended");
        }
    }
    changes.tuned = tuned_.has_settled() && std::exchange(tuned_.read, tuned_.seen) != tuned_.seen;
    if (changes.tuned) settings_.tuned = load_tuned();
    return changes;
}

}  // namespace cnocl
