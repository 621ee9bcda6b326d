#pragma once

#include <vector>

#include "backend/config/import/platforms.hpp"
#include "backend/config/xmrig/lists.hpp"
#include "backend/config/xmrig/recorded_edit.hpp"

/// Which cards the owner wants. XMRig's way to leave one out is to delete it from the lists.
namespace cnocl {

/// The devices that are here, and the lists that they would get if the owner had left none out.
struct XmrigRig {
    std::vector<opencl::Description> devices;
    std::vector<ListedPlatform> platforms;
    XmrigLists lists;
};

/// The record's cards, with what the owner has changed in setup's lists since.
[[nodiscard]] std::vector<KnownCard> cards_after_edits(const RecordedEdit& config);

/// A card for each of the rig's devices, in their order, and then the absent ones that are left out. A card is left out
/// where a list could name it and does not, unless it is new since the last setup. If the file loads another plugin,
/// the lists in "cuda" can name only NVIDIA's cards, and those in "opencl" the cards of their platform.
/// Throws Error (bad_input) for an index that is a text.
[[nodiscard]] std::vector<KnownCard> owners_choice(const RecordedEdit& config, const XmrigRig& rig, bool loads_cnocl);

/// Turns the card on or off for every algorithm.
void choose_card(KnownCard& card, bool is_wanted);

/// The lists without what is left out. Notes in each card what it gets.
[[nodiscard]] XmrigLists deal_out(XmrigLists lists, std::vector<KnownCard>& cards);

}  // namespace cnocl
