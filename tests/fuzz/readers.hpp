#pragma once

#include <cstddef>
#include <cstdint>

/// Gives the bytes to the config, import, description and tuned-results readers, and plans from what they accept.
/// Throws if anything but an Error comes out, or if what was accepted is unsound.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size);

/// How many inputs each reader has accepted. A run in which one accepted none has not got past the syntax.
struct Accepted {
    int configs = 0;
    int imports = 0;
    int descriptions = 0;
    int tuned = 0;
};

[[nodiscard]] Accepted& accepted();
