#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace cnocl {

/// Which main loop an algorithm builds on.
enum class Base { v0, v1, v2, gpu };

/// Departures from the base's main loop.
struct Quirks {
    bool program = false;     ///< cn/r: a random program in place of the division and square root.
    bool xorlo = false;       ///< The stored block's low half is XORed into its high half.
    bool reverse = false;     ///< The shuffle takes its neighbours in reverse.
    bool float_step = false;  ///< cn/ccx: a floating-point step before the AES round.
    bool heavy = false;       ///< A division step, and mixing in cn0 and cn2.
    bool tube = false;        ///< The feedback AES round in cn1.
    bool invert = false;      ///< The division step complements its divisor.

    bool operator==(const Quirks&) const = default;
};

/// One row of the algorithm table, or a shrunken copy of one.
struct Algorithm {
    std::string_view name;
    std::uint32_t id = 0;  ///< XMRig's.
    std::uint32_t scratchpad_bytes = 0;
    std::uint32_t iterations = 0;
    std::uint32_t mask = 0;
    Base base = Base::v0;
    Quirks quirks;

    bool operator==(const Algorithm&) const = default;

    /// The name up to its slash: "cn", "cn-lite", "cn-heavy" or "cn-pico".
    [[nodiscard]] std::string_view family() const { return name.substr(0, name.find('/')); }

    /// How much of the scratchpad cn1 can reach: all of it, but for cn-pico.
    [[nodiscard]] std::uint32_t reachable_bytes() const { return (mask | 63U) + 1; }

    /// The same algorithm on a smaller scratchpad (a power of two, at least 1024) and with fewer iterations, for tests
    /// and quick checks. The mask reaches the same share of the scratchpad.
    [[nodiscard]] Algorithm shrunken(std::uint32_t new_scratchpad_bytes, std::uint32_t new_iterations) const;
};

/// How configs and profiles name the algorithm's whole family: "cn-heavy/*".
[[nodiscard]] inline std::string family_pattern(const Algorithm& algorithm) {
    return std::string{algorithm.family()} + "/*";
}

/// All 21.
[[nodiscard]] std::span<const Algorithm> algorithms();

/// The other names that pools and miners have for it, and the coins that use it or did.
[[nodiscard]] std::vector<std::string_view> aliases_of(const Algorithm& algorithm);
[[nodiscard]] std::vector<std::string_view> coins_of(const Algorithm& algorithm);

/// By name or alias, in any letter case, with "cn" for "cryptonight" and with '-', '_', '/' or nothing between the
/// words; null if there is none.
[[nodiscard]] const Algorithm* find_algorithm(std::string_view name);

/// By XMRig's id; null if there is none.
[[nodiscard]] const Algorithm* find_algorithm(std::uint32_t id);

/// For a name that find_algorithm() does not know: the algorithms that it has meant, or else the nearest name.
[[nodiscard]] std::string advice_on_name(std::string_view name);

/// By name or alias. Throws Error (bad_input) with that advice.
[[nodiscard]] const Algorithm& algorithm_named(std::string_view name);

}  // namespace cnocl
