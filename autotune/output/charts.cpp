#include "autotune/output/charts.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "autotune/output/progress.hpp"

namespace cnocl::autotune {
namespace {

using Series = std::vector<Standing>;

/// Groups of two or more candidates that differ only on this axis. The groups, and each group's members, are best
/// first.
std::vector<Series> series_along(const Summary& summary, const Axis& axis, TrialStage stage) {
    const Space& space = summary.space;
    std::map<std::vector<std::size_t>, std::size_t> places;
    std::vector<Series> list;
    for (const Standing& each : History{summary.space, summary.objective, summary.trials}.standings(stage)) {
        if (each.status != TrialStatus::ok || each.score == 0) continue;
        std::vector<std::size_t> rest;
        for (const Axis& other : space.axes()) {
            if (other.knob != axis.knob) rest.push_back(space.position(each.candidate, other));
        }
        const auto [place, is_new] = places.try_emplace(rest, list.size());
        (is_new ? list.emplace_back() : list[place->second]).push_back(each);
    }
    std::erase_if(list, [](const Series& series) { return series.size() < 2; });
    return list;
}

/// Places values in the intensity chart: hashes on a logarithmic scale, and rates from zero.
struct Frame {
    static constexpr double left = 76;
    static constexpr double right = 930;
    static constexpr double top = 28;
    static constexpr double bottom = 310;

    std::set<std::uint32_t> hashes;
    double rate_step = 0;
    int rate_steps = 0;

    explicit Frame(std::span<const Trial> trials) {
        double most = 0;
        for (const Trial& trial : trials) {
            if (trial.status != TrialStatus::ok) continue;
            hashes.insert(trial.candidate.hashes());
            most = std::max(most, trial.hashes_per_s * 1.03);
        }
        const double decade = std::pow(10, std::floor(std::log10(most / 2)));
        rate_step = decade * (most > 12 * decade ? 5 : most > 6 * decade ? 2 : 1);
        rate_steps = static_cast<int>(std::ceil(most / rate_step));
    }

    [[nodiscard]] double x(std::uint32_t count) const {
        const double least = *hashes.begin() / 1.15;
        return std::lerp(left, right, std::log(count / least) / std::log(*hashes.rbegin() * 1.15 / least));
    }

    [[nodiscard]] double y(double rate) const { return std::lerp(bottom, top, rate / (rate_step * rate_steps)); }
};

std::string text_at(double x, double y, std::string_view anchor, std::string_view text) {
    return fmt::format(R"(<text x="{:.1f}" y="{:.1f}" text-anchor="{}">{}</text>)", x, y, anchor, text);
}

std::string scales(const Frame& frame) {
    std::string svg =
        text_at(Frame::left - 8, 12, "end", "H/s") +
        text_at((Frame::left + Frame::right) / 2, 354, "middle", "hashes in flight (streams x intensity)");
    for (int step = 0; step <= frame.rate_steps; ++step) {
        const double rate = step * frame.rate_step;
        svg += fmt::format(R"(<path class="grid" d="M{} {:.1f}H{}"/>)", Frame::left, frame.y(rate), Frame::right);
        svg += text_at(Frame::left - 8, frame.y(rate) + 4, "end", fmt::format("{:.7g}", rate));
    }
    double free_from = 0;
    for (const std::uint32_t count : frame.hashes) {
        if (frame.x(count) < free_from) continue;
        svg += text_at(frame.x(count), Frame::bottom + 20, "middle", std::to_string(count));
        free_from = frame.x(count) + 52;
    }
    return svg;
}

std::string curve(const Frame& frame, Series series, TrialStage stage) {
    std::sort(series.begin(), series.end(),
              [](const Standing& a, const Standing& b) { return a.candidate.hashes() < b.candidate.hashes(); });
    std::string points;
    for (const Standing& each : series) {
        points += fmt::format("{:.1f},{:.1f} ", frame.x(each.candidate.hashes()), frame.y(each.hashes_per_s));
    }
    return fmt::format(R"(<polyline class="{}" points="{}"/>)", name_of(stage), points);
}

std::string dot(const Frame& frame, const Candidate& candidate, double rate, std::string_view kind,
                const Candidate& baseline) {
    return fmt::format(R"(<circle class="{}" cx="{:.1f}" cy="{:.1f}" r="{}"><title>{} H/s: {}</title></circle>)", kind,
                       frame.x(candidate.hashes()), frame.y(rate),
                       kind == "best"      ? 10
                       : kind == "default" ? 7
                                           : 4,
                       rate_text(rate), describe(candidate, baseline));
}

}  // namespace

Effects effects(const Summary& summary, const Knob& knob) {
    const History history{summary.space, summary.objective, summary.trials};
    Effects found;
    double best = 0;
    for (const TrialStage stage : {TrialStage::screen, TrialStage::full}) {
        for (const Standing& each : history.standings(stage)) {
            if (each.status != TrialStatus::ok || each.score == 0) continue;
            if (!knob.matters(summary.space.algorithm(), each.candidate.settings)) continue;
            double& score = found[each.candidate.get(knob)];
            score = std::max(score, each.score);
            best = std::max(best, score);
        }
    }
    for (auto& [value, score] : found) score /= best;
    return found;
}

std::string intensity_chart(const Summary& summary) {
    const Frame frame{summary.trials};
    const Standing& baseline = summary.decision.baseline;
    const Standing& best = *summary.decision.winner;
    std::string svg = scales(frame);
    for (const TrialStage stage : {TrialStage::screen, TrialStage::full, TrialStage::final}) {
        for (const Series& series : series_along(summary, summary.space.axis("intensity"), stage)) {
            svg += curve(frame, series, stage);
        }
        for (const Trial& trial : summary.trials) {
            if (trial.stage != stage || trial.status != TrialStatus::ok) continue;
            svg += dot(frame, trial.candidate, trial.hashes_per_s, name_of(stage), baseline.candidate);
        }
    }
    if (baseline.status == TrialStatus::ok)
        svg += dot(frame, baseline.candidate, baseline.hashes_per_s, "default", baseline.candidate);
    svg += dot(frame, best.candidate, best.hashes_per_s, "best", baseline.candidate);
    return fmt::format(R"(<svg viewBox="0 0 940 364" role="img" aria-label="Rate against intensity">{}</svg>)", svg);
}

std::string effect_chart(const Knob& knob, const Effects& bars, std::optional<std::uint32_t> chosen) {
    constexpr double left = 80;
    constexpr double width = 152;
    constexpr double row = 22;
    std::string svg;
    double y = 0;
    for (const auto& [value, share] : bars) {
        svg += text_at(left - 8, y + 14, "end", value_text(knob, value));
        svg += fmt::format(R"(<rect class="{}" x="{}" y="{}" width="{:.1f}" height="16" rx="2"/>)",
                           value == chosen ? "full" : "screen", left, y + 2, width * share);
        svg += text_at(left + width * share + 6, y + 14, "start", fmt::format("{:.1f}%", 100 * share));
        y += row;
    }
    return fmt::format(R"(<svg viewBox="0 0 296 {}" role="img" aria-label="Effect of {}">{}</svg>)", y, knob.key, svg);
}

}  // namespace cnocl::autotune
