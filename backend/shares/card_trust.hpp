#pragma once

#include <cstdint>
#include <optional>

#include "backend/shares/share.hpp"
#include "support/clock.hpp"

namespace cnocl {

/// Whether two equal computations on one card may stand for the true hash, for one algorithm.
///
/// A card that is caught with a wrong hash does its unproved work again. If it is caught again within ten minutes, it
/// is not believed until ten more have passed without a fault. If both of its kernels gave the same wrong hash, it is
/// never believed again.
class CardTrust {
public:
    [[nodiscard]] bool is_believed(Clock::time_point now) const { return now >= distrusted_until_; }

    /// How often the card has been caught. Work that began at a lower count has to be done again.
    [[nodiscard]] std::uint64_t catches() const { return catches_; }

    /// Takes note of a share that was answered on the card's word alone.
    void note_unproved(std::uint64_t id) { unproved_ = Doubt{id, id}.joined(unproved_); }
    void forget_unproved() { unproved_.reset(); }

    /// Returns the answers that are now in doubt.
    [[nodiscard]] std::optional<Doubt> note_catch(Clock::time_point now, bool by_both_kernels);

private:
    std::uint64_t catches_ = 0;
    Clock::time_point suspected_until_;
    Clock::time_point distrusted_until_;
    std::optional<Doubt> unproved_;
};

}  // namespace cnocl
