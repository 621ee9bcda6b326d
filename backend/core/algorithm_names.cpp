// What pools and other miners call the algorithms.

#include "backend/core/algorithm_names.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "backend/core/knob_values.hpp"
#include "backend/core/other_algorithms.hpp"
#include "support/edit_distance.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace cnocl {
namespace {

struct OtherNames {
    std::string_view name;
    /// Of XMRig, xmr-stak, SRBMiner, TeamRedMiner and XMRigCC. One spelling of each will do.
    std::string_view aliases;
    std::string_view coins;  ///< Separated by commas. Coins change their algorithms, so the pool has the last word.
};

constexpr auto other_names = std::to_array<OtherNames>({
    {"cn/0", "cn cryptonight_normal", "Bytecoin,Monero until April 2018"},
    {"cn/1", "cryptonight-monerov7 cryptonight_v7 cryptonight_normalv7 qrl", "Monero until October 2018"},
    {"cn/2", "cryptonight-monerov8 cryptonight_v8 cryptonight_normalv8", "Monero until March 2019"},
    {"cn/r", "cryptonight_v4 cryptonight_normalv4 lethean", "Sumokoin,Lethean,Monero until November 2019"},
    {"cn/fast", "cn/msr cryptonight_masari", "Masari until 2019"},
    {"cn/half", "cryptonight_v8_half cryptonight_fast2 masari torque", "Masari,Torque"},
    {"cn/xao", "cryptonight_alloy", "Alloy"},
    {"cn/rto", "cryptonight_artocash", "Arto"},
    {"cn/rwz", "cryptonight_v8_reversewaltz cnv8_rwz cryptonight_graft graft", "Graft"},
    {"cn/zls", "cryptonight_v8_zelerius cryptonight_zelerius zelerius", "Zelerius"},
    {"cn/double", "cryptonight_v8_double cnv8_dbl cryptonight_heavyx", "X-Cash"},
    {"cn/ccx", "cn/conceal", "Conceal until 2020"},
    {"cn-lite/0", "cn-lite cn-light", "Aeon until 2018"},
    {"cn-lite/1", "cryptonight-aeonv7 cryptonight_lite_v7 bbscoin", "BBSCoin,Aeon until 2019"},
    {"cn-heavy/0", "cn-heavy", "Sumokoin in 2018,Loki in 2018"},
    {"cn-heavy/tube", "cryptonight-bittube2 cryptonight_bittubev2 cn_saber cn/tube bittube", "BitTube"},
    {"cn-heavy/xhv", "cryptonight_haven cryptonight_xhv haven", "Haven,Bloc"},
    {"cn-pico", "cn-pico/0 cn-pico/trtl cn-trtl cnv8_trtl cryptonight_turtle cn-ultralite plenteum",
     "Plenteum,TurtleCoin in 2019"},
    {"cn-pico/tlo", "cn/ultra cryptonight_talleo cn/tlo", "Talleo"},
    {"cn/upx2", "cn-extremelite cn-extremelite/upx2 cnv8_upx2 cryptonight_upx", "uPlexa"},
    {"cn/gpu", "ryo", "Ryo,Conceal"},
});

struct AmbiguousName {
    std::string_view names;
    std::string_view meanings;
};

constexpr auto ambiguous_names = std::to_array<AmbiguousName>({
    {"monero cryptonight-monero xmr", "cn/0 cn/1 cn/2 cn/r"},
    {"aeon cryptonight-aeon", "cn-lite/0 cn-lite/1"},
    {"conceal ccx", "cn/ccx cn/gpu"},
    {"turtlecoin turtle trtl", "cn-lite/1 cn-pico"},
    {"sumokoin sumo", "cn-heavy/0 cn/r"},
    {"msr", "cn/fast cn/half"},
});

/// The aliases that XMRig knows, besides each algorithm's own name with "cn" or "cryptonight". It takes any letter
/// case, but no other separators.
constexpr std::string_view xmrig_aliases =
    "cn cryptonight cryptonight-monerov7 cryptonight_v7 cryptonight-monerov8 cryptonight_v8 cn/msr cryptonight/msr "
    "cryptonight_r cryptonight_alloy cn/conceal cryptonight/conceal cn-lite cn-light cryptonight-lite "
    "cryptonight-light cryptonight_lite cryptonight-aeonv7 cryptonight_lite_v7 cn-heavy cryptonight-heavy "
    "cryptonight_heavy cryptonight_haven cryptonight-bittube2 cn-pico/0 cn-pico/trtl cryptonight-pico/trtl cn-trtl "
    "cn_turtle cryptonight-turtle cryptonight_turtle cn-ultralite cryptonight-ultralite cn/ultra cryptonight/ultra "
    "cn-talleo cn_talleo cryptonight-talleo cryptonight_talleo cn-extremelite/upx2 cryptonight-upx/2 cryptonight_gpu";

/// The form in which names are compared. A name that ends in a separator, such as "cn/", was cut short. It keeps its
/// separators, so that it is not taken for another.
std::string plain_name(std::string_view name) {
    constexpr std::string_view in_full = "cryptonight";
    std::string plain = lower_case(name.substr(0, 64));
    const auto is_separator = [](char letter) { return letter == '-' || letter == '_' || letter == '/'; };
    if (!plain.empty() && !is_separator(plain.back())) std::erase_if(plain, is_separator);
    return plain.starts_with(in_full) ? "cn" + plain.substr(in_full.size()) : plain;
}

bool is_among(const std::string& plain, std::string_view names) {
    return std::ranges::count(split_words(names), plain, plain_name) > 0;
}

/// Whether one slip of the fingers leads from the name to the word. Another digit is no slip: it names another variant.
bool is_misspelling(const std::string& word, const std::string& name) {
    const auto digits = [](std::string text) {
        std::erase_if(text, [](char letter) { return letter < '0' || letter > '9'; });
        return text;
    };
    const std::size_t distance = edit_distance(word, name);
    const bool is_swap = distance == 2 && std::ranges::is_permutation(word, name);
    return digits(word) == digits(name) && (distance == 1 || is_swap);
}

const OtherNames& other_names_of(const Algorithm& algorithm) {
    return *std::ranges::find(other_names, algorithm.name, &OtherNames::name);
}

}  // namespace

std::vector<std::string_view> aliases_of(const Algorithm& algorithm) {
    return split_words(other_names_of(algorithm).aliases);
}

std::vector<std::string_view> coins_of(const Algorithm& algorithm) {
    return split_words(other_names_of(algorithm).coins, ",");
}

const Algorithm* find_algorithm(std::string_view name) {
    const std::string plain = plain_name(name);
    for (const Algorithm& algorithm : algorithms()) {
        if (plain_name(algorithm.name) == plain) return &algorithm;
    }
    for (const Algorithm& algorithm : algorithms()) {
        if (is_among(plain, other_names_of(algorithm).aliases)) return &algorithm;
    }
    return nullptr;
}

const Algorithm* find_algorithm_or_coin(std::string_view name) {
    // A coin that has moved on stands with a date, and so matches no name.
    for (const Algorithm& algorithm : algorithms()) {
        if (std::ranges::count(coins_of(algorithm), plain_name(name), plain_name) > 0) return &algorithm;
    }
    return find_algorithm(name);
}

bool xmrig_knows(std::string_view name) {
    const std::string lower = lower_case(name);
    const auto is_own_name = [&](const Algorithm& each) {
        return lower == each.name || lower == fmt::format("cryptonight{}", each.name.substr(2));
    };
    return std::ranges::any_of(algorithms(), is_own_name) || std::ranges::count(split_words(xmrig_aliases), lower) > 0;
}

std::string advice_on_name(std::string_view name) {
    const std::string plain = plain_name(name);
    for (const AmbiguousName& row : ambiguous_names) {
        if (!is_among(plain, row.names)) continue;
        return fmt::format("that name has meant {}; ask the pool which it is now",
                           fmt::join(split_words(row.meanings), " and "));
    }
    if (const std::string_view family = other_family_of_name(name); !family.empty())
        return fmt::format("that is {}, and cnocl computes only CryptoNight", family);

    std::vector<std::string_view> of_coin;
    std::vector<std::string_view> misspelt;
    for (const Algorithm& algorithm : algorithms()) {
        const auto is_the_coin = [&](std::string_view coin) { return plain_name(split_words(coin).front()) == plain; };
        if (std::ranges::any_of(coins_of(algorithm), is_the_coin)) of_coin.push_back(algorithm.name);
        std::vector<std::string_view> spellings = aliases_of(algorithm);
        spellings.push_back(algorithm.name);
        if (std::ranges::any_of(spellings, [&](auto each) { return is_misspelling(plain, plain_name(each)); }))
            misspelt.push_back(algorithm.name);
    }
    if (!of_coin.empty()) {
        return fmt::format("that is a coin, which has used {}; ask the pool whether it still does",
                           fmt::join(of_coin, " and "));
    }
    return misspelt.size() == 1 ? fmt::format("did you mean \"{}\"?", misspelt.front())
                                : "ask the pool for the algorithm's name";
}

const Algorithm& algorithm_named(std::string_view name) {
    if (const Algorithm* found = find_algorithm(name)) return *found;
    std::vector<std::string_view> names;
    for (const Algorithm& algorithm : algorithms()) names.push_back(algorithm.name);
    throw Error{Status::bad_input, fmt::format("unknown algorithm {:?}: {} (cnocl has {})", name.substr(0, 64),
                                               advice_on_name(name), fmt::join(names, ", "))};
}

}  // namespace cnocl
