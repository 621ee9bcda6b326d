#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "opencl/runtime/description.hpp"

/// The other miners count GPUs within one platform, in the driver's order; cnocl counts all devices once.
namespace cnocl {

struct ListedPlatform {
    std::string vendor;
    std::vector<std::optional<opencl::Description>> gpus;  ///< In the driver's order; nothing for one we cannot use.
};

/// This machine's platforms in the loader's order; none if OpenCL does not work here.
[[nodiscard]] std::vector<ListedPlatform> list_platforms();

/// The platform that a miner's config means by a number or by a part of its vendor's name; null if it is not here.
[[nodiscard]] const ListedPlatform* find_platform(const std::vector<ListedPlatform>& platforms,
                                                  const std::string& name);

/// Our `device` for each of their indexes that names a card here: its PCI address, or else our index.
[[nodiscard]] std::map<std::string, std::string> translate_indexes(const ListedPlatform& platform,
                                                                   const std::set<std::string>& indexes);

}  // namespace cnocl
