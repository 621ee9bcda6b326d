#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>

#include "backend/config/xmrig/recorded_edit.hpp"

namespace cnocl::cli {

/// XMRig's config and setup's record of it, which change together or not at all, whenever the process is killed.
///
/// First the config's draft is written, and then the record's. Moving the config's draft into place is the one step
/// that counts: while that draft exists the old record is valid, and from then on the new one.
class SetupFiles {
public:
    struct Content {
        std::optional<std::string> config;  ///< Nothing if there is no such file.
        std::string record;

        bool operator==(const Content&) const = default;
    };

    explicit SetupFiles(const std::filesystem::path& config);

    /// Writes nothing, even after a run that was cut short. Throws Error.
    [[nodiscard]] Content read() const;

    /// Throws as open_xmrig_config() does, and if there is no config.
    [[nodiscard]] RecordedEdit open(const Content& content) const;

    /// Finishes or drops what a run that was cut short has left.
    void tidy() const;

    /// Returns the backup of the old config, which is empty if none was needed. Returns nothing, and leaves the files
    /// as they are, if they no longer hold `before`.
    [[nodiscard]] std::optional<std::filesystem::path> save(const Content& before, const Content& after) const;

    /// With no link in it. The other files lie beside this one.
    [[nodiscard]] const std::filesystem::path& config_file() const { return real_; }
    [[nodiscard]] std::filesystem::path record_file() const { return beside(".undo"); }

private:
    [[nodiscard]] std::filesystem::path beside(const char* ending) const;
    void settle() const;
    void with_lock(const std::function<void()>& work) const;

    std::filesystem::path given_;
    std::filesystem::path real_;
};

/// In the data folder. It holds the path of the config that setup last ran on.
[[nodiscard]] std::filesystem::path last_setup_file();

}  // namespace cnocl::cli
