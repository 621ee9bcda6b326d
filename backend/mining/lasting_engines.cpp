#include "backend/mining/lasting_engines.hpp"

#include <algorithm>

#include "support/per_process.hpp"
#include "support/process.hpp"

namespace cnocl {

LastingEngines& LastingEngines::get() {
    return per_process<LastingEngines>([](const LastingEngines*) { return new LastingEngines; });
}

void LastingEngines::keep(const std::shared_ptr<Engine>& engine) {
    const std::scoped_lock lock{mutex_};
    engines_.insert(engine);
}

bool LastingEngines::are_at_rest() {
    const std::scoped_lock lock{mutex_};
    return std::ranges::all_of(engines_, [](const auto& engine) { return engine->state()->is_at_rest.load(); });
}

void LastingEngines::settle() {
    // Together with a worker's longest call, this lets XMRig end within 5 s.
    constexpr std::chrono::milliseconds longest_wait{750};
    Clock::time_point limit;
    for (const std::scoped_lock lock{mutex_}; const std::shared_ptr<Engine>& engine : engines_) {
        const std::optional<Clock::time_point> released_at = engine->state()->queue.released_at();
        if (!released_at) return;
        limit = std::max(limit, *released_at + longest_wait);
    }
    while (!are_at_rest() && Clock::now() < limit) os::sleep_for(std::chrono::milliseconds{1});
    if (!are_at_rest()) os::skip_exit_handlers_if([] { return !get().are_at_rest(); });
}

}  // namespace cnocl
