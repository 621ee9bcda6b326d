#include <array>
#include <ratio>

#include "support/wakeup.hpp"
#include "support/windows.hpp"

namespace cnocl::os {
namespace {

/// CREATE_WAITABLE_TIMER_HIGH_RESOLUTION, which Windows 10 has from version 1803 on.
constexpr DWORD high_resolution = 2;

Handle make_timer() {
    HANDLE timer = CreateWaitableTimerExW(nullptr, nullptr, high_resolution, TIMER_ALL_ACCESS);
    if (timer == nullptr) timer = CreateWaitableTimerExW(nullptr, nullptr, 0, TIMER_ALL_ACCESS);
    return owned(timer, "CreateWaitableTimerEx");
}

}  // namespace

struct Wakeup::Parts {
    Handle event = owned(CreateEventW(nullptr, FALSE, FALSE, nullptr), "CreateEvent");
    Handle timer = make_timer();
};

Wakeup::Wakeup() : parts_{std::make_unique<Parts>()} {}

Wakeup::~Wakeup() = default;

void Wakeup::notify() {
    SetEvent(parts_->event.get());
}

void Wakeup::wait_for(Clock::duration longest) {
    using Ticks = std::chrono::duration<LONGLONG, std::ratio<1, 10'000'000>>;
    if (longest <= Clock::duration::zero()) return;
    LARGE_INTEGER due;
    due.QuadPart = -std::chrono::ceil<Ticks>(longest).count();  // A negative time is counted from now.
    require(SetWaitableTimer(parts_->timer.get(), &due, 0, nullptr, nullptr, FALSE), "SetWaitableTimer");
    const std::array handles{parts_->event.get(), parts_->timer.get()};
    WaitForMultipleObjects(2, handles.data(), FALSE, INFINITE);
}

}  // namespace cnocl::os
