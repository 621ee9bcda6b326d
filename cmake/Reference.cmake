# How the hash on the CPU is compiled.

# It is hot even under a sanitizer.
target_compile_options(cnocl_reference PRIVATE $<$<CONFIG:Sanitize>:-O2>)
