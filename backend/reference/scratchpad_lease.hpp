#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace cnocl::reference {

/// The memory for one hash, with whatever an earlier hash left in it.
///
/// Fresh pages cost a large share of a hash, so the process keeps a few scratchpads that are not in use. They belong to
/// no thread and are guarded by no lock, so threads may come and go, and the process may fork at any moment.
class ScratchpadLease {
public:
    /// Enough for every algorithm. Pages that are never touched take no memory.
    static constexpr std::size_t bytes = 4 << 20;
    static constexpr std::size_t most_kept = 4;

    /// Throws std::bad_alloc.
    ScratchpadLease();
    ~ScratchpadLease();
    ScratchpadLease(const ScratchpadLease&) = delete;
    ScratchpadLease& operator=(const ScratchpadLease&) = delete;

    [[nodiscard]] std::span<std::uint8_t> first(std::size_t count) const { return {memory_, count}; }

private:
    std::uint8_t* memory_ = nullptr;
};

}  // namespace cnocl::reference
