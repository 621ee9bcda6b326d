#include "backend/engine/card_state.hpp"

#include <array>
#include <initializer_list>

namespace cnocl {
namespace {

struct Transition {
    constexpr Transition(CardEvent on, std::initializer_list<CardState> states, CardState next) : event{on}, to{next} {
        for (const CardState state : states) from.at(static_cast<std::size_t>(state)) = true;
    }

    CardEvent event;
    std::array<bool, 8> from{};
    CardState to;
};

constexpr auto transitions() {
    using enum CardState;
    using enum CardEvent;
    // clang-format off
    return std::to_array<Transition>({
        {work_came,      {resting},                                                    starting},
        {work_ran_out,   {starting, working},                                          resting},
        {batch_finished, {starting, resting, recovering, lost},                        working},
        {too_hot,        {starting, working, resting, recovering, lost},               cooling},
        {cooled,         {cooling},                                                    starting},
        {turned_off,     {starting, working, resting, cooling, recovering, lost},      off},
        {turned_on,      {off},                                                        starting},
        {starts_over,    {working},                                                    starting},
        {fault,          {starting, working, resting},                                 recovering},
        {given_up,       {recovering},                                                 lost},
        {hang,           {starting, working, resting, cooling, off, recovering, lost}, hung},
        {hang_ended,     {hung},                                                       recovering},
    });
    // clang-format on
}

}  // namespace

std::optional<CardState> next_state(CardState state, CardEvent event) {
    static constexpr auto table = transitions();
    for (const Transition& row : table) {
        if (row.event == event && row.from.at(static_cast<std::size_t>(state))) return row.to;
    }
    return std::nullopt;
}

std::string_view status_word(CardState state, bool on_trial) {
    constexpr std::array words{"starting", "mining", "idle", "cooling", "idle", "recovering", "lost", "lost"};
    return state == CardState::working && on_trial ? "tuning" : words.at(static_cast<std::size_t>(state));
}

bool CardStateMachine::apply(CardEvent event, std::string_view problem) {
    const std::scoped_lock lock{mutex_};
    const std::optional<CardState> next = next_state(state_, event);
    if (!next) return false;
    if (!problem.empty() || !is_down(*next)) problem_ = problem;
    state_ = *next;
    return true;
}

std::string CardStateMachine::problem() const {
    const std::scoped_lock lock{mutex_};
    return problem_;
}

}  // namespace cnocl
