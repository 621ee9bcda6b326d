#pragma once

#include <optional>
#include <string>
#include <vector>

#include "backend/config/xmrig/recorded_edit.hpp"
#include "backend/core/algorithm.hpp"

/// The pools in XMRig's config. Messages name a pool by its place in the list, and quote no address or wallet.
namespace cnocl {

/// A pool as the command line gives it.
struct NewPool {
    std::string url;
    std::string wallet;
    std::string algo;  ///< An algorithm or a coin; empty if the pool chooses.
    bool tls = false;
};

/// Throws Error (bad_input), naming the flag, for a value that XMRig could not use.
void check_new_pool(const NewPool& pool);

/// Puts the pool first. It takes the place of the download's own, and of one that setup added for the same address.
void put_pool_first(RecordedEdit& config, const NewPool& pool);

/// Where XMRig knows neither a pool's algorithm nor its coin, and cnocl does, writes the name that XMRig knows.
void rename_algorithms(RecordedEdit& config);

/// What the pools that are turned on ask for.
struct PoolNeeds {
    std::vector<Algorithm> algorithms;  ///< Empty unless each names one of cnocl's.
    std::string_view other_family;      ///< If none is for CryptoNight, what the first one mines.
    bool switches_coins = false;        ///< One is known to choose the coin by the miner's rates.
    bool lacks_wallet = false;          ///< The first still has the download's words in its place.
    std::vector<std::string> warnings;  ///< Why one may not work.
};

[[nodiscard]] PoolNeeds needs_of_pools(const JsonEditor& config);

/// A warning, if this name of an algorithm suggests a coin that has left it.
[[nodiscard]] std::optional<std::string> warning_on_name(std::string_view name);

}  // namespace cnocl
