#pragma once

#include <cstddef>
#include <cstdint>

/// Memory straight from the operating system, which gets it back at once when it is freed.
namespace cnocl::reference {

/// `bytes` is a multiple of 2 MiB. The pages are huge where that needs no privilege: in small ones, most accesses of
/// the main loop would miss the processor's cache of addresses. A forked child may find them emptied. Throws
/// std::bad_alloc.
[[nodiscard]] std::uint8_t* allocate_pages(std::size_t bytes);

void free_pages(std::uint8_t* pages, std::size_t bytes) noexcept;

}  // namespace cnocl::reference
