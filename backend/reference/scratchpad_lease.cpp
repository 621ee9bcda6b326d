#include "backend/reference/scratchpad_lease.hpp"

#include <array>
#include <atomic>

#include "backend/reference/pages.hpp"

namespace cnocl::reference {
namespace {

constinit std::array<std::atomic<std::uint8_t*>, ScratchpadLease::most_kept> kept{};

/// Runs when the library is unloaded or the process ends. A thread that still hashes then is not harmed.
[[gnu::destructor]] void free_kept() {
    for (auto& slot : kept) {
        if (std::uint8_t* const memory = slot.exchange(nullptr)) free_pages(memory, ScratchpadLease::bytes);
    }
}

}  // namespace

ScratchpadLease::ScratchpadLease() {
    for (auto& slot : kept) {
        memory_ = slot.exchange(nullptr);
        if (memory_ != nullptr) return;
    }
    memory_ = allocate_pages(bytes);
}

ScratchpadLease::~ScratchpadLease() {
    for (auto& slot : kept) {
        if (std::uint8_t* empty = nullptr; slot.compare_exchange_strong(empty, memory_)) return;
    }
    free_pages(memory_, bytes);
}

}  // namespace cnocl::reference
