#include "backend/engine/stream/batch.hpp"

namespace cnocl {

std::uint32_t Lot::size() const {
    std::uint64_t count = 0;
    for (const Range& run : runs) count += run.count;
    return static_cast<std::uint32_t>(count);
}

std::uint32_t Lot::nonce_in(std::uint32_t slot) const {
    std::size_t run = 0;
    for (; slot >= runs.at(run).count; ++run) slot -= static_cast<std::uint32_t>(runs[run].count);
    return runs[run].first + slot;
}

void Lot::insert(std::uint32_t slot, std::uint32_t nonce) {
    auto run = runs.begin();
    for (; run != runs.end() && slot >= run->count; ++run) slot -= static_cast<std::uint32_t>(run->count);
    if (slot > 0) {
        const Range rest{run->first + slot, run->count - slot};
        run->count = slot;
        run = runs.insert(run + 1, rest);
    }
    runs.insert(run, {nonce, 1});
}

}  // namespace cnocl
