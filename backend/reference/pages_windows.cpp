#include <new>

#include "backend/reference/pages.hpp"
#include "support/windows.hpp"

namespace cnocl::reference {

std::uint8_t* allocate_pages(std::size_t bytes) {
    void* const pages = VirtualAlloc(nullptr, bytes, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
    if (pages == nullptr) throw std::bad_alloc{};
    return static_cast<std::uint8_t*>(pages);
}

void free_pages(std::uint8_t* pages, std::size_t /*bytes*/) noexcept {
    VirtualFree(pages, 0, MEM_RELEASE);
}

}  // namespace cnocl::reference
