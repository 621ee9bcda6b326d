# The compilers are fetched for Linux only, and the sanitizers' builds run no slow tests.
if(WIN32 OR CMAKE_BUILD_TYPE STREQUAL "Sanitize")
    return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(test_drivers ${sources})
target_link_libraries(test_drivers PRIVATE cnocl_test_support cnocl_amd_harness)
set_target_properties(test_drivers PROPERTIES UNITY_BUILD ${CNOCL_UNITY} UNITY_BUILD_BATCH_SIZE 0)

# add_driver_test(NAME SUITE [DRIVER]): runs one doctest suite, with that driver of with-driver.sh as the only one.
function(add_driver_test name suite)
    if(ARGN)
        set(wrapper ${CMAKE_CURRENT_SOURCE_DIR}/with-driver.sh ${ARGN})
    endif()
    cnocl_add_test(drivers.${name} ${wrapper} $<TARGET_FILE:test_drivers> --test-suite=${suite})
    set_tests_properties(drivers.${name} PROPERTIES LABELS slow)
endfunction()

foreach(chip pitcairn polaris10 vega10)
    add_driver_test(rusticl.${chip} rusticl rusticl-${chip})
endforeach()
# AMD's runtime 5.7 knows neither GCN 1 nor RDNA 4.
foreach(chip hawaii polaris10 gfx900 gfx906 gfx1010 gfx1030 gfx1100)
    add_driver_test(rocm.${chip} rocm rocm-${chip})
endforeach()
add_driver_test(sub_groups sub_groups intel-cpu)
add_driver_test(arc arc)
add_driver_test(ptx ptx)
