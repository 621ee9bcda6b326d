// What every kernel file may assume.

// OpenCL C 1.1 allows `static` only with this extension.
#ifdef cl_clang_storage_class_specifiers
#pragma OPENCL EXTENSION cl_clang_storage_class_specifiers : enable
#endif

// A fused multiply-add would change the cn/ccx and cn/gpu hashes.
#pragma OPENCL FP_CONTRACT OFF

// Every helper function is a STEP. Without always_inline, PoCL 3.1 miscompiles a static function that takes a __local
// array. With it, rusticl leaves structs that are passed by value in scratch memory.
#if PLAIN_INLINE
#define STEP static inline
#else
#define STEP static inline __attribute__((always_inline))
#endif

#define PRAGMA(text) _Pragma(#text)
#define UNROLL_BY(count) PRAGMA(unroll count)
#define UNROLLED PRAGMA(unroll)
#define ROLLED UNROLL_BY(1)
