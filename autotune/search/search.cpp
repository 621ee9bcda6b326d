#include "autotune/search/search.hpp"

#include <algorithm>
#include <cmath>

namespace cnocl::autotune {
namespace {

/// The knobs are tried again only if the best score has grown by at least this factor.
constexpr double real_gain = 1.005;

/// A knob is not tried again if each of its values scored within 2% of the best so far, or below 70% of it.
constexpr double tie = 0.02;
constexpr double hopeless = 0.7;

/// The first axes (intensity, streams, vendor paths) are always tried again: their best values depend on all others.
constexpr std::ptrdiff_t pervasive_axes = 3;

/// A local search. It tries ever larger changes to the leader (the best candidate so far), and returns to small ones
/// after a gain. Every call replays it from the start on the recorded scores, and collects the candidates that have
/// none.
class Search {
public:
    Search(const Space& space, const Scores& scores, std::size_t count)
        : space_{space}, scores_{scores}, count_{count} {}

    std::vector<Candidate> run() {
        score(space_.start());
        // The first walk takes double steps. They reach the large gains sooner, and pass neighbours that only tie.
        for (std::ptrdiff_t stride = 2; !done(); stride = 1) {
            const double before = leader().mean;
            walk_axes(stride);
            grow();
            walk_partners();
            if (leader().mean <= before * real_gain) try_each_value();
            if (leader().mean <= before * real_gain && !try_pairs()) break;
        }
        return wanted_;
    }

private:
    struct Seen {
        Candidate candidate;
        const std::vector<double>* scores = nullptr;
        std::size_t used = 0;
        double mean = 0;
    };

    /// The leader with another value on one axis.
    struct Change {
        const Axis* axis = nullptr;
        Candidate candidate;
        double score = 0;
    };

    [[nodiscard]] bool done() const { return wanted_.size() >= count_; }

    Seen& leader() {
        return *std::max_element(seen_.begin(), seen_.end(), [](auto& a, auto& b) { return a.mean < b.mean; });
    }

    /// Takes the candidate's next score into its mean, if there is one.
    bool measure(Seen& seen) {
        if (seen.scores == nullptr || seen.used == seen.scores->size()) {
            if (!done()) wanted_.push_back(seen.candidate);
            return false;
        }
        const double score = (*seen.scores)[seen.used++];
        const bool ever_failed = std::ranges::count(*seen.scores, 0.0) > 0;
        seen.mean = ever_failed ? 0 : seen.mean + (score - seen.mean) / static_cast<double>(seen.used);
        return true;
    }

    double score(const Candidate& candidate) {
        const auto [place, is_new] = places_.try_emplace(space_.identity(candidate), seen_.size());
        if (is_new) {
            const auto found = scores_.find(place->first);
            measure(seen_.emplace_back(Seen{candidate, found == scores_.end() ? nullptr : &found->second}));
        }
        return seen_[place->second].mean;
    }

    /// The best of many noisy scores is partly luck, and would block real gains: a leader is measured twice.
    void confirm_leader() {
        while (leader().mean > 0 && leader().used < 2 && measure(leader())) {
        }
    }

    /// Takes steps along the axis while that gains, and returns whether any did. A step that would pass the highest
    /// value ends there.
    bool climb(Candidate from, const Axis& axis, std::ptrdiff_t step) {
        const std::ptrdiff_t last = std::ssize(axis.values) - 1;
        const auto start = static_cast<std::ptrdiff_t>(space_.position(from, axis));
        bool gained = false;
        for (std::ptrdiff_t at = start + step; at >= 0 && at < last + std::abs(step); at += step) {
            const std::uint32_t value = axis.values[static_cast<std::size_t>(std::min(at, last))];
            const std::optional<Candidate> next = space_.with(from, axis, value);
            if (!next || space_.identity(*next) == space_.identity(from)) continue;
            if (const double here = score(from); score(*next) <= here) break;
            from = *next;
            gained = true;
        }
        return gained;
    }

    /// Steps up the axis while that gains, or else down.
    void walk(const Candidate from, const Axis& axis, std::ptrdiff_t stride = 1) {
        if (!climb(from, axis, stride)) climb(from, axis, -stride);
    }

    /// A larger work-group may lose only because a stream then has too few for all compute units. Half the streams with
    /// groups of twice the size keep their number.
    void merge_streams() {
        const Candidate from = leader().candidate;
        const std::optional<Candidate> fewer = space_.with_offered(from, "streams", (from.streams + 1) / 2);
        if (!fewer || fewer->streams == from.streams) return;
        if (const auto merged = space_.with_offered(*fewer, "worksize", 2 * from.settings.worksize)) score(*merged);
    }

    /// Banked tables in fill and fold may be faster only with both a large work-group and vendor paths. Changing one
    /// knob at a time would never get there, so this changes all three at once.
    void try_banked_fill() {
        const std::optional<Candidate> banked =
            space_.with_offered(leader().candidate, "fill_tables", static_cast<std::uint32_t>(Tables::banked));
        if (!banked) return;
        const std::uint32_t fill_worksize = std::max(large_fill, banked->settings.fill_worksize);
        const Candidate large = space_.with_or_unchanged(*banked, "fill_worksize", fill_worksize);
        score(space_.with_or_unchanged(large, "vendor_paths", 1));
    }

    /// The candidates that differ from `from` on this axis alone.
    [[nodiscard]] std::vector<Candidate> others(const Candidate& from, const Axis& axis) const {
        std::vector<Candidate> list;
        for (const std::uint32_t value : axis.values) {
            if (value == axis.values[space_.position(from, axis)]) continue;
            if (const auto other = space_.with(from, axis, value)) list.push_back(*other);
        }
        return list;
    }

    void try_axis(const Candidate& from, const Axis& axis) {
        for (const Candidate& other : others(from, axis)) score(other);
    }

    /// Returns whether the knob is worth a second look.
    bool walk_axis(const Axis& axis, std::ptrdiff_t stride) {
        const double before = leader().mean;
        const auto known = std::ssize(seen_);
        if (axis.knob->names.empty() && axis.values.size() > 3) {  // Numbers, and too many to try them all.
            walk(leader().candidate, axis, stride);
        } else {
            try_axis(leader().candidate, axis);
        }
        // A size that fills the last wave of work-groups only partly is slow and ends a walk. Double steps pass it.
        if (axis.knob->key == "intensity") climb(leader().candidate, axis, 2);
        if (axis.knob->key == "worksize") merge_streams();
        if (axis.knob->key == "fill_tables") try_banked_fill();
        return std::any_of(seen_.begin() + known, seen_.end(), [&](const Seen& each) {
            return each.mean > hopeless * before && std::abs(each.mean - before) > tie * before;
        });
    }

    /// Each knob in turn. After a gain, those that made a difference may have another best value, and those that gained
    /// most are looked at first.
    void walk_axes(std::ptrdiff_t stride) {
        const double before = leader().mean;
        std::multimap<double, const Axis*, std::greater<>> again;
        for (const Axis& axis : space_.axes()) {
            const double so_far = leader().mean;
            if (walk_axis(axis, stride) || &axis - space_.axes().data() < pervasive_axes) {
                again.emplace(leader().mean - so_far, &axis);
            }
        }
        confirm_leader();
        if (leader().mean <= before * real_gain) return;
        for (const auto& [gain, axis] : again) walk_axis(*axis, 1);
        confirm_leader();
    }

    /// Raises intensity and worksize together, since each may be faster only with the other.
    void grow() {
        const Axis& intensity = space_.axis("intensity");
        const std::size_t above = space_.position(leader().candidate, intensity) + 1;
        if (above == intensity.values.size()) return;
        if (const auto larger = space_.with(leader().candidate, intensity, intensity.values[above]))
            walk(*larger, space_.axis("worksize"));
    }

    /// A value may have lost only because its partner knob was set for another value, so this searches the partner
    /// for each value. The largest go first, since that happens to them most.
    void walk_partners() {
        for (const Axis& axis : space_.axes()) {
            if (axis.partner.empty()) continue;
            std::vector<Candidate> list = others(leader().candidate, axis);
            std::reverse(list.begin(), list.end());
            for (const Candidate& other : list) walk(other, space_.axis(axis.partner));
        }
        confirm_leader();
    }

    /// Tries the values that walk() missed, as it stops at the first one that is slower.
    void try_each_value() {
        for (const Axis& axis : space_.axes()) try_axis(leader().candidate, axis);
        confirm_leader();
    }

    /// Changes two knobs at once, beginning with the changes that lost least alone. Returns at the first gain.
    bool try_pairs() {
        const Seen before = leader();
        std::vector<Change> changes;
        for (const Axis& axis : space_.axes()) {
            for (const Candidate& other : others(before.candidate, axis)) {
                if (space_.identity(other) == space_.identity(before.candidate)) continue;
                changes.push_back({&axis, other, score(other)});
            }
        }
        std::multimap<double, std::pair<const Change*, const Change*>, std::greater<>> pairs;
        for (const Change& one : changes) {
            for (const Change& other : changes) {
                if (one.axis < other.axis) pairs.emplace(one.score * other.score, std::pair{&one, &other});
            }
        }
        for (const auto& [unused, pair] : pairs) {
            if (done()) break;
            const Axis& axis = *pair.second->axis;
            const std::uint32_t value = axis.values[space_.position(pair.second->candidate, axis)];
            if (const auto both = space_.with(pair.first->candidate, axis, value)) score(*both);
            confirm_leader();
            if (leader().mean > before.mean * real_gain) return true;
        }
        return false;
    }

    const Space& space_;
    const Scores& scores_;
    std::size_t count_;
    std::vector<Seen> seen_;
    std::map<std::string, std::size_t> places_;  ///< In seen_, by identity.
    std::vector<Candidate> wanted_;
};

}  // namespace

std::vector<Candidate> propose(const Space& space, const Scores& scores, std::size_t count) {
    return Search{space, scores, count}.run();
}

}  // namespace cnocl::autotune
