#pragma once

#include "backend/config/document.hpp"

namespace cnocl {

/// For a file of xmr-stak, xmrig-amd or xmrig-nvidia, throws Error (bad_input) that names the miner, and the commands
/// that carry its cards and its pool over. The wallet is not quoted.
void refuse_old_miners_file(const Document& document);

}  // namespace cnocl
