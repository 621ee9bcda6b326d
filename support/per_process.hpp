#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>

#include "support/os.hpp"

namespace cnocl {

/// This process's one T, which `make(inherited)` allocates at the first call. XMRig forks to go into the background,
/// which leaves threads behind and may leave their locks held, so the child gets a T of its own. `inherited` is then
/// the parent's, and otherwise null. None is ever destroyed: a host's threads may outlast main().
template <typename T, typename Make>
[[nodiscard]] T& per_process(const Make& make) {
    struct Slot {
        std::uint32_t process = 0;
        const Slot* parent = nullptr;
        std::once_flag once;
        T* object = nullptr;
    };
    static std::atomic<Slot*> current = nullptr;
    if (Slot* old = current; old == nullptr || old->process != os::process_id()) {
        auto* const slot = new Slot{os::process_id(), old};
        if (!current.compare_exchange_strong(old, slot)) delete slot;
    }
    Slot& slot = *current;
    std::call_once(slot.once, [&] { slot.object = make(slot.parent != nullptr ? slot.parent->object : nullptr); });
    return *slot.object;
}

}  // namespace cnocl
