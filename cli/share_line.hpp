#pragma once

#include <string>
#include <string_view>

#include "backend/shares/share.hpp"

namespace cnocl::cli {

/// Reads one line of `cnocl verify`. Throws Error (bad_input). The line's id is written to `id`, as JSON text, as soon
/// as it is known, so that an error can name it.
[[nodiscard]] Share read_share(std::string_view line, std::string& id);

}  // namespace cnocl::cli
