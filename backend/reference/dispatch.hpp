#pragma once

#include <cstddef>

#include "backend/reference/instruction_set.hpp"

/// Compiles a piece of work once for each instruction set.
///
/// No file is compiled with an option such as -mavx2: the linker could then choose its copy of an inline function for
/// the whole program. Only the functions below have wider instructions, and `flatten` inlines the work into them.
/// Whatever is not inlined stays plain.
namespace cnocl::reference {

/// What the work may use.
template <bool aes, std::size_t bytes>
struct Features {
    static constexpr bool has_aes = aes;
    static constexpr std::size_t vector_bytes = bytes;
};

template <typename Work>
[[gnu::flatten]] void run_plain(const Work& work) {
    work(Features<false, 16>{});
}

#ifdef __x86_64__
template <typename Work>
[[gnu::flatten, gnu::target("aes,sse4.1")]] void run_aes(const Work& work) {
    work(Features<true, 16>{});
}

template <typename Work>
[[gnu::flatten, gnu::target("aes,avx2,bmi,bmi2")]] void run_avx2(const Work& work) {
    work(Features<true, 32>{});
}

template <typename Work>
[[gnu::flatten, gnu::target("aes,avx512f,bmi,bmi2")]] void run_avx512(const Work& work) {
    work(Features<true, 64>{});
}
#endif

/// Calls `work` with the Features of `set`, which the processor must support. Work that gains nothing from the later
/// sets names the last that is worth compiling.
template <InstructionSet last = InstructionSet::avx512, typename Work>
void dispatch([[maybe_unused]] InstructionSet set, const Work& work) {
#ifdef __x86_64__
    if constexpr (last >= InstructionSet::avx512) {
        if (set >= InstructionSet::avx512) return run_avx512(work);
    }
    if constexpr (last >= InstructionSet::avx2) {
        if (set >= InstructionSet::avx2) return run_avx2(work);
    }
    if (set >= InstructionSet::aes) return run_aes(work);
#endif
    run_plain(work);
}

}  // namespace cnocl::reference
