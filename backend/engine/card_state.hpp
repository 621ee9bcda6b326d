#pragma once

#include <atomic>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

namespace cnocl {

enum class CardState {
    starting,    ///< It has work, and has finished no batch since it began or last paused.
    working,     ///< It finishes batches.
    resting,     ///< It has no work.
    cooling,     ///< It is too hot.
    off,         ///< There is no plan for the algorithm that is due.
    recovering,  ///< It has had a fault, and has finished no batch since.
    lost,        ///< Recovery has run out of cures, but keeps trying.
    hung,        ///< A launch or a driver call has outlasted its deadline.
};

enum class CardEvent {
    work_came,
    work_ran_out,
    batch_finished,
    too_hot,
    cooled,
    turned_off,
    turned_on,
    starts_over,  ///< With another algorithm, or after settings on trial have failed.
    fault,
    given_up,
    hang,
    hang_ended,
};

/// Nothing if the event does not change this state.
[[nodiscard]] std::optional<CardState> next_state(CardState state, CardEvent event);

/// Whether a fault keeps the card from working.
[[nodiscard]] constexpr bool is_faulty(CardState state) {
    return state == CardState::recovering || state == CardState::lost || state == CardState::hung;
}

/// Whether anything does: a fault, its heat or its config.
[[nodiscard]] constexpr bool is_down(CardState state) {
    return is_faulty(state) || state == CardState::cooling || state == CardState::off;
}

/// The word that the log and `cnocl status` have for it.
[[nodiscard]] std::string_view status_word(CardState state, bool on_trial);

/// One card's state. All who need it read it here, and keep no copy. Thread-safe.
class CardStateMachine {
public:
    /// Returns whether the state changed. `problem` is a sentence on why the card is down, for the events that put it
    /// so.
    bool apply(CardEvent event, std::string_view problem = {});

    [[nodiscard]] CardState state() const { return state_; }

    /// Empty unless the card is down.
    [[nodiscard]] std::string problem() const;

private:
    mutable std::mutex mutex_;
    std::atomic<CardState> state_ = CardState::starting;
    std::string problem_;
};

}  // namespace cnocl
