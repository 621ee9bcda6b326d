#include "backend/mining/live_settings.hpp"

#include "support/error.hpp"
#include "support/log.hpp"

namespace cnocl {

Card LiveSettings::card() const {
    const std::scoped_lock lock{mutex_};
    return card_;
}

// The files are read outside the lock, so that a disk that is stuck holds up nobody else.
void LiveSettings::refresh(PlanTable& plans) {
    Card edited = card();
    const std::string stamp = settings_stamp(edited.choice);
    {
        const std::scoped_lock lock{mutex_};
        if (std::exchange(seen_, stamp) != stamp || stamp == card_.stamp) return;
    }
    edited.stamp = stamp;
    try {
        Planner planner = fresh_planner(edited);
        plans.set_planner(planner);
        edited.planner = std::move(planner);
    } catch (const Error& error) {
        for (const std::string_view line : split_words(error.what(), "\n")) log::write(log::Level::error, line);
        log::warning("{} keeps its settings until the config is mended", label(edited.device.description));
    }
    const std::scoped_lock lock{mutex_};
    card_ = std::move(edited);
}

}  // namespace cnocl
