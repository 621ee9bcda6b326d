#pragma once

#include <cstdint>

#include "autotune/search/trial.hpp"

namespace cnocl::autotune {

/// Limits what a search costs while mining. It counts the hashes made beyond a least rate, and says how long the card
/// must mine with the leader (the best candidate so far) before the next trial.
class LossAccount {
public:
    struct Standing {
        double usual_rate = 0;  ///< The default's.
        double leader_rate = 0;
        std::uint32_t leader_hashes = 0;  ///< In flight.
    };

    explicit LossAccount(double budget_s) : budget_s_{budget_s} {}

    /// Sets the least rate for a trial of that stage, `spent_s` into the budget. Until the first call there is none.
    void set_terms(const Standing& standing, TrialStage stage, double spent_s);

    void add(double hashes, double seconds);

    /// Zero if the next trial may start.
    [[nodiscard]] double seconds_owed() const;

    /// The card has mined for the time owed.
    void settle() { surplus_ = reserve_; }

private:
    double budget_s_;
    bool follows_leader_ = false;
    double leader_rate_ = 0;
    double least_rate_ = 0;
    double reserve_ = 0;  ///< The surplus that must be there before a trial.
    double surplus_ = 0;
};

}  // namespace cnocl::autotune
