#include "backend/gpus/family.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <vector>

#include "backend/core/knob_values.hpp"
#include "support/text.hpp"

namespace cnocl {
namespace {

using Words = std::vector<std::string_view>;

using Fma = Family::Fma;

constexpr std::array families{
    Family{.name = generic_family},
    Family{.name = "terascale"},
    Family{.name = "tahiti", .amd_generation = 6, .fma = Fma::all_but_rusticl},
    Family{.name = "pitcairn", .amd_generation = 6, .fma = Fma::all_but_rusticl},
    Family{.name = "gcn1", .amd_generation = 6, .fma = Fma::all_but_rusticl},
    Family{.name = "gcn2", .amd_generation = 7, .fma = Fma::all_but_rusticl},
    Family{.name = "gcn3", .amd_generation = 8, .fma = Fma::all_but_rusticl},
    Family{.name = "polaris", .amd_generation = 8, .fma = Fma::all_but_rusticl},
    Family{.name = "vega", .amd_generation = 9, .fma = Fma::all_but_rusticl},
    Family{.name = "vega_apu", .amd_generation = 9, .fma = Fma::all_but_rusticl},
    Family{.name = "rdna1", .amd_generation = 10, .fma = Fma::all_but_rusticl, .has_paired_units = true},
    Family{.name = "rdna2", .amd_generation = 10, .fma = Fma::all, .has_paired_units = true},
    Family{.name = "rdna3", .amd_generation = 11, .fma = Fma::all, .has_paired_units = true},
    Family{.name = "rdna4", .amd_generation = 12, .fma = Fma::all, .has_paired_units = true},
    Family{.name = "nvidia", .fma = Fma::all},
    Family{.name = "intel", .fma = Fma::all},
    Family{.name = "apple", .fma = Fma::all},
    Family{.name = "cpu"},
};

struct Names {
    std::string_view family;
    std::string_view names;
};

/// Spaces separate the chips, and '=' joins the names that drivers have for one chip. '?' stands for any character.
constexpr std::array amd_chips{
    Names{"terascale",
          "cypress hemlock juniper redwood cedar barts turks caicos cayman antilles aruba=devastator=scrapper "
          "sumo=beavercreek sumo2=winterpark palm=loveland"},
    Names{"tahiti", "tahiti=gfx600=d500=d700"},
    Names{"pitcairn", "pitcairn=d300"},
    Names{"gcn1", "verde=capeverde oland hainan gfx601 gfx602"},
    Names{"gcn2", "bonaire hawaii=gfx701=gfx702 kaveri=spectre=spooky kabini=kalindi mullins gfx70?"},
    Names{"gcn3", "tonga fiji iceland=topaz carrizo=gfx801 stoney=gfx810 gfx802 gfx805"},
    Names{"polaris", "polaris10=ellesmere polaris11=baffin polaris12=lexa=gfx804 vegam gfx803"},
    Names{"vega",
          "vega10=gfx900=gfx901 vega12=gfx904=gfx905 vega20=gfx906=gfx907 "
          "gfx908=arcturus=mi100 gfx90a=aldebaran=mi200 gfx94? gfx95?"},
    Names{"vega_apu", "raven=gfx902=gfx903 raven2=gfx909 renoir=gfx90c picasso"},
    Names{"rdna1", "navi10=gfx1010 navi12=gfx1011 navi14=gfx1012 gfx1013=skillfish navi1? gfx101?"},
    Names{"rdna2",
          "navi21=gfx1030=sienna navi22=gfx1031=navy navi23=gfx1032=dimgrey navi24=gfx1034=beige vangogh=gfx1033 "
          "rembrandt=gfx1035=yellow raphael=gfx1036=mendocino gfx103?"},
    Names{"rdna3",
          "navi31=gfx1100 navi32=gfx1101 navi33=gfx1102 gfx1103=phoenix=phoenix2=hawk "
          "gfx1150=strix1 gfx1151=halo gfx1152=krackan1 gfx11??"},
    Names{"rdna4", "navi44=gfx1200 navi48=gfx1201 gfx12??"},
};

/// AMD's chips that are part of a processor, by the first of their names above.
constexpr std::string_view amd_apus =
    "aruba sumo sumo2 palm kaveri kabini mullins carrizo stoney raven raven2 renoir picasso gfx1013 vangogh rembrandt "
    "raphael gfx1037 gfx1103 gfx115?";

/// Words that only the names of Intel's cards have, and not those of its processors: A770, B580, A60, Flex and Max.
constexpr std::string_view intel_cards = "a??? b??? a???m a?? b?? a??m flex max";

/// The PCI ids of Arc cards, which stand for the name where the driver is older than the card.
constexpr std::string_view arc_ids = "[0x4f8?] [0x56??] [0xe2??]";

/// Apple's runtime gives an AMD card's model number and no chip.
constexpr std::array apple_models{
    Names{"pitcairn", "m290 m290x m390"},
    Names{"gcn1", "m370x"},
    Names{"gcn2", "m380"},
    Names{"gcn3", "m295x m390x m395 m395x"},
    Names{"polaris", "45? 46? 47? 48? 55? 56? 57? 58? 59? 555x 560x 570x 575x 580x"},
    Names{"vega", "vega vii"},
    Names{"rdna1", "5?00 5?00m w5?00 w5?00x"},
    Names{"rdna2", "6?00 w6?00 w6?00x"},
};

/// Words in the device's name or its vendor's.
constexpr std::array vendors{
    Names{"nvidia", "nvidia geforce quadro"},
    Names{"intel", "intel iris"},
    Names{"apple", "apple"},
};

template <std::size_t size>
constexpr bool names_known_families(const std::array<Names, size>& table) {
    return std::ranges::all_of(
        table, [](const Names& row) { return std::ranges::count(families, row.family, &Family::name) == 1; });
}
static_assert(names_known_families(amd_chips) && names_known_families(apple_models) && names_known_families(vendors));

bool fits(std::string_view pattern, std::string_view word) {
    return std::ranges::equal(pattern, word, [](char wanted, char given) { return wanted == '?' || wanted == given; });
}

bool fits_any(std::string_view patterns, std::string_view word) {
    return std::ranges::any_of(split_words(patterns), [&](std::string_view pattern) { return fits(pattern, word); });
}

/// The first word that the table knows decides, since Mesa's device names end in the name of the Linux kernel.
template <std::size_t size>
std::optional<Identity> look_up(const std::array<Names, size>& table, std::string_view text) {
    const std::string lower = lower_case(text);
    Words words = split_words(lower, " \t()[],/:_-");
    std::optional<Identity> found;
    for (const Names& row : table) {
        for (const std::string_view chip : split_words(row.names)) {
            if (words.empty()) return found;
            const Words names = split_words(chip, "=");
            const auto word =
                std::ranges::find_first_of(words, names, [](auto each, auto name) { return fits(name, each); });
            if (word == words.end()) continue;
            found = Identity{row.family, std::string{names.size() == 1 ? *word : names.front()}};
            words.erase(word, words.end());  // Only an earlier word can overrule it.
        }
    }
    return found;
}

/// The name without the prefixes and the bracketed versions that come and go with drivers.
std::string product_name(const opencl::Description& device) {
    std::string name = lower_case(device.device_name.substr(0, device.device_name.find(" (")));
    for (const std::string_view prefix : {"mesa ", "nvidia ", "pthread-", "cpu-"}) {
        if (name.starts_with(prefix)) name.erase(0, prefix.size());
    }
    name.erase(name.find_last_not_of(' ') + 1);
    return name;
}

bool is_cpu(const opencl::Description& device) {
    if (!device.device_type.empty()) return lower_case(device.device_type) == "cpu";
    return device.device_name.starts_with("pthread-") || device.device_name.starts_with("cpu-");
}

std::optional<Identity> amd_chip(const opencl::Description& device) {
    const std::optional<Identity> named = look_up(amd_chips, device.device_name);
    const std::optional<Identity> board = look_up(amd_chips, device.board_name);
    // These two names each cover chips of two families, which only the board name tells apart.
    const bool shared_name = named && (named->chip == "gfx601" || named->chip == "gfx803");
    return !named || (shared_name && board && board->family != named->family) ? board : named;
}

std::string_view vendor_family(const opencl::Description& device) {
    if (device.vendor_id == 0x10de) return "nvidia";
    if (device.vendor_id == 0x8086) return "intel";
    if (lower_case(device.device_name).find("compute engine") != std::string::npos) {
        const std::optional<Identity> model = look_up(apple_models, device.device_name);
        return model ? model->family : generic_family;
    }
    // Apple's platform carries every vendor's cards, so the platform's vendor is the last resort.
    const std::string& vendor = device.device_vendor.empty() ? device.platform_vendor : device.device_vendor;
    const std::optional<Identity> maker = look_up(vendors, device.device_name + " " + vendor);
    return maker ? maker->family : generic_family;
}

}  // namespace

Identity identify(const opencl::Description& device) {
    if (is_cpu(device)) return {"cpu", product_name(device)};
    if (const std::optional<Identity> chip = amd_chip(device)) return *chip;
    return {vendor_family(device), product_name(device)};
}

bool uses_host_memory(const opencl::Description& device) {
    const auto [family, chip] = identify(device);
    if (family == "cpu") return true;
    if (device.shared_memory) return *device.shared_memory;
    if (family != "intel") return family == "apple" || fits_any(amd_apus, chip);
    return std::ranges::none_of(split_words(chip), [](std::string_view word) {
        return fits_any(arc_ids, word) || (!word.starts_with("arc") && fits_any(intel_cards, word));
    });
}

bool is_arc(const opencl::Description& device) {
    const auto [family, chip] = identify(device);
    return family == "intel" && std::ranges::any_of(split_words(chip), [](std::string_view word) {
               return word.starts_with("arc") || fits_any(arc_ids, word);
           });
}

std::vector<std::string_view> family_names() {
    std::vector<std::string_view> names(families.size());
    std::ranges::transform(families, names.begin(), &Family::name);
    return names;
}

const Family& family_of(const opencl::Description& device) {
    return *std::ranges::find(families, identify(device).family, &Family::name);
}

}  // namespace cnocl
