#include "backend/mining/status_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <ctime>
#include <nlohmann/json.hpp>
#include <random>

#include "support/files.hpp"
#include "support/log.hpp"
#include "support/os.hpp"

namespace cnocl {
namespace {

namespace fs = std::filesystem;

constexpr std::time_t longest_silence_s = 30;

fs::path lock_of(fs::path file) {
    return file.replace_extension(".lock");
}

void remove_with_lock(const fs::path& file) {
    std::error_code ignored;
    fs::remove(file, ignored);
    fs::remove(lock_of(file), ignored);
}

/// The fields that may be unknown, and are then null.
constexpr auto figures = std::to_array<std::pair<const char*, std::optional<double> CardStatus::*>>({
    {"hashes_per_s", &CardStatus::hashes_per_s},
    {"celsius", &CardStatus::celsius},
    {"hotspot_celsius", &CardStatus::hotspot_celsius},
    {"memory_celsius", &CardStatus::memory_celsius},
    {"watts", &CardStatus::watts},
    {"hashes_per_joule", &CardStatus::hashes_per_joule},
    {"fan_percent", &CardStatus::fan_percent},
    {"fan_rpm", &CardStatus::fan_rpm},
});

/// Throws if a field is of another type.
CardStatus status_from_json(const Json& card) {
    const auto text = [&](const char* key) { return optional_from<std::string>(card, key).value_or(""); };
    CardStatus status{.pid = card.at("pid"),
                      .index = optional_from<std::uint32_t>(card, "index"),
                      .pci = text("pci"),
                      .name = text("name"),
                      .algo = text("algo"),
                      .state = card.at("state"),
                      .problem = text("problem"),
                      .memory_bytes = card.at("memory_bytes"),
                      .wrong_hashes = card.at("wrong_hashes"),
                      .driver_errors = card.at("driver_errors")};
    for (const auto& [key, figure] : figures) status.*figure = optional_from<double>(card, key);
    return status;
}

/// Makes the folder that a dead link names. A link into /dev/shm is dead after each reboot.
fs::path with_target(const fs::path& folder) {
    std::error_code no_link;
    const fs::path target = fs::read_symlink(folder, no_link);
    if (!no_link && !fs::exists(folder, no_link)) std::ignore = os::make_private_folder(folder.parent_path() / target);
    return folder;
}

void read_status_file(const fs::path& file, std::vector<CardStatus>& cards) {
    if (os::FileLock{lock_of(file)}.try_lock(os::FileLock::Mode::shared)) return remove_with_lock(file);
    const Json document = parse_json(read_file(file, most_document_bytes));
    const bool silent = std::time(nullptr) - document.at("time").get<std::time_t>() > longest_silence_s;
    for (const Json& each : document.at("devices")) {
        CardStatus& card = cards.emplace_back(status_from_json(each));
        if (!silent) continue;
        card.state = "lost";
        card.problem = "the miner has not reported for half a minute, so it is stopped or frozen, or its disk is stuck";
        for (const auto& [key, figure] : figures) card.*figure = std::nullopt;
    }
}

}  // namespace

CardStatus status_of(const opencl::Description& device, std::string_view state, std::string problem) {
    return {.pid = os::process_id(),
            .index = device.index,
            .pci = device.pci,
            .name = device.product_name(),
            .state = std::string{state},
            .problem = std::move(problem)};
}

Json status_to_json(const CardStatus& status) {
    Json card{{"pid", status.pid},
              {"index", or_null(status.index)},
              {"pci", or_null(status.pci)},
              {"name", status.name},
              {"algo", or_null(status.algo)},
              {"state", status.state},
              {"problem", or_null(status.problem)},
              {"memory_bytes", status.memory_bytes},
              {"wrong_hashes", status.wrong_hashes},
              {"driver_errors", status.driver_errors}};
    for (const auto& [key, figure] : figures) card[key] = or_null(status.*figure);
    return card;
}

fs::path status_folder() {
    return os::data_folder() / "status";
}

// Processes in two containers can have the same id, so the name has a random part.
StatusFile::StatusFile(const fs::path& folder)
    : file_{with_target(folder) / fmt::format("{}-{:08x}.json", os::process_id(), std::random_device{}())},
      lock_{lock_of(file_)} {
    if (!lock_.try_lock()) throw Error{Status::file_failed, fmt::format("cannot lock {}", lock_of(file_).string())};
    std::ignore = read_statuses(folder);  // So that a miner that keeps crashing does not fill the folder.
}

StatusFile::~StatusFile() {
    remove_with_lock(file_);
}

bool StatusFile::is_in_place() const {
    std::error_code ignored;
    return fs::exists(file_, ignored) && fs::exists(lock_of(file_), ignored);
}

void StatusFile::write(const std::vector<CardStatus>& cards) const {
    Json document{{"version", 1}, {"time", std::time(nullptr)}, {"devices", Json::array()}};
    for (const CardStatus& card : cards) document["devices"].push_back(status_to_json(card));
    replace_file(file_, json_text(document, 2));
}

std::vector<CardStatus> read_statuses(const fs::path& folder) {
    std::vector<CardStatus> cards;
    std::error_code no_folder;
    for (const fs::directory_entry& entry : fs::directory_iterator{folder, no_folder}) {
        try {
            if (entry.path().extension() == ".json") read_status_file(entry.path(), cards);
        } catch (const std::exception&) {
            if (fs::exists(entry.path(), no_folder))
                log::warning("{} cannot be read, and is passed over", entry.path().string());
        }
    }
    std::erase_if(cards, [all = cards](const CardStatus& card) {
        return card.state == "unused" && std::ranges::any_of(all, [&](const CardStatus& other) {
                   return other.is_held() && other.index == card.index && other.pci == card.pci;
               });
    });
    std::ranges::sort(cards, {}, [](const CardStatus& card) {
        return std::pair{card.pid, card.index.value_or(UINT32_MAX)};
    });
    return cards;
}

}  // namespace cnocl
