#pragma once

#include <string_view>

#include "backend/core/algorithm.hpp"

/// Names as a pool's entry in XMRig's config has them.
namespace cnocl {

/// As find_algorithm(), or by the name of a coin, which gives the algorithm that it used last.
[[nodiscard]] const Algorithm* find_algorithm_or_coin(std::string_view name);

/// Whether XMRig, or for cn/gpu MoneroOcean's fork, takes this very spelling for a CryptoNight algorithm.
[[nodiscard]] bool xmrig_knows(std::string_view name);

}  // namespace cnocl
