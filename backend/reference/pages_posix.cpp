#include <sys/mman.h>

#include <new>

#include "backend/reference/pages.hpp"

namespace cnocl::reference {

std::uint8_t* allocate_pages(std::size_t bytes) {
    // A huge page starts at a multiple of its size, so more is mapped, and both ends are cut off.
    constexpr std::size_t huge_page = 2 << 20;
    void* const mapped = mmap(nullptr, bytes + huge_page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapped == MAP_FAILED) throw std::bad_alloc{};
    const std::size_t before = huge_page - reinterpret_cast<std::uintptr_t>(mapped) % huge_page;
    std::uint8_t* const pages = static_cast<std::uint8_t*>(mapped) + before;
    munmap(mapped, before);
    if (before < huge_page) munmap(pages + bytes, huge_page - before);
#ifdef __linux__
    // Sharing them with a forked child would break them into small pages. A kernel may refuse either request.
    constexpr int wipe_on_fork = 18;  // The packages' old C library lacks the name.
    madvise(pages, bytes, MADV_HUGEPAGE);
    madvise(pages, bytes, wipe_on_fork);
#endif
    return pages;
}

void free_pages(std::uint8_t* pages, std::size_t bytes) noexcept {
    munmap(pages, bytes);
}

}  // namespace cnocl::reference
