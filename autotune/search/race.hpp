#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <utility>
#include <vector>

namespace cnocl::autotune {

/// The middle value, or 0 if there is none.
[[nodiscard]] double median(std::vector<double> values);

/// The one rule by which candidates are compared. Other programs and heat slow a card at any time, so a challenger's
/// lap is compared only with the leader's laps before and after it. If either falls short of the other, or of any of
/// the leader's recent laps, the card was disturbed, and the comparison is void. Candidates go by Space::identity().
class Race {
public:
    struct Rules {
        std::size_t most_between = 0;  ///< Challengers' laps between two of the leader's.
        std::size_t least_to_win = 0;  ///< Comparisons.
        std::size_t lenient_laps = 0;  ///< For this many laps, a lead that noise may well explain wins too.
    };

    Race(const Rules& rules, std::string leader) : rules_{rules}, leader_{std::move(leader)} {}

    /// A lap that gave no rate scores 0.
    void add(const std::string& candidate, double score);

    /// With another leader, all comparisons begin anew.
    void set_leader(const std::string& leader);

    /// Whether the leader must run before this challenger: its lap is due, may confirm a win, or was disturbed.
    [[nodiscard]] bool needs_leader(const std::string& challenger) const;

    /// Whether some laps still wait for the leader's lap after them. Until then they count against the one before.
    [[nodiscard]] bool has_open_laps() const { return !open_laps_.empty(); }

    /// Whether the latest challenger wins if the leader's next lap is like its last.
    [[nodiscard]] bool has_open_win() const;

    /// Whether it has yet to be compared with any leader.
    [[nodiscard]] bool is_new(const std::string& challenger) const;

    /// Its score as a share of the leader's: the median of its comparisons, or 0 if it has none.
    [[nodiscard]] double share(const std::string& challenger) const { return median(record(challenger).ratios); }

    /// Whether its latest comparison was in its favour.
    [[nodiscard]] bool is_ahead(const std::string& challenger) const;

    /// Whether it leads by more than half a percent, and by more than noise explains. An open lap proves nothing.
    [[nodiscard]] bool has_won(const std::string& challenger) const;

    /// Whether it is behind after so many comparisons that other programs cannot have spoiled them all. That is two on
    /// a card that has long been quiet, and more the more laps were disturbed. On a very busy card none are enough.
    [[nodiscard]] bool is_dropped(const std::string& challenger) const;

private:
    struct Lap {
        std::string candidate;
        double score = 0;
    };

    /// A challenger's comparisons with the leader.
    struct Record {
        std::vector<double> ratios;
        double weight = 0;  ///< At 1 there have been enough to drop it.
    };

    void compare(Record& record, double ratio) const;
    [[nodiscard]] Record record(const std::string& challenger) const;  ///< With its open laps.
    [[nodiscard]] bool is_undisturbed(double leader_score, double ratio) const;
    [[nodiscard]] bool shows_a_win(const Record& record) const;

    Rules rules_;
    std::string leader_;
    std::size_t laps_ = 0;
    std::map<std::string, std::vector<double>> scores_;  ///< The recent ones of each candidate.
    std::vector<double> changes_;                        ///< From each candidate's lap to its next, as shares.
    std::vector<Lap> open_laps_;
    std::map<std::string, Record> records_;
};

}  // namespace cnocl::autotune
