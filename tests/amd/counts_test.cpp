// The count of local memory's passes, on accesses whose answer is known.

#include "tests/amd/interpreter/counts.hpp"

#include <doctest/doctest.h>

#include <vector>

namespace cnocl::test {
namespace {

/// For 32 lanes whose addresses are `stride` bytes apart.
unsigned passes_at_stride(amd::Word stride, unsigned bytes) {
    std::vector<amd::Word> addresses;
    for (amd::Word lane = 0; lane < amd::banks; ++lane) addresses.push_back(lane * stride);
    return amd::passes_for(addresses, bytes);
}

TEST_CASE("local memory needs a pass for each word that its busiest bank serves") {
    CHECK(passes_at_stride(4, 4) == 1);
    CHECK(passes_at_stride(8, 4) == 2);
    CHECK(passes_at_stride(128, 4) == 32);
    CHECK(passes_at_stride(132, 4) == 1);
    CHECK(passes_at_stride(16, 16) == 4);
    CHECK(amd::passes_for({}, 4) == 0);
}

TEST_CASE("lanes that want the same word share a pass") {
    CHECK(passes_at_stride(0, 4) == 1);
    CHECK(passes_at_stride(1, 1) == 1);
    CHECK(amd::passes_for(std::vector<amd::Word>{0, 128, 0, 128, 4}, 4) == 2);
}

TEST_CASE("a kernel's cycles are those of the busier of the vector units and local memory") {
    CHECK(amd::cycles_of({.slots = 400, .passes = 300}, 8) == 400);
    CHECK(amd::cycles_of({.slots = 400, .passes = 300}, 11) == 300);
}

}  // namespace
}  // namespace cnocl::test
