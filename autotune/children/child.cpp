#include "autotune/children/child.hpp"

#include <fmt/core.h>

#include <cstdio>
#include <nlohmann/json.hpp>
#include <thread>
#include <utility>

#include "autotune/search/engine_runner.hpp"
#include "autotune/search/tuning_run.hpp"
#include "backend/engine/worker.hpp"
#include "support/process.hpp"

namespace cnocl::autotune {
namespace {

constexpr std::string_view news_mark = "\ncnocl-news ";

void print_news(const ChildNews& news) {
    const Json line{{"number", news.number}, {"under_way", trial_to_json(news.under_way)},
                    {"trials", news.trials}, {"cooling", news.is_cooling},
                    {"done", news.is_done},  {"failure", news.failure}};
    fmt::print("{}{}\n", news_mark, json_line(line));
    std::fflush(stdout);
}

ChildTask task_from_json(const Json& object) {
    const Json& goal = object.at("goal");
    ChildTask task{description_from_json(object.at("device")),
                   algorithm_named(object.at("algo").get<std::string>()),
                   candidate_from_json(object.at("baseline")),
                   {},
                   object.at("memory_bytes"),
                   {.stop_celsius = object.at("celsius").at(0), .resume_celsius = object.at("celsius").at(1)},
                   {goal.at(0), goal.at(1), goal.at(2)}};
    if (!object.at("rival").is_null()) task.rival = candidate_from_json(object.at("rival"));
    for (const Knob& knob : candidate_knobs()) {
        if (const auto pin = optional_from<std::vector<std::uint32_t>>(object.at("pins"), knob.key.data()))
            task.pins[knob.key] = *pin;
    }
    return task;
}

/// No hash meets target 0, so there is nothing to do but feed the device. Faults reach the search through its trials.
[[noreturn]] void mine_for_ever(const std::shared_ptr<Engine>& engine, const Algorithm& algorithm) {
    constexpr std::uint32_t range_size = 4096;
    Worker worker{engine};
    worker.set_job(sample_job(algorithm));
    for (std::uint32_t first = 0;; first += range_size) {
        try {
            worker.submit({first, range_size}, 0);
        } catch (const Error&) {
            os::sleep_for(std::chrono::milliseconds{50});
        }
    }
}

/// The engine counts only the time in which the card works, but the command's budget includes starting and compiling.
class WallClockRunner final : public TrialRunner {
public:
    explicit WallClockRunner(TrialRunner& runner) : runner_{runner} {}

    std::optional<Trial> run(const TrialRequest& request) override {
        std::optional<Trial> trial = runner_.run(request);
        const double start = std::exchange(time_, seconds_now());
        if (trial) trial->seconds = time_ - start;
        return trial;
    }

private:
    TrialRunner& runner_;
    double time_ = seconds_now();
};

void search(const ChildTask& task, ChildNews& news) {
    const Space space{task.device, task.algorithm, task.baseline, task.pins, task.memory_bytes, task.rival};
    const Journal journal{task.device, task.algorithm};
    History history = read_history(space, journal, task.goal.objective);
    const Plan plan{.streams = std::vector(space.baseline().streams, StreamPlan{space.baseline().settings}),
                    .limits = task.limits};
    const auto engine = std::make_shared<Engine>(
        Card{opencl::open_device(task.device), [plan](const Algorithm&) { return Plan{plan}; }}, OnFault::stop);

    const std::size_t earlier_trials = history.trials().size();
    std::uint64_t batches = 0;
    Clock::time_point cool_at = Clock::now();
    const auto wait = [&](const TrialRequest& request) {
        const bool is_cooling = engine->state()->card.state() == CardState::cooling;
        if (!is_cooling) cool_at = Clock::now();
        if (Clock::now() - cool_at > HeatGuard::longest_cooling) throw HeatGuard{task.device}.not_cooled();
        const std::uint64_t batches_before = std::exchange(batches, engine->statistics().batches);
        const std::size_t trials = history.trials().size() - earlier_trials;
        const bool is_first = news.number == 0;
        if (is_first || is_cooling || batches != batches_before || trials != news.trials) {
            print_news(news = {news.number + 1, {request.stage, request.candidate}, trials, is_cooling});
        }
        // The card gets its work only now, or it would run the baseline first, and a crash would hit the wrong
        // settings.
        if (is_first) std::thread{mine_for_ever, engine, task.algorithm}.detach();
        os::sleep_for(std::chrono::milliseconds{10});
    };
    EngineRunner runner{*engine->state(), history, journal, task.goal.objective, {wait, [] { return true; }}};
    WallClockRunner timed_runner{runner};
    Goal goal = task.goal;
    goal.seconds += history.spent_seconds();
    run_search(history, goal, timed_runner);
    // Finals that were disturbed go on for as long as the supervisor's grace lasts.
    if (history.leader() != space.baseline()) run_finals(history, goal, timed_runner, history.leader());
}

}  // namespace

std::vector<std::string> child_arguments(const ChildTask& task) {
    Json pins = Json::object();
    for (const auto& [key, values] : task.pins) pins[std::string{key}] = values;
    return {child_command, json_line({{"device", description_to_json(task.device)},
                                      {"algo", task.algorithm.name},
                                      {"baseline", candidate_to_json(task.baseline)},
                                      {"rival", task.rival ? candidate_to_json(*task.rival) : Json()},
                                      {"pins", pins},
                                      {"memory_bytes", task.memory_bytes},
                                      {"celsius", {task.limits.stop_celsius, task.limits.resume_celsius}},
                                      {"goal", {task.goal.seconds, task.goal.objective, task.goal.sweep}}})};
}

void serve(const std::string& argument) {
    ChildNews news;
    try {
        search(task_from_json(parse_json(argument)), news);
    } catch (const Error& error) {
        news.failure = error.what();
    }
    news.is_done = true;
    print_news(news);
    os::exit_at_once(0);
}

std::optional<ChildNews> find_news(std::string_view output) {
    output = output.substr(0, output.rfind('\n') + 1);
    const std::size_t mark = output.rfind(news_mark);
    if (mark == std::string_view::npos) return std::nullopt;
    output.remove_prefix(mark + news_mark.size());
    const Json line = parse_json(output.substr(0, output.find('\n')));
    if (!line.is_object()) return std::nullopt;
    return ChildNews{line.at("number"), trial_from_json(line.at("under_way")),
                     line.at("trials"), line.at("cooling"),
                     line.at("done"),   line.at("failure")};
}

}  // namespace cnocl::autotune
