# CNOCL_UNITY: each layer is compiled as one file, so its library headers are compiled once and not for every source.
# That suits a build from scratch. If two sources of a layer use one file-local name, rename one or list it below.
# The reference stays out: it is quick to compile, and its files reuse their specifications' names.

set(targets cnocl_runtime cnocl_probes cnocl_config cnocl_plan cnocl_engine cnocl_autotune cnocl cnocl_cli)
set_target_properties(${targets} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
foreach(target IN LISTS targets)
    # Both would be about the joined file alone. clang-tidy checks each source by itself.
    target_compile_options(${target} PRIVATE -Wno-shadow $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
endforeach()
