#include "autotune/output/report.hpp"

#include <fmt/core.h>

#include "autotune/output/charts.hpp"
#include "autotune/output/progress.hpp"
#include "support/text.hpp"

namespace cnocl::autotune {
namespace {

constexpr std::string_view head = R"(<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>cnocl tuning report</title>
<style>
:root { color-scheme: light dark; --soft: #59636e; --line: #8883; --screen: #a3adb8; --full: #1f6fd0; --best: #d1570c }
@media (prefers-color-scheme: dark) { :root { --soft: #9aa4af; --screen: #66717d; --full: #58a6ff; --best: #ff9b50 } }
body { font: 15px/1.5 system-ui, sans-serif; max-width: 960px; margin: 2em auto; padding: 0 1em }
h1 { font-size: 1.5em; margin: 1.5em 0 0; overflow-wrap: anywhere }
h2 { font-size: 1.1em; margin: 2em 0 .2em }
p { margin: .2em 0 .8em; color: var(--soft) }
.headline { font-size: 1.2em; color: inherit; margin: .4em 0 0 }
.wide { overflow-x: auto }
.wide > * { min-width: 640px }
pre { background: var(--line); padding: 1em; border-radius: 4px; font-size: 12px; white-space: pre-wrap; word-break: break-all }
table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums }
td { padding: .3em .7em; border-bottom: 1px solid var(--line); text-align: right; vertical-align: top }
td:first-child, td:last-child, .failures td { text-align: left }
tr:first-child { color: var(--soft) }
.knobs { display: grid; grid-template-columns: repeat(auto-fill, minmax(280px, 1fr)); gap: 1.2em 2em }
figure { margin: 0 }
figcaption { font-weight: 600 }
svg text { font-size: 12px; fill: var(--soft) }
.grid { stroke: var(--line) }
.screen { color: var(--screen) }
.full, .final { color: var(--full) }
.best { color: var(--best) }
.default { color: CanvasText }
circle, rect { fill: currentColor }
polyline, circle.best, circle.default { fill: none; stroke: currentColor; stroke-width: 2 }
</style>
)";

constexpr std::string_view section = R"(<h1>{title}</h1>
<p class="headline">{headline}</p>
<p>{trials} trials, cnocl {version}, driver {driver}.</p>
<h2>Finalists</h2>
<p>They took turns. The spread is the standard deviation of the runs.</p>
{finalists}
<h2>Rate against intensity</h2>
<p><b class="screen">&#9679;</b> in a sweep &ensp; <b class="full">&#9679;</b> in the search &ensp;
<b class="default">&#9675;</b> default &ensp; <b class="best">&#9675;</b> chosen &ensp;
Lines join trials that differ in intensity alone.</p>
<div class="wide">{intensity}</div>
<h2>Each knob's effect</h2>
<p>The best found with each value, as a share of the best of all. The winner's value is blue.
A value that lost early may not have been tried with the later gains, and small differences may be noise.</p>
<div class="knobs">{knobs}</div>
{failures}<h2>As a config</h2>
<pre>{config}</pre>
)";

std::string escaped(std::string_view text) {
    std::string html;
    for (const char letter : text) {
        const bool special = std::string_view{"<>&\"'"}.find(letter) != std::string_view::npos;
        html += special ? fmt::format("&#{};", static_cast<int>(letter)) : std::string{letter};
    }
    return html;
}

std::string table(std::string_view kind, const std::vector<std::vector<std::string>>& rows) {
    std::string html;
    for (const auto& row : rows) {
        html += "<tr>";
        for (const std::string& cell : row) html += fmt::format("<td>{}</td>", escaped(printable(cell)));
        html += "</tr>\n";
    }
    return fmt::format(R"(<div class="wide {}"><table>{}</table></div>)", kind, html);
}

std::string knob_figures(const Summary& summary) {
    const Candidate& best = summary.decision.winner->candidate;
    std::string html;
    for (const Axis& axis : summary.space.axes()) {
        const Knob& knob = *axis.knob;
        const Effects bars = effects(summary, knob);
        if (knob.key == "intensity" || bars.size() < 2) continue;
        const bool matters = knob.matters(summary.space.algorithm(), best.settings);
        html += fmt::format("<figure><figcaption title=\"{}\">{}</figcaption>{}</figure>\n", escaped(knob.help),
                            knob.key, effect_chart(knob, bars, matters ? std::optional{best.get(knob)} : std::nullopt));
    }
    return html.empty() ? "<p>No knob was varied.</p>" : html;
}

std::string failures(const Summary& summary) {
    std::vector<std::vector<std::string>> rows{{"outcome", "candidate", "reason"}};
    for (const Trial& trial : summary.trials) {
        if (trial.status == TrialStatus::ok) continue;
        rows.push_back(
            {std::string{name_of(trial.status)}, describe(trial.candidate, summary.space.baseline()), trial.reason});
    }
    return rows.size() == 1 ? "" : "<h2>Failed trials</h2>\n" + table("failures", rows);
}

}  // namespace

std::string report_html(std::span<const Summary> summaries) {
    std::string html{head};
    for (const Summary& summary : summaries) {
        html += fmt::format(
            section, fmt::arg("title", escaped(title(summary.space))), fmt::arg("headline", escaped(headline(summary))),
            fmt::arg("trials", summary.trials.size()), fmt::arg("version", CNOCL_VERSION),
            fmt::arg("driver", escaped(printable(summary.space.device().driver_version))),
            fmt::arg("finalists", table("finalists", finalist_rows(summary))),
            fmt::arg("intensity", intensity_chart(summary)), fmt::arg("knobs", knob_figures(summary)),
            fmt::arg("failures", failures(summary)), fmt::arg("config", escaped(winner_config(summary))));
    }
    return html + "</html>\n";
}

}  // namespace cnocl::autotune
