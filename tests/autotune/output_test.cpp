#include <doctest/doctest.h>
#include <fmt/core.h>

#include <algorithm>
#include <fstream>

#include "autotune/output/charts.hpp"
#include "autotune/output/progress.hpp"
#include "autotune/output/report.hpp"
#include "autotune/search/journal.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "tests/autotune/fixtures.hpp"

namespace cnocl::autotune::test {
namespace {

bool has(const std::string& text, std::string_view part) {
    return text.find(part) != std::string::npos;
}

Trial raced(const Settings& settings, double rate) {
    return {.stage = TrialStage::full, .candidate = {settings, 2}, .hashes_per_s = rate, .seconds = 1.5};
}

Summary empty_summary(const opencl::Description& card) {
    return {Space{card, algorithm_named("cn/2"), plain, {}, card.global_mem / 2}, {card}};
}

Summary decided(Summary summary) {
    summary.decision = History{summary.space, Objective::speed, summary.trials}.decide();
    return summary;
}

Summary sample_summary(const opencl::Description& card) {
    const Settings best{.intensity = 2112, .unroll = 2, .lanes = 4};
    Summary summary = empty_summary(card);
    summary.trials = {raced(plain.settings, 1000),
                      raced({.intensity = 2112, .unroll = 2}, 1250),
                      raced(best, 2000),
                      raced({.intensity = 2112, .unroll = 4, .lanes = 4}, 1000),
                      {.candidate = {{.worksize = 4}}, .status = TrialStatus::crashed, .reason = "<b>\x1b[2J"}};
    const Trial baseline{.stage = TrialStage::final, .candidate = plain, .hashes_per_s = 1000, .watts = 200};
    summary.trials.push_back(baseline);
    for (const double error : {-10, 0, 10}) {
        summary.trials.push_back(
            {.stage = TrialStage::final, .candidate = {best, 2}, .hashes_per_s = 2000 + error, .watts = 250});
        summary.trials.push_back(baseline);
    }
    return decided(summary);
}

}  // namespace

TEST_CASE("a journal cut at any byte loses one line at most, and can be added to") {
    const Scratch folder;
    const Journal journal{folder / "new" / "journal.jsonl"};
    const std::vector<Trial> trials{raced(plain.settings, 1000.5), sample_summary(big_card()).trials[4]};
    journal.begin({big_card(), "cn/2", "setup", plain});
    const std::size_t header = std::filesystem::file_size(journal.file());
    for (const Trial& trial : trials) journal.add(trial);
    const std::string whole = read_file(journal.file(), 1U << 20U);

    for (std::size_t size = header; size <= whole.size(); size += 7) {
        const std::string cut = whole.substr(0, size);
        std::ofstream{journal.file(), std::ios::binary} << cut;
        journal.add(trials[0]);
        const std::vector<Trial> found = journal.read().at(0).trials;
        const auto lines = static_cast<std::size_t>(std::count(cut.begin(), cut.end(), '\n'));
        REQUIRE(found.size() >= lines);
        CHECK(std::equal(found.begin(), found.end() - 1, trials.begin()));
        CHECK(found.back() == trials[0]);
    }
}

TEST_CASE("a journal of format 1 opens whole, and newer runs in it are passed over") {
    const Scratch folder;
    const Journal journal{folder / "journal.jsonl"};
    const std::string trial =
        R"({"stage":"full","status":"ok","hashes_per_s":9.5,"seconds":2,"watts":80,"streams":3,"settings":{"unroll":4}})";
    std::ofstream{journal.file(), std::ios::binary}
        << R"({"version":1,"algo":"cn/2","setup":"s","default":{"streams":2,"settings":{}},"device":{"pci":"p"}})"
        << "\r\n"
        << trial << "\r\n"
        << std::string(1U << 20U, '[') << "\n"
        << R"({"state":"decided"})"
        << "\n";
    const TuningRun run = journal.read().at(0);
    CHECK((run.algo == "cn/2" && run.setup == "s" && run.baseline.streams == 2 && run.device.pci == "p"));
    CHECK(run.trials == std::vector<Trial>{{TrialStage::full, {{.unroll = 4}, 3}, TrialStatus::ok, "", 9.5, 80, 2}});
    CHECK(run.state == TuningRun::State::decided);

    std::ofstream{journal.file(), std::ios::app} << R"({"version":2})"
                                                 << "\n"
                                                 << trial << "\n";
    REQUIRE(journal.read().size() == 1);
    CHECK(journal.read()[0].trials == run.trials);
}

TEST_CASE("a journal's name stays in its folder, and a failed write is an error") {
    opencl::Description card = big_card();
    card.device_name = "../../a b";
    CHECK(Journal{card, algorithm_named("cn/2")}.file().filename() == "------a-b-132cu-81920mib-cn-2.jsonl");
    const Scratch folder;
    CHECK_THROWS_WITH_AS(Journal{folder.path()}.add({}), doctest::Contains("cannot write"), Error);
}

TEST_CASE("progress gives the time left and the best rate so far, and a failure its reason") {
    const std::vector<Trial> trials = sample_summary(big_card()).trials;
    CHECK(progress_text(TrialStage::full, std::span{trials}.first(5), 61, 240) ==
          "[#####---------------] 2:59 left, trial 6 (full), best 2000 H/s");
    CHECK(progress_text(TrialStage::final, trials, 250, 240) ==
          "[####################] 0:00 left, trial 13 (final), best 2010 H/s");
    CHECK(failure_text(trials[4], plain) == "crashed: 1 x 8, worksize 4 (<b> [2J)");
}

TEST_CASE("the table gives each finalist's rate, spread and power") {
    const Summary summary = sample_summary(big_card());
    using Row = std::vector<std::string>;
    CHECK(finalist_rows(summary).at(1) ==
          Row{"chosen", "2000", "0.5%", "3", "+100.0%", "8451", "250.0", "8.000", "2 x 2112, unroll 2, lanes 4"});
    CHECK(finalist_rows(summary).at(2).front() == "default");
    CHECK(headline(summary) == "2000 H/s and 8.000 H/J: +100.0% in speed over the default.");
}

TEST_CASE("where the default stays behind a faster finalist, the table and the headline say why") {
    const auto after_finals = [](std::initializer_list<double> challenger) {
        Summary summary = empty_summary(big_card());
        const Trial baseline{.stage = TrialStage::final, .candidate = plain, .hashes_per_s = 1000};
        summary.trials.push_back(baseline);
        for (const double rate : challenger) {
            summary.trials.push_back(
                {.stage = TrialStage::final, .candidate = {{.intensity = 2112, .unroll = 2}, 2}, .hashes_per_s = rate});
            summary.trials.push_back(baseline);
        }
        return decided(summary);
    };
    for (const Summary& unproved : {after_finals({900, 1100, 1300}), after_finals({1100})}) {
        CHECK(finalist_rows(unproved).at(1).front().empty());
        CHECK(finalist_rows(unproved).at(2).front() == "chosen, default");
        CHECK(headline(unproved) ==
              "1000 H/s; the default stays, since the runs were too few or too uneven to prove a lead of +10.0%.");
    }
    CHECK(headline(after_finals({995, 1005, 1015})) ==
          "1000 H/s; the default stays, since nothing beat it beyond noise.");
}

TEST_CASE("a knob's effect is the best useful rate found with each value") {
    Summary summary = sample_summary(big_card());
    const auto bars = [&](std::string_view key) {
        std::string text;
        for (const auto& [value, share] : effects(summary, *summary.space.axis(key).knob))
            text += fmt::format("{} {:.2f}; ", value, share);
        return text;
    };
    CHECK(bars("unroll") == "1 0.49; 2 1.00; 4 0.49; ");
    CHECK(bars("lanes") == "1 0.62; 4 1.00; ");
    CHECK(bars("worksize") == "8 1.00; ");  // The other crashed.
    CHECK(bars("chunk_bytes").empty());     // Nothing was chunked.

    // Twice the streams are 20% faster, but lose more at each new job.
    const Settings best = summary.decision.winner->candidate.settings;
    summary.trials.push_back({.stage = TrialStage::full, .candidate = {best, 4}, .hashes_per_s = 2400});
    CHECK(bars("streams") == "2 0.85; 4 1.00; ");
}

TEST_CASE("the report is self-contained, and a driver's words stay text") {
    opencl::Description card = big_card();
    card.device_name = card.driver_version = card.pci = "<script>alert(\"&\")</script>{}";
    const std::string html = report_html(std::vector{sample_summary(card)});
    CHECK(has(html, "&#60;script&#62;alert(&#34;&#38;&#34;)&#60;/script&#62;{}"));
    CHECK(has(html, "aria-label=\"Rate against intensity\""));
    CHECK(has(html, "aria-label=\"Effect of lanes\""));
    for (const char* part : {"<script", "<b>", "\x1b", "src=", "href=", "url(", "\"nan", "\"inf", "-nan"}) {
        INFO(std::string{part});
        CHECK_FALSE(has(html, part));
    }
}

}  // namespace cnocl::autotune::test
