#include "autotune/search/loss_account.hpp"

#include <algorithm>
#include <utility>

namespace cnocl::autotune {
namespace {

/// On average, the card makes at least this share of its default rate during a search.
constexpr double least_share = 0.96;

/// The large gains come early, and are worth some slow trials. After this share of the budget most candidates lose, so
/// the least rate follows the leader's, and a round of hashes is saved up before each trial.
constexpr double climbing_share = 1.0 / 3;

/// The leader mines only 4% above a least rate that follows it, so saving up one round of hashes takes 25 rounds. If
/// that is more than this share of the budget, too few trials would fit, and the least rate stays tied to the default.
constexpr double most_saving_share = 0.25;

/// Quick trials make up for later slow ones by at most this many seconds of work.
constexpr double most_credit_s = 1;

}  // namespace

void LossAccount::set_terms(const Standing& standing, TrialStage stage, double spent_s) {
    const bool is_first_call = leader_rate_ == 0;
    const double saving_s = standing.leader_hashes / standing.leader_rate / (1 - least_share);
    // The finals are not held up for the leader's sake, since they must be completed.
    const bool follows_leader = stage != TrialStage::final && spent_s >= climbing_share * budget_s_ &&
                                saving_s <= most_saving_share * budget_s_;
    if (std::exchange(follows_leader_, follows_leader) != follows_leader) surplus_ = 0;
    leader_rate_ = standing.leader_rate;
    least_rate_ = least_share * (follows_leader ? leader_rate_ : std::min(standing.usual_rate, leader_rate_));
    reserve_ = follows_leader ? standing.leader_hashes : 0;
    // A resumed search begins with a trial. Otherwise frequent interruptions could keep it saving up for ever.
    if (is_first_call) settle();
}

void LossAccount::add(double hashes, double seconds) {
    surplus_ = std::min(surplus_ + hashes - least_rate_ * seconds, reserve_ + most_credit_s * least_rate_);
}

double LossAccount::seconds_owed() const {
    return surplus_ >= reserve_ ? 0 : (reserve_ - surplus_) / (leader_rate_ - least_rate_);
}

}  // namespace cnocl::autotune
