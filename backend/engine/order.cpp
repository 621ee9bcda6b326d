#include "backend/engine/order.hpp"

#include <algorithm>

namespace cnocl {

void Order::drop_ranges() {
    ++generation;
    pending.clear();
    unfinished.clear();
}

std::uint64_t Order::pending_nonces() const {
    std::uint64_t count = 0;
    for (const Piece& piece : pending) count += piece.range.count;
    return count;
}

std::vector<Piece> Order::cut(std::uint64_t count) {
    std::vector<Piece> pieces;
    while (count > 0 && !pending.empty() && pieces.size() + 2 < Lot::most_runs) {
        Range& rest = pending.front().range;
        const std::uint64_t taken = std::min(count, rest.count);
        pieces.emplace_back(pending.front()).range.count = taken;
        count -= taken;
        rest = {rest.first + static_cast<std::uint32_t>(taken), rest.count - taken};
        if (rest.count == 0) pending.pop_front();
    }
    return pieces;
}

void Order::settle(const Piece& piece) {
    finished += piece.range.count;
    unfinished.at(piece.ticket) -= piece.range.count;
    while (!unfinished.empty() && unfinished.begin()->second == 0) unfinished.erase(unfinished.begin());
}

Lot Batch::lot() const {
    Lot lot{.threshold = 0};
    for (const Piece& piece : pieces) {
        lot.runs.push_back(piece.range);
        lot.threshold = std::max(lot.threshold, piece.target.value_or(UINT64_MAX));
    }
    return lot;
}

}  // namespace cnocl
