#include "backend/xmrig/rig.hpp"

#include <algorithm>
#include <utility>

#include "backend/config/config_file.hpp"
#include "backend/plan/host_batch.hpp"
#include "support/log.hpp"
#include "support/per_process.hpp"

namespace cnocl::xmrig {
namespace {

CardStatus missing_status(const opencl::Description& device, std::string problem) {
    CardStatus status = status_of(device, "missing", std::move(problem));
    status.index.reset();
    return status;
}

}  // namespace

Rig& Rig::get() {
    return per_process<Rig>([](const Rig* inherited) { return new Rig{inherited}; });
}

// The threads wait a second before their first step, by when XMRig has forked if it is going to.
Rig::Rig(const Rig* inherited) : had_driver_{opencl::driver_is_loaded()} {
    if (inherited != nullptr && inherited->had_driver_) {
        problem_ =
            "XMRig's own OpenCL started the driver before XMRig went into the background, and no card can mine after "
            "that; set \"background\" to true in its config and run cnocl setup on it, or stay in the foreground";
        log::write(log::Level::error, problem_);
    } else {
        if (watch_.fault()) log::write_lines(log::Level::error, watch_.fault()->what());
        refresh();
        thread_.emplace(std::chrono::seconds{1}, [this] { refresh(); });
    }
    status_.emplace([this] { return statuses(); });
}

void Rig::refresh() {
    const bool new_devices = search_.refresh();
    const auto [new_config, new_tuned] = watch_.refresh();
    const std::string fault = watch_.fault() ? watch_.fault()->what() : "";

    const std::scoped_lock lock{mutex_};
    const bool new_fault = std::exchange(config_fault_, fault) != fault;
    const bool new_choice = new_devices || new_config || (new_fault && !watch_.has_sound_config());
    if (new_devices) take_devices();
    if (new_choice) choose();
    const auto roomier =
        std::ranges::count_if(slots_, [](const auto& slot) { return slot.second.card->should_plan_again(); });
    if (new_choice || new_tuned || roomier > 0) plan();
}

void Rig::take_devices() {
    const auto& [found, gone, problem] = search_.result();
    for (const opencl::Description& device : problem.empty() ? found : gone) {
        Slot& slot = slots_[device.index];
        if (!slot.card) slot.card = std::make_shared<MinedCard>(opencl::Device{{}, device}, false);
    }
    for (auto& [index, slot] : slots_) {
        slot.absence = problem.empty() ? "it is not among the cards that were found later; restart the miner" : problem;
        for (const opencl::Description& device : found) {
            if (!is_same_card(device, slot.card->description())) continue;
            slot.absence.clear();
            slot.card->describe_anew(device);
        }
    }
}

/// Works out which cards the config wants. If it cannot say, those that would mine without a config are offered.
void Rig::choose() {
    std::vector<opencl::Description> devices;
    for (const auto& [index, slot] : slots_) devices.push_back(slot.card->description());
    problem_ = search_.result().problem;
    if (devices.empty()) return;

    std::vector<std::size_t> wanted;
    try {
        if (!watch_.has_sound_config()) throw Error{watch_.fault().value()};
        wanted = choose_devices(devices, watch_.settings().config, {});
    } catch (const Error& error) {
        if (watch_.has_sound_config()) log::write(log::Level::error, error.what());
        if (problem_.empty()) problem_ = error.what();
    }
    const std::vector<std::size_t> offered =
        wanted.empty() && device_count_ == 0 ? choose_devices(devices, {}, {}) : wanted;
    for (std::size_t position = 0; position < devices.size(); ++position) {
        Slot& slot = slots_.at(devices[position].index);
        slot.is_wanted = std::ranges::count(wanted, position) > 0;
        slot.is_offered = slot.is_offered || std::ranges::count(offered, position) > 0;
        if (slot.is_offered) device_count_ = std::max(device_count_.load(), devices[position].index + 1);
    }
    list_absent(devices);
}

void Rig::list_absent(const std::vector<opencl::Description>& devices) {
    const Config& config = watch_.settings().config;
    absent_.clear();
    for (const ConfigEntry& entry : config.entries) {
        const auto is_named = [&](const opencl::Description& device) { return selects(entry.device, device); };
        const bool is_listed = std::ranges::count(absent_, entry.device, &CardStatus::name) > 0;
        if (!entry.enabled || is_listed || std::ranges::any_of(devices, is_named)) continue;
        absent_.push_back(missing_status({.device_name = entry.device}, unmatched_text(entry, devices)));
    }
    for (const opencl::Description& gone : search_.result().gone) {
        const auto names_it = [&](const CardStatus& named) { return selects(named.name, gone); };
        const bool has_slot =
            std::ranges::any_of(devices, [&](const auto& device) { return is_same_card(device, gone); });
        if (has_slot || leaves_alone(config, gone) || std::ranges::any_of(absent_, names_it)) continue;
        absent_.push_back(missing_status(gone,
                                         "it was there before; check its power and its riser and restart the miner, "
                                         "or if it is gone for good, run cnocl setup --force"));
    }
}

void Rig::plan() {
    for (const auto& [index, slot] : slots_) {
        if (!slot.absence.empty()) {
            slot.card->hold_back({Status::no_device, slot.absence});
        } else if (!watch_.has_sound_config()) {
            slot.card->hold_back(watch_.fault().value());
        } else {
            slot.card->follow(watch_.settings());
        }
    }
}

std::shared_ptr<MinedCard> Rig::card(std::uint32_t index) {
    const std::scoped_lock lock{mutex_};
    const auto found = slots_.find(index);
    return found != slots_.end() && found->second.is_offered ? found->second.card : nullptr;
}

std::string Rig::problem() {
    const std::scoped_lock lock{mutex_};
    return problem_;
}

/// `mined` is what the other cards work on. Nothing for a card that nobody wants.
std::optional<CardStatus> Rig::status_without_work(Slot& slot, const Algorithm* mined) {
    constexpr std::chrono::seconds longest_change{3};  // XMRig ends its threads when it changes the algorithm.
    const opencl::Description& device = slot.card->description();
    if (!slot.is_wanted) return std::nullopt;
    try {
        const bool is_off = mined != nullptr && slot.card->planner()(*mined).streams.empty();
        if (is_off || Clock::now() - slot.used_at < longest_change) return status_of(device, "idle", "");
    } catch (const Error& error) {
        return status_of(device, "unused", error.what());
    }
    if (mined == nullptr) {
        return status_of(
            device, "unused",
            "the miner has no CryptoNight job from its pool, or its config lists no card; see its log, and "
            "run cnocl setup on its config");
    }
    const std::string cause = fmt::format(
        "the miner's config or its flag --cuda-devices leaves it out. To use it, add it to that flag, or run cnocl "
        R"(setup --device all on that config, and restart the miner. To leave it off, add {{"device": {}, )"
        R"("enabled": false}} to "devices" in {})",
        selector_text(device), config_path(std::nullopt).string());
    if (!std::exchange(slot.is_logged_idle, true)) log::info("{} is idle, since {}", label(device), cause);
    return status_of(device, "unused", cause);
}

std::vector<CardStatus> Rig::statuses() {
    const std::scoped_lock lock{mutex_};
    std::map<std::uint32_t, std::optional<CardStatus>> working;
    const Algorithm* mined = nullptr;
    for (auto& [index, slot] : slots_) {
        const std::optional<CardStatus>& status = working[index] = slot.card->status();
        if (status) slot.used_at = Clock::now();
        if (status && !status->algo.empty()) mined = find_algorithm(status->algo);
    }

    std::vector<CardStatus> cards;
    for (auto& [index, slot] : slots_) {
        std::optional<CardStatus> status = working[index] ? working[index] : status_without_work(slot, mined);
        if (slot.is_offered && !slot.absence.empty()) {
            status = status_of(slot.card->description(), "missing", slot.absence);
        } else if (slot.is_offered && !problem_.empty()) {
            status = status_of(slot.card->description(), "unused", problem_);
        }
        if (status && status->problem.empty()) status->problem = config_fault_;
        if (status) cards.push_back(*status);
    }
    if (cards.empty() && !problem_.empty()) cards.push_back(missing_status({.device_name = "every card"}, problem_));
    cards.insert(cards.end(), absent_.begin(), absent_.end());
    return cards;
}

}  // namespace cnocl::xmrig
