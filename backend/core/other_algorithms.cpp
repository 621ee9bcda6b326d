#include "backend/core/other_algorithms.hpp"

#include <algorithm>
#include <array>

#include "backend/core/knob_values.hpp"
#include "support/text.hpp"

namespace cnocl {
namespace {

struct OtherFamily {
    std::string_view name;
    std::uint32_t id_top_byte = 0;
    std::string_view algorithms;  ///< Their names up to any slash.
    std::string_view coins;
};

constexpr auto other_families = std::to_array<OtherFamily>({
    {"RandomX", 0x72, "rx randomx randomwow randomarq randomgraft randomsfx randomyada panthera defyx",
     "xmr monero arq arqma grft graft wow wownero zeph zephyr townforge yda yadacoin"},
    {"Argon2", 0x61, "argon2 chukwa chukwav2", ""},
    {"KawPow", 0x6B, "kawpow", "rvn raven ravencoin"},
    {"GhostRider", 0x6C, "ghostrider gr flex", "rtm raptoreum"},
});

std::string_view family_with_word(std::string_view OtherFamily::*words, std::string_view word) {
    for (const OtherFamily& family : other_families) {
        if (std::ranges::count(split_words(family.*words), lower_case(word)) > 0) return family.name;
    }
    return {};
}

}  // namespace

std::string_view other_family_of_id(std::uint32_t algorithm_id) {
    const auto* const found = std::ranges::find(other_families, algorithm_id >> 24U, &OtherFamily::id_top_byte);
    return found == other_families.end() ? "" : found->name;
}

std::string_view other_family_of_name(std::string_view name) {
    return family_with_word(&OtherFamily::algorithms, name.substr(0, name.find('/')));
}

std::string_view other_family_of_coin(std::string_view coin) {
    return family_with_word(&OtherFamily::coins, coin);
}

}  // namespace cnocl
