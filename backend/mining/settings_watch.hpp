#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "backend/plan/device_selection.hpp"
#include "support/error.hpp"

namespace cnocl {

/// Follows the config and the tuned results as they are edited. A config that is broken, unreadable or deleted changes
/// nothing, and is tried again and again. For use by one thread.
class SettingsWatch {
public:
    struct Changes {
        bool config = false;
        bool tuned = false;
    };

    /// Reads both files.
    explicit SettingsWatch(std::optional<std::filesystem::path> chosen_config);

    /// Reads the files that have changed, and have stayed so since the call before: an editor may have been writing.
    /// Logs each new fault.
    [[nodiscard]] Changes refresh();

    /// The last config that was sound, and the latest tuned results.
    [[nodiscard]] const SavedSettings& settings() const { return settings_; }
    [[nodiscard]] bool has_sound_config() const { return has_sound_config_; }

    /// What is wrong with the config as it is now.
    [[nodiscard]] const std::optional<Error>& fault() const { return fault_; }

private:
    struct WatchedFile {
        explicit WatchedFile(std::filesystem::path file);
        [[nodiscard]] bool has_settled();

        std::filesystem::path path;
        std::string seen;  ///< Its time, size and permissions at the last look.
        std::string read;  ///< The same when it was last read.
    };

    [[nodiscard]] bool read_config();

    std::optional<std::filesystem::path> chosen_config_;
    WatchedFile config_;
    WatchedFile tuned_;
    SavedSettings settings_;
    bool has_sound_config_ = false;
    std::optional<Error> fault_;
};

}  // namespace cnocl
