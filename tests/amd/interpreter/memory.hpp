#pragma once

#include <span>
#include <utility>
#include <vector>

#include "tests/amd/interpreter/instruction.hpp"

namespace cnocl::test::amd {

using Buffer = std::vector<std::uint8_t>;

/// The `bytes` bytes from `offset` on. Throws Fault unless all of them lie in the buffer.
[[nodiscard]] inline std::uint8_t* within(std::span<std::uint8_t> buffer, Wide offset, std::size_t bytes) {
    if (offset > buffer.size() || bytes > buffer.size() - offset) throw Fault{"access outside its buffer"};
    return buffer.data() + offset;
}

/// A card's global memory. Buffers lie far apart, so that no stray access lands in another, and each crosses a
/// multiple of 4 GiB, so that a carry missing from an address shows.
class Memory {
public:
    /// Returns its address.
    Wide add(Buffer buffer) {
        buffers_.push_back(std::move(buffer));
        return (Wide{buffers_.size()} << spacing_bits) + start;
    }

    [[nodiscard]] std::uint8_t* at(Wide address, std::size_t bytes) {
        const Wide number = (address >> spacing_bits) - 1;
        if (number >= buffers_.size()) throw Fault{"access outside every buffer"};
        return within(buffers_[number], address % (Wide{1} << spacing_bits) - start, bytes);
    }

private:
    static constexpr unsigned spacing_bits = 36;
    static constexpr Wide start = (Wide{1} << 32U) - 256;

    std::vector<Buffer> buffers_;
};

}  // namespace cnocl::test::amd
