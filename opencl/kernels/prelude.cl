// What every kernel file may assume.

// Clover, which is OpenCL C 1.1, allows `static` only with this extension.
#ifdef cl_clang_storage_class_specifiers
#pragma OPENCL EXTENSION cl_clang_storage_class_specifiers : enable
#endif

// A fused multiply-add would change the cn/ccx and cn/gpu hashes.
#pragma OPENCL FP_CONTRACT OFF

// Without always_inline, PoCL 3.1 miscompiles a static function that takes a __local array.
#define STEP static inline __attribute__((always_inline))

#define PRAGMA(text) _Pragma(#text)
#define UNROLL_BY(count) PRAGMA(unroll count)
#define UNROLLED PRAGMA(unroll)
#define ROLLED UNROLL_BY(1)
