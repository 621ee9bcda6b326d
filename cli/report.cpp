#include "cli/report.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <mutex>
#include <nlohmann/json.hpp>

#include "autotune/children/miners.hpp"
#include "backend/config/descriptions.hpp"
#include "backend/plan/host_batch.hpp"
#include "cli/cards.hpp"
#include "cli/report_child.hpp"
#include "cli/report_records.hpp"
#include "support/files.hpp"
#include "support/process.hpp"

namespace cnocl::cli {
namespace {

constexpr std::string_view report_opening = "{\n  \"cnocl_report\"";

/// A card that has hung so often in a row would only make its owner wait.
constexpr unsigned most_hangs = 3;

/// The file is rewritten after every row, so that it is of use even if a driver takes the whole machine down.
/// Thread-safe.
class Report {
public:
    Report(const ReportOptions& options, const SavedSettings& settings)
        : options_{options}, settings_{settings}, anonymous_{settings.config.file} {}

    /// Describes the cards, and returns them. Having none is worth a report too.
    std::vector<Card> begin(const std::vector<CheckStep>& steps) {
        std::vector<Card> cards;
        try {
            const std::vector<opencl::Description> all = describe_devices_in_child();
            for (const std::size_t position : choose_devices(all, settings_.config, options_.choice.devices)) {
                cards.push_back({{{}, all[position]}, make_planner(all[position], settings_)});
                descriptions_.push_back(all[position]);
                json_["devices"].push_back(description_to_json(all[position]));
            }
        } catch (const Error& error) {
            if (error.status() == Status::bad_input) throw;
            failures_.push_back(error);
            json_["problem"] = anonymous_(error.what());
        }
        rows_ = cards.size() * steps.size();
        add_records(json_, descriptions_, settings_, anonymous_);
        OutputFile output = options_.output;
        output.force = output.force || is_earlier_report(*output.path);
        output.write(text());
        return cards;
    }

    void check(const Card& card, const std::vector<CheckStep>& steps) {
        const DeviceChoice choice{options_.choice.config, {std::to_string(card.device.description.index)}};
        unsigned hangs = 0;
        for (const CheckStep& step : steps) {
            if (os::interrupted()) return;
            const Algorithm* const algorithm = find_algorithm(step.subject);
            const Plan plan = plan_or_nothing(card.planner, algorithm != nullptr ? *algorithm : algorithms().front());
            ChildRow result{
                json_line(row_to_json({step.name(), CheckResult::skip, "the card hung in the rows before"}))};
            if (hangs < most_hangs) result = check_in_child(choice, step, time_limit(plan, step));
            if (hangs < most_hangs) hangs = result.has_hung ? hangs + 1 : 0;
            add(card, step, plan, result);
        }
    }

    [[nodiscard]] std::string progress() {
        const std::scoped_lock lock{mutex_};
        return fmt::format("checking and timing the cards: {} of {} rows are done", rows_done_, rows_);
    }

    /// Throws Error if anything has failed.
    void finish() {
        json_["complete"] = !os::interrupted();
        add_records(json_, descriptions_, settings_, anonymous_);
        replace_file(*options_.output.path, text());
        print_now(options_.json
                      ? text()
                      : fmt::format("The report is in {}. It has been sent nowhere, and holds no wallet, pool, "
                                    "user name, host name or home folder.\n",
                                    options_.output.path->string()));
        if (os::interrupted()) failures_.emplace_back(Status::cancelled, "interrupted; the report has the rows so far");
        throw_if_any(failures_);
    }

private:
    static bool is_earlier_report(const std::filesystem::path& file) {
        std::error_code absent;
        return std::filesystem::is_regular_file(file, absent) &&
               read_file(file, most_document_bytes).starts_with(report_opening);
    }

    /// deadline_ms is the measure of how slow a driver may be. A row may have to compile many kernels.
    static std::chrono::seconds time_limit(const Plan& plan, const CheckStep& step) {
        const Settings settings = plan.streams.empty() ? Settings{} : plan.streams.front().settings;
        return std::chrono::seconds{static_cast<long>(settings.deadline_ms * 6e-3 + 2 * step.load_seconds)};
    }

    [[nodiscard]] Json plan_json(const Plan& plan) const {
        Json object{{"summary", anonymous_(plan.summary)}, {"threads", Json::array()}, {"notes", Json::array()}};
        for (const Settings& settings : plan.settings()) object["threads"].push_back(settings_to_json(settings));
        for (const std::string& note : plan.notes) object["notes"].push_back(anonymous_(note));
        return object;
    }

    void add(const Card& card, const CheckStep& step, const Plan& plan, const ChildRow& result) {
        Json row = parse_json(result.row);
        row["detail"] = anonymous_(row.at("detail"));
        const bool has_failed = row.at("result") == "fail";
        if (has_failed) row["log"] = anonymous_(result.log);
        if (step.load_seconds > 0) row["plan"] = plan_json(plan);

        const std::scoped_lock lock{mutex_};
        const opencl::Description& device = card.device.description;
        if (has_failed)
            failures_.emplace_back(Status::device_failed, fmt::format("{} failed {}", label(device), step.name()));
        for (Json& each : json_["devices"]) {
            if (each.at("index") == device.index) each["checks"].push_back(row);
        }
        ++rows_done_;
        replace_file(*options_.output.path, text());
    }

    [[nodiscard]] std::string text() const { return json_text(json_, 4); }

    const ReportOptions& options_;
    const SavedSettings& settings_;
    const Anonymiser anonymous_;
    std::vector<opencl::Description> descriptions_;
    std::mutex mutex_;
    Json json_{{"cnocl_report", 1},
               {"version", CNOCL_VERSION},
               {"kernels", kernels_fingerprint()},
               {"system", os::system_name()},
               {"cores", std::thread::hardware_concurrency()},
               {"complete", false},
               {"devices", Json::array()}};
    std::size_t rows_ = 0;
    std::size_t rows_done_ = 0;
    std::vector<Error> failures_;
};

}  // namespace

void run_report(const ReportOptions& options) {
    os::freeze_environment();
    const bool has_choice = !options.algorithms.empty();
    // Each of these stands for a kind of main loop that has a profile of its own.
    const std::vector<std::string> usual{"cn/gpu", "cn/r", "cn-heavy/xhv", "cn-pico"};
    const std::vector<CheckStep> steps =
        check_steps(chosen_algorithms(has_choice ? options.algorithms : std::vector<std::string>{"all"}),
                    chosen_algorithms(has_choice ? options.algorithms : usual), options.seconds);
    const SavedSettings settings = load_settings(options.choice);
    Report report{options, settings};
    const std::vector<Card> cards = report.begin(steps);
    for (const Card& card : cards) autotune::warn_of_miners(card.device.description);
    os::catch_interrupts();
    const auto check = [&](const Card& card) { report.check(card, steps); };
    for (std::future<void>& ended : on_each_card(cards, check, [&] { return report.progress(); })) ended.get();
    report.finish();
}

}  // namespace cnocl::cli
