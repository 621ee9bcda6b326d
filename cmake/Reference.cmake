# How the hash on the CPU is compiled. Its instruction sets are chosen in backend/reference/dispatch.hpp, not here.

# It is hot even under a sanitizer.
target_compile_options(cnocl_reference PRIVATE $<$<CONFIG:Sanitize>:-O2>)

# A square root need not set errno. No wide vector is ever passed in a call, so how one would be does not matter.
target_compile_options(cnocl_reference PRIVATE -fno-math-errno -Wno-psabi)

# Left to itself, the compiler moves the main loop's halves into vectors and back, which lengthens each iteration.
target_compile_options(cnocl_reference PRIVATE -fno-tree-slp-vectorize)

if(MINGW)
    # GCC aligns Windows' stack to only 16 bytes, yet stores wider vectors there with instructions that need more:
    # https://gcc.gnu.org/bugzilla/show_bug.cgi?id=54412. The assembler puts the unaligned ones in their place.
    target_compile_options(cnocl_reference PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wa,-muse-unaligned-vector-move>)
    # They are slow, though, and GCC does align the stack of a function that has no unwind table. These two never throw.
    set_source_files_properties(backend/reference/gpu.cpp backend/reference/gpu_fill.cpp
                                PROPERTIES COMPILE_OPTIONS -fno-asynchronous-unwind-tables)
endif()
