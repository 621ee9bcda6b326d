#include "autotune/children/child_runner.hpp"

#include <fmt/core.h>

#include "autotune/children/measure.hpp"
#include "support/error.hpp"

namespace cnocl::autotune {
namespace {

using namespace std::chrono_literals;

Trial failure(const TrialRequest& request, TrialStatus status, std::string reason) {
    return {request.stage, request.candidate, status, std::move(reason)};
}

/// The child's exit status and the last line that it printed.
std::string crash_reason(int status, std::string_view output) {
    constexpr std::size_t most_letters = 200;
    output = output.substr(0, output.find_last_not_of("\r\n") + 1);
    output = output.substr(output.rfind('\n') + 1, most_letters);
    return fmt::format("the trial's process ended with status {}{}{}", status, output.empty() ? "" : ": ", output);
}

}  // namespace

ChildRunner::ChildRunner(std::filesystem::path program, const Space& space, const Journal& journal, double spent_s,
                         std::function<void(TrialStage)> on_wait)
    : program_{std::move(program)}, space_{space}, journal_{journal}, spent_s_{spent_s}, on_wait_{std::move(on_wait)} {}

double ChildRunner::now() const {
    return spent_s_ + std::chrono::duration<double>{std::chrono::steady_clock::now() - start_}.count();
}

std::optional<Trial> ChildRunner::run(const TrialRequest& request) {
    if (request.stage != TrialStage::screen) builder_.reset();  // Its context holds device memory.
    const double start = now();
    std::optional<Trial> trial = watch(request);
    if (trial) {
        trial->seconds = now() - start;
        journal_.add(*trial);
    }
    return trial;
}

std::optional<Trial> ChildRunner::watch(const TrialRequest& request) {
    const double timeout = now() + request.timeout_s;
    os::Child child{program_, trial_arguments(space_, request)};
    compile_ahead(request);
    while (true) {
        on_wait_(request.stage);
        const std::optional<int> status = child.wait(20ms);
        if (std::optional<Trial> trial = find_answer(child.output())) return trial;
        if (os::interrupted()) throw Error{Status::cancelled, "interrupted; the same command will resume from here"};
        if (status) return failure(request, TrialStatus::crashed, crash_reason(*status, child.output()));
        if (now() >= request.deadline_s) return std::nullopt;
        if (now() >= timeout) {
            return failure(request, TrialStatus::timeout, fmt::format("no result in {:.0f} s", request.timeout_s));
        }
    }
}

/// Opening or closing a context can stall the device, so builders come and go only while a trial is starting up.
void ChildRunner::compile_ahead(const TrialRequest& request) {
    if (space_.device().device_type == "CPU") return;  // The compiler would take the cores that are being timed.
    const bool busy = builder_ && !builder_->wait(0ms) && !find_answer(builder_->output());
    if (!busy && !request.upcoming.empty()) builder_.emplace(program_, build_arguments(space_, request));
}

}  // namespace cnocl::autotune
