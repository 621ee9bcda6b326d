#pragma once

#include <cstdint>
#include <map>
#include <string_view>
#include <vector>

namespace cnocl {

/// One entry of a list in XMRig's "cuda" section: a mining thread, with its card and its batch.
struct XmrigThread {
    std::uint32_t index = 0;
    std::uint32_t blocks = 0;
    std::uint32_t threads = 0;
};

/// For each algorithm's name, a thread for each card that mines it.
using XmrigLists = std::map<std::string_view, std::vector<XmrigThread>>;

}  // namespace cnocl
