#pragma once

#include <mutex>
#include <string>
#include <utility>

#include "backend/engine/plan_table.hpp"
#include "backend/plan/device_selection.hpp"

namespace cnocl {

/// A card whose planner follows the config and the tuned results as they are edited. Thread-safe.
class LiveSettings {
public:
    explicit LiveSettings(Card card) : card_{std::move(card)}, seen_{card_.stamp} {}

    /// With the last settings that were sound.
    [[nodiscard]] Card card() const;

    /// If the files have changed, and have stayed so since the call before, gives the table their plans. A broken file
    /// is logged once, and changes nothing.
    void refresh(PlanTable& plans);

private:
    mutable std::mutex mutex_;
    Card card_;
    std::string seen_;  ///< The files' stamp at the call before. An editor may still have been writing then.
};

}  // namespace cnocl
