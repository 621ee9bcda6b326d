#include "autotune/children/measure.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <future>
#include <nlohmann/json.hpp>
#include <thread>

#include "backend/engine/benchmark.hpp"
#include "backend/engine/phases.hpp"
#include "backend/engine/stream/errors.hpp"
#include "backend/engine/stream/kernels.hpp"
#include "backend/plan/resources.hpp"
#include "backend/reference/hash.hpp"
#include "support/clock.hpp"
#include "support/error.hpp"

namespace cnocl::autotune {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view answer_mark = "\ncnocl-answer ";
constexpr std::uint32_t longest_launch_ms = 500;  // Windows resets a display driver after 2 s.
constexpr std::uint32_t shortening = 16;
constexpr std::uint32_t least_iterations = 4096;
constexpr std::uint32_t checked_slots = 4;

/// The reference's hashes for nonces spread over a batch, the first and the last among them.
std::vector<Winner> expected_hashes(const Job& job, std::uint32_t count) {
    std::vector<Winner> expected;
    for (std::uint32_t i = 0; i < checked_slots; ++i) {
        const std::uint32_t nonce = (count - 1) * i / (checked_slots - 1);
        if (i == 0 || nonce != expected.back().nonce)
            expected.push_back({nonce, reference::hash(job.with_nonce(nonce))});
    }
    return expected;
}

/// Estimates the rate from one stream that holds all the candidate's hashes, so that cn1 loads the memory as it would
/// at full size. Each phase counts with its best time, since disturbances only ever slow it.
double screen(const opencl::Device& device, const Algorithm& algorithm, const Candidate& candidate, double window_s) {
    Settings settings = candidate.settings;
    settings.intensity =
        std::min(candidate.hashes(), largest_intensity(device.description, algorithm, settings, UINT64_MAX));
    Job job = sample_job(algorithm);
    job.algorithm.iterations = std::max(algorithm.iterations / shortening, least_iterations);
    const std::shared_future expected = std::async(std::launch::async, expected_hashes, job, settings.intensity);

    Phases phases{device, algorithm, settings, SelfTest::on};
    PerPhase<double> best;
    best.values.fill(HUGE_VAL);
    const auto pass = [&] {
        phases.load(job, {0, settings.intensity});
        for (const Phase phase : all_phases) best[phase] = std::min(best[phase], phases.run(phase));
        for (const auto& [nonce, hash] : expected.get()) {
            if (phases.hash(nonce) != hash) throw Error{Status::wrong_result, "a hash differs from the reference's"};
        }
    };
    const bool cpu = device.description.device_type == "CPU";
    if (cpu) pass();  // Its first launches compile code and fault pages in.
    const double end = seconds_now() + window_s;
    do pass();
    while (seconds_now() < end);

    // On a GPU, other streams' cn1 will hide part of the rest. How much, only a full trial can tell.
    const double rest_s = (best[Phase::cn0] + best[Phase::cn2] + best[Phase::finalize]) * (cpu ? 1 : 0.5);
    return settings.intensity / (best[Phase::cn1] * algorithm.iterations / job.algorithm.iterations + rest_s);
}

void run_in_full(const opencl::Device& device, const Algorithm& algorithm, double window_s, Trial& trial) {
    const std::vector streams(trial.candidate.streams, StreamPlan{trial.candidate.settings});
    const Card card{device, [=](const Algorithm&) { return Plan{.streams = streams}; }};
    const BenchmarkResult result = benchmark(card, algorithm, {.seconds = window_s});
    trial.hashes_per_s = result.hashes_per_s;
    trial.watts = result.watts;
}

Trial measure(const opencl::Device& device, const Algorithm& algorithm, const Trial& wanted, double window_s) {
    Trial trial = wanted;
    Settings& settings = trial.candidate.settings;
    settings.launch_ms = std::min(settings.launch_ms, longest_launch_ms);
    try {
        translating_errors([&] {
            if (trial.stage != TrialStage::screen) return run_in_full(device, algorithm, window_s, trial);
            trial.hashes_per_s = screen(device, algorithm, trial.candidate, window_s);
        });
        if (!std::isnormal(trial.hashes_per_s)) throw Error{Status::device_failed, "the device reported no time"};
    } catch (const Error& error) {
        trial = {.stage = trial.stage, .status = trial_status(error.status()), .reason = error.what()};
    }
    trial.candidate = wanted.candidate;
    return trial;
}

void answer(const Trial& trial) {
    fmt::print("{}{}\n", answer_mark, json_line(trial_to_json(trial)));
    std::fflush(stdout);
}

/// Fills the disk cache, then keeps its context until the parent finds a good moment to end it.
void build(const opencl::Device& device, const Algorithm& algorithm, const Json& candidates) {
    const cl::Context context{device.handle};
    std::vector<std::future<void>> builds;
    for (const Json& each : candidates) {
        // A build that fails is left for its own trial to report.
        builds.push_back(std::async(std::launch::async, [&] {
            const Kernels kernels{context, device, algorithm, candidate_from_json(each).settings};
        }));
    }
    builds.clear();
    answer({});
    std::this_thread::sleep_for(10min);
}

/// An index alone names another device once a card has dropped out, or a driver has failed to load.
/// Quoted, so that any bytes in it survive as JSON.
std::string full_name(const opencl::Description& device) {
    return fmt::format("{:?}", fmt::format("{} of {} {}", label(device), device.platform_name, device.pci));
}

opencl::Device device_named(const std::string& name) {
    for (const opencl::Device& device : opencl::find_devices()) {
        if (full_name(device.description) == name) return device;
    }
    throw Error{Status::no_device, fmt::format("{} is no longer there; see cnocl devices", name)};
}

std::vector<std::string> arguments(const Space& space, Json task) {
    task.update({{"device", full_name(space.device())}, {"algo", space.algorithm().name}});
    return {child_command, json_line(task)};
}

}  // namespace

std::vector<std::string> trial_arguments(const Space& space, const TrialRequest& request) {
    return arguments(space,
                     {{"trial", trial_to_json({request.stage, request.candidate})}, {"window_s", request.window_s}});
}

std::vector<std::string> build_arguments(const Space& space, const TrialRequest& request) {
    Json task;
    for (const Candidate& candidate : request.upcoming) task["build"].push_back(candidate_to_json(candidate));
    return arguments(space, task);
}

void serve(const std::string& argument) {
    const Json task = Json::parse(argument);
    const opencl::Device device = device_named(task.at("device").get<std::string>());
    const Algorithm& algorithm = algorithm_named(task.at("algo").get<std::string>());
    if (task.contains("build")) return build(device, algorithm, task["build"]);
    answer(measure(device, algorithm, trial_from_json(task.at("trial")), task.at("window_s")));
}

std::optional<Trial> find_answer(std::string_view output) {
    const std::size_t mark = output.rfind(answer_mark);
    if (mark == std::string_view::npos) return std::nullopt;
    output.remove_prefix(mark + answer_mark.size());
    const Json object = Json::parse(output.substr(0, output.find('\n')), nullptr, false);
    return object.is_object() ? std::optional{trial_from_json(object)} : std::nullopt;
}

}  // namespace cnocl::autotune
