#include "autotune/search/race.hpp"

#include <algorithm>
#include <cmath>

namespace cnocl::autotune {
namespace {

/// Two laps of one candidate disagree if they differ by more than this.
constexpr double most_change = 0.05;

/// The leader's laps may also disagree by this share of a challenger's lead, which they then cannot explain.
constexpr double most_share_of_lead = 0.25;

/// Clocks and temperatures drift by this much, however well a few laps agree.
constexpr double least_gain = 0.005;

/// A lead must also be this many times its standard error.
constexpr double least_significance = 2.5;
constexpr double lenient_significance = 0.7;

/// A lap's scatter, until there is something to estimate it from.
constexpr double assumed_noise = 0.01;

/// Stands in for a score of 0, so that a candidate which never works can be compared too.
constexpr double no_score = 1e-12;

/// What lies further back is forgotten, since a card may stay slower for good, or become quiet.
constexpr std::size_t recent_laps = 8;
constexpr std::size_t recent_changes = 64;

/// Dropping a challenger takes two comparisons, and one more for each twentieth of the laps that disagree.
constexpr double least_to_drop = 2;
constexpr double disagreement_per_comparison = 0.05;

/// Where more of the laps than this disagree, no comparison counts toward that.
constexpr double most_disagreement = 1.0 / 3;

void keep_recent(std::vector<double>& values, double value, std::size_t most) {
    values.push_back(value);
    if (values.size() > most) values.erase(values.begin());
}

double change(double one, double other) {
    return std::abs(std::log(one / other));
}

/// The standard deviation as a share, estimated so that one stray value does not count.
double scatter(std::vector<double> values) {
    const double middle = median(values);
    for (double& value : values) value = change(value, middle);
    return median(values) / 0.6745;
}

}  // namespace

double median(std::vector<double> values) {
    if (values.empty()) return 0;
    std::ranges::sort(values);
    return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

void Race::add(const std::string& candidate, double score) {
    ++laps_;
    score = std::max(score, no_score);
    std::vector<double>& own = scores_[candidate];
    const double before = own.empty() ? score : own.back();
    if (!own.empty()) keep_recent(changes_, change(score, before), recent_changes);
    keep_recent(own, score, recent_laps);
    if (candidate != leader_) {
        if (scores_.contains(leader_) && open_laps_.size() < rules_.most_between)
            open_laps_.push_back({candidate, score});
        return;
    }
    for (const Lap& lap : std::exchange(open_laps_, {})) {
        const double ratio = lap.score / std::sqrt(before * score);
        if (is_undisturbed(std::min(before, score), ratio)) compare(records_[lap.candidate], ratio);
    }
}

void Race::set_leader(const std::string& leader) {
    if (leader == leader_) return;
    records_.try_emplace(std::exchange(leader_, leader));
    for (auto& [candidate, record] : records_) record = {};
    open_laps_.clear();
}

bool Race::is_new(const std::string& challenger) const {
    return !records_.contains(challenger) && std::ranges::count(open_laps_, challenger, &Lap::candidate) == 0;
}

bool Race::is_undisturbed(double leader_score, double ratio) const {
    const double shortfall = change(leader_score, std::ranges::max(scores_.at(leader_)));
    return shortfall <= most_change || shortfall <= most_share_of_lead * std::log(ratio);
}

void Race::compare(Record& record, double ratio) const {
    keep_recent(record.ratios, ratio, recent_laps);
    // A few laps that agree prove little, so the count begins with one that does not.
    const auto disagreeing = 1 + std::ranges::count_if(changes_, [](double each) { return each > most_change; });
    const double disagreement = static_cast<double>(disagreeing) / static_cast<double>(1 + changes_.size());
    if (disagreement <= most_disagreement)
        record.weight += 1 / (least_to_drop + std::floor(disagreement / disagreement_per_comparison));
}

Race::Record Race::record(const std::string& challenger) const {
    Record record = records_.contains(challenger) ? records_.at(challenger) : Record{};
    for (const Lap& lap : open_laps_) {
        if (lap.candidate == challenger) compare(record, lap.score / scores_.at(leader_).back());
    }
    return record;
}

bool Race::shows_a_win(const Record& record) const {
    if (record.ratios.size() < rules_.least_to_win) return false;
    std::vector<double> changes = changes_;
    changes.push_back(assumed_noise);
    // For normal scatter, the median change between two laps is 0.6745 of its standard deviation.
    const double noise = std::max(median(changes) / 0.6745, scatter(record.ratios));
    const double significance = laps_ <= rules_.lenient_laps ? lenient_significance : least_significance;
    return std::log(median(record.ratios)) >
           std::max(least_gain, significance * noise / std::sqrt(record.ratios.size()));
}

bool Race::needs_leader(const std::string& challenger) const {
    if (!scores_.contains(leader_)) return true;
    if (!has_open_laps()) return !is_undisturbed(scores_.at(leader_).back(), share(challenger));
    return open_laps_.size() == rules_.most_between || has_open_win();
}

bool Race::has_open_win() const {
    return has_open_laps() && shows_a_win(record(open_laps_.back().candidate));
}

bool Race::is_ahead(const std::string& challenger) const {
    const std::vector<double> ratios = record(challenger).ratios;
    return !ratios.empty() && ratios.back() > 1;
}

bool Race::has_won(const std::string& challenger) const {
    return records_.contains(challenger) && shows_a_win(records_.at(challenger));
}

bool Race::is_dropped(const std::string& challenger) const {
    const Record its = record(challenger);
    if (its.ratios.empty() || its.ratios.back() > 1) return false;
    // It may hang the card, so one that has never given a rate gets no third try.
    const bool never_works = its.ratios.size() > 1 && std::ranges::max(scores_.at(challenger)) == no_score;
    return never_works || its.weight >= 1;
}

}  // namespace cnocl::autotune
