#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "backend/config/json.hpp"
#include "support/file_lock.hpp"

/// How mining processes tell `cnocl status` about their cards: through a small file each, and no socket.
namespace cnocl {

/// What a card's `state` can be. The last two are for cards that have no engine.
inline constexpr std::array<std::string_view, 9> status_words{"starting",   "tuning", "mining", "idle",   "cooling",
                                                              "recovering", "lost",   "unused", "missing"};

struct CardStatus {
    std::uint32_t pid = 0;
    std::optional<std::uint32_t> index;  ///< A card that is missing may have none.
    std::string pci;
    std::string name;
    std::string algo;
    std::string state;
    std::string problem;  ///< A sentence, if there is one.
    std::optional<double> hashes_per_s;
    std::uint64_t memory_bytes = 0;
    std::uint64_t wrong_hashes = 0;
    std::uint64_t driver_errors = 0;
    std::optional<double> celsius;
    std::optional<double> hotspot_celsius;
    std::optional<double> memory_celsius;
    std::optional<double> watts;
    std::optional<double> hashes_per_joule;
    std::optional<double> fan_percent;
    std::optional<double> fan_rpm;

    /// Whether the card should mine, and will not until someone does something.
    [[nodiscard]] bool needs_help() const { return state == "lost" || state == "unused" || state == "missing"; }

    /// Whether the process has an engine on the card.
    [[nodiscard]] bool is_held() const { return state != "unused" && state != "missing"; }
};

/// For a card of this process, with no figures yet.
[[nodiscard]] CardStatus status_of(const opencl::Description& device, std::string_view state, std::string problem);

/// What is unknown becomes null.
[[nodiscard]] Json status_to_json(const CardStatus& status);

/// In the user's data folder.
[[nodiscard]] std::filesystem::path status_folder();

/// One process's file. A lock beside it shows that the process is alive, since the system frees it when it dies.
class StatusFile {
public:
    /// Throws Error (file_failed), as write() does.
    explicit StatusFile(const std::filesystem::path& folder);
    ~StatusFile();
    StatusFile(const StatusFile&) = delete;
    StatusFile& operator=(const StatusFile&) = delete;

    /// False once someone has removed its lock, so that the process would pass for dead.
    [[nodiscard]] bool is_in_place() const;

    /// Replaces the file in one step.
    void write(const std::vector<CardStatus>& cards) const;

private:
    std::filesystem::path file_;
    os::FileLock lock_;
};

/// The cards of this user's running miners, by process and index. The cards of a process that has not written for
/// half a minute count as lost. A card is not unused if another process has it.
/// Files that dead processes left behind are removed.
[[nodiscard]] std::vector<CardStatus> read_statuses(const std::filesystem::path& folder = status_folder());

}  // namespace cnocl
