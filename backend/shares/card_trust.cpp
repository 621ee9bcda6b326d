#include "backend/shares/card_trust.hpp"

#include <algorithm>
#include <utility>

namespace cnocl {

std::optional<Doubt> CardTrust::note_catch(Clock::time_point now, bool by_both_kernels) {
    ++catches_;
    const bool was_suspected = now < std::exchange(suspected_until_, now + std::chrono::minutes{10});
    if (was_suspected) distrusted_until_ = std::max(distrusted_until_, suspected_until_);
    if (by_both_kernels) distrusted_until_ = Clock::time_point::max();
    return std::exchange(unproved_, std::nullopt);
}

}  // namespace cnocl
