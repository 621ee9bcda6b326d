# cnocl_unity(TARGET...): compiles each target as one file, so that its library headers are parsed once and not for
# every source. That suits a build from scratch. If two sources of a target use one file-local name, rename one.
function(cnocl_unity)
    set_target_properties(${ARGN} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
    foreach(target IN LISTS ARGN)
        # GCC takes the joined sources for headers, where an anonymous namespace would be a mistake.
        target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
    endforeach()
endfunction()

if(CNOCL_UNITY)
    # The reference and the GPU tables stay out: they are quick to compile, and their files reuse names.
    set(targets cnocl_support cnocl_runtime cnocl_probes cnocl_core cnocl_config cnocl_plan cnocl_engine
                cnocl_shares cnocl_measure cnocl_search cnocl_mining cnocl_output cnocl_children cnocl cnocl_cli)
    cnocl_unity(${targets})
    foreach(target IN LISTS targets)
        # A variable may share its name with a constant of another source. The preset asan checks each source alone.
        target_compile_options(${target} PRIVATE -Wno-shadow)
    endforeach()
endif()
