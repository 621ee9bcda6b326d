#include "backend/engine/recovery.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <utility>

#include "backend/engine/lower_plan.hpp"
#include "support/log.hpp"

namespace cnocl {
namespace {

using namespace std::chrono_literals;

/// The first four add up to 10 s, and all five to 30 s. The last one repeats.
constexpr std::array<Clock::duration, 5> pauses{250ms, 750ms, 2250ms, 6750ms, 20s};

constexpr unsigned most_strikes = 5;
constexpr unsigned most_strikes_at_plainest = 3;
constexpr unsigned most_absences = 5;
constexpr unsigned most_refusals = 3;

constexpr Clock::duration first_quiet_period = 30s;
constexpr Clock::duration longest_quiet_period = 16min;

/// A step up that has held for this long has not failed, whatever comes later.
constexpr Clock::duration lasting = 1h;

constexpr const char* no_kernel_works =
    "the plainest kernel fails too; remove any overclock, try another driver, and run cnocl check";

/// After the first, second or later fault of one kind.
Clock::duration pause_after(unsigned count) {
    return pauses.at(std::min<std::size_t>(count, pauses.size()) - 1);
}

}  // namespace

Recovery::Recovery(opencl::Description device, const Algorithm& algorithm, MeasureMemory measure_memory, TimeSource now)
    : device_{std::move(device)},
      algorithm_{algorithm},
      measure_memory_{std::move(measure_memory)},
      now_{std::move(now)},
      quiet_period_{first_quiet_period} {}

SharedPlan Recovery::plan_to_run(const SharedPlan& own) {
    if (!std::ranges::equal(own_, own->streams, {}, {}, &StreamPlan::settings)) {
        own_ = own->settings();
        lowered_ = way_back_ = nullptr;
    }
    return lowered_ ? lowered_ : own;
}

void Recovery::note_success(const Plan& plan) {
    if (trouble_.is_lost || trouble_.absences > 0) log::info("{} mines again", label(device_));
    if (way_back_) log::info("{} is back at full speed, with {}", label(device_), describe_sizes(plan));
    trouble_ = {};
    way_back_.reset();
    has_worked_ = true;
    doubts_kernels_ = doubts_kernels_ && lowered_;
    if (!lowered_ || now_() - last_fault_at_ < quiet_period_) return;
    way_back_ = std::exchange(lowered_, nullptr);
    stepped_up_at_ = now_();
}

Recovery::Response Recovery::respond(const Error& fault, Plan plan) {
    if (fault.status() == Status::bad_input || fault.status() == Status::unsupported) throw fault;
    last_fault_at_ = now_();
    ++trouble_.faults;

    // A lack of memory is measured anew, since more may be free than before.
    const SharedPlan way_back = std::exchange(way_back_, nullptr);
    if (way_back && fault.status() != Status::out_of_memory) {
        lower_to(way_back);
        log::warning("{}: {}; going back to the slower settings", label(device_), fault.what());
        return {};
    }
    if (fault.status() == Status::build_failed && !has_worked_) {
        return use_plainer_kernel(fault, plan) ? Response{} : lose(fault, "the plainest kernel fails too");
    }
    if (fault.status() == Status::host_short) return wait_for_card(fault);
    return trouble_.faults == 1 && !way_back ? strike(fault, plan) : diagnose(fault, plan);
}

// CL_OUT_OF_RESOURCES can mean a lost card, too little memory or a bad kernel.
Recovery::Response Recovery::diagnose(const Error& fault, Plan& plan) {
    const bool refused = fault.status() == Status::out_of_memory;
    const std::uint64_t wanted = refused || fault.status() == Status::device_failed ? plan_bytes(algorithm_, plan) : 1;
    const std::uint64_t granted = measure_memory_(wanted);
    if (granted == 0) return wait_for_card(fault);
    if (granted < wanted || (refused && ++trouble_.refusals >= most_refusals)) {
        return use_less_memory({Status::out_of_memory, fault.what()}, granted, plan);
    }
    return refused ? try_again(fault, trouble_.refusals) : strike(fault, plan);
}

Recovery::Response Recovery::wait_for_card(const Error& fault) {
    const bool host = fault.status() == Status::host_short;
    if (++trouble_.absences >= most_absences) {
        return lose(fault, host ? "close other programs, or raise the miner's limits on memory and threads"
                                : "the card is lost or has no free memory; check its power, riser and overclock");
    }
    const Clock::duration pause = pause_after(trouble_.absences + 1);
    log::warning("{} {} ({}); trying again in {:g} s", label(device_), host ? "has to wait" : "runs nothing",
                 fault.what(), std::chrono::duration<double>{pause}.count());
    return {pause};
}

Recovery::Response Recovery::use_less_memory(const Error& fault, std::uint64_t granted, Plan& plan) {
    const std::uint64_t wanted = plan_bytes(algorithm_, plan);
    if (!make_smaller(device_, algorithm_, granted, plan))
        return lose(fault, memory_advice(device_, algorithm_, granted, plan));
    lower_to(std::make_shared<const Plan>(plan));
    log::warning("{} refused {} MiB ({}); going on with {}", label(device_), wanted >> 20U, fault.what(),
                 describe_sizes(plan));
    return {};
}

Recovery::Response Recovery::strike(const Error& fault, Plan& plan) {
    if (++trouble_.strikes < most_strikes) return try_again(fault, trouble_.strikes);
    if (use_plainer_kernel(fault, plan)) return {};
    if (++trouble_.strikes_at_plainest < most_strikes_at_plainest)
        return try_again(fault, trouble_.strikes_at_plainest);
    return lose(fault, no_kernel_works);
}

/// False if the kernel is the plainest already.
bool Recovery::use_plainer_kernel(const Error& fault, Plan& plan) {
    const std::optional<std::string> kernel = make_plainer(device_, algorithm_, plan);
    if (!kernel) return false;
    lower_to(std::make_shared<const Plan>(plan));
    doubts_kernels_ = true;
    log::warning("{}: {}; falling back to {} for {}, which is slower", label(device_), fault.what(), *kernel,
                 algorithm_.name);
    return true;
}

Recovery::Response Recovery::try_again(const Error& fault, unsigned count) const {
    log::warning("{}: {}; starting its unfinished work again", label(device_), fault.what());
    return {pause_after(count)};
}

// The card may stay lost for months, so that is logged only once.
Recovery::Response Recovery::lose(const Error& fault, const std::string& cure) {
    const Error loss{fault.status(), fmt::format("{} with driver {} cannot run {}: {}: {}", label(device_),
                                                 device_.driver_version, algorithm_.name, fault.what(), cure)};
    if (!std::exchange(trouble_.is_lost, true)) log::warning("{}", loss.what());
    return {pause_after(trouble_.faults), loss};
}

void Recovery::lower_to(SharedPlan plan) {
    lowered_ = std::move(plan);
    const std::optional<Clock::time_point> stepped_up_at = std::exchange(stepped_up_at_, std::nullopt);
    if (!stepped_up_at) return;
    const bool failed = now_() - *stepped_up_at < lasting;
    quiet_period_ = failed ? std::min(2 * quiet_period_, longest_quiet_period) : first_quiet_period;
}

}  // namespace cnocl
