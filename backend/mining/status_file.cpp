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

Json figure_json(const std::optional<double>& figure) {
    return figure ? Json(*figure) : Json();
}

Json name_json(const std::string& text) {
    return text.empty() ? Json() : Json(text);
}

/// Throws if a field is missing or of another type.
CardStatus status_from_json(const Json& card) {
    const auto text = [&](const char* key) { return card.at(key).is_null() ? "" : card.at(key).get<std::string>(); };
    const auto figure = [&](const char* key) {
        return card.at(key).is_null() ? std::nullopt : std::optional{card.at(key).get<double>()};
    };
    const auto state = std::ranges::find(card_state_names, text("state")) - card_state_names.begin();
    return {.pid = card.at("pid"),
            .index = card.at("index"),
            .pci = text("pci"),
            .name = text("name"),
            .algo = text("algo"),
            .state = std::min(static_cast<CardState>(state), CardState::lost),
            .hashes_per_s = figure("hashes_per_s"),
            .memory_bytes = card.at("memory_bytes"),
            .wrong_hashes = card.at("wrong_hashes"),
            .driver_errors = card.at("driver_errors"),
            .celsius = figure("celsius"),
            .watts = figure("watts"),
            .fan_percent = figure("fan_percent")};
}

void read_status_file(const fs::path& file, std::vector<CardStatus>& cards) {
    if (os::FileLock{lock_of(file)}.try_lock(os::FileLock::Mode::shared)) return remove_with_lock(file);
    const Json document = parse_json(read_file(file, most_document_bytes));
    const bool silent = std::time(nullptr) - document.at("time").get<std::time_t>() > longest_silence_s;
    for (const Json& each : document.at("devices")) {
        CardStatus& card = cards.emplace_back(status_from_json(each));
        if (!silent) continue;
        card.state = CardState::lost;
        card.hashes_per_s = card.celsius = card.watts = card.fan_percent = std::nullopt;
    }
}

}  // namespace

Json status_to_json(const CardStatus& status) {
    return {{"pid", status.pid},
            {"index", status.index},
            {"pci", name_json(status.pci)},
            {"name", status.name},
            {"algo", name_json(status.algo)},
            {"state", name(status.state)},
            {"hashes_per_s", figure_json(status.hashes_per_s)},
            {"memory_bytes", status.memory_bytes},
            {"wrong_hashes", status.wrong_hashes},
            {"driver_errors", status.driver_errors},
            {"celsius", figure_json(status.celsius)},
            {"watts", figure_json(status.watts)},
            {"fan_percent", figure_json(status.fan_percent)}};
}

fs::path status_folder() {
    return os::data_folder() / "status";
}

// Processes in two containers can have the same id, so the name has a random part.
StatusFile::StatusFile(const fs::path& folder)
    : file_{folder / fmt::format("{}-{:08x}.json", os::process_id(), std::random_device{}())}, lock_{lock_of(file_)} {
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
    std::ranges::sort(cards, {}, [](const CardStatus& card) { return std::pair{card.pid, card.index}; });
    return cards;
}

}  // namespace cnocl
