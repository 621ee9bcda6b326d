# The compilers are fetched for Linux only, and the sanitizers' builds run no slow tests.
if(WIN32 OR CMAKE_BUILD_TYPE STREQUAL "Sanitize")
    return()
endif()

# Unlike other test code the interpreter is optimised, since it executes some hundred million instructions.
file(GLOB sources CONFIGURE_DEPENDS interpreter/*.cpp)
add_library(cnocl_amd_interpreter STATIC ${sources})
target_link_libraries(cnocl_amd_interpreter PUBLIC cnocl_core)

file(GLOB sources CONFIGURE_DEPENDS harness/*.cpp)
add_library(cnocl_amd_harness STATIC ${sources})
target_link_libraries(cnocl_amd_harness PUBLIC cnocl_amd_interpreter cnocl_engine)
target_compile_definitions(cnocl_amd_harness PRIVATE CNOCL_BINARY_DIR="${PROJECT_BINARY_DIR}")
target_compile_options(cnocl_amd_harness PUBLIC -O0)
set_target_properties(cnocl_amd_interpreter cnocl_amd_harness PROPERTIES
                      UNITY_BUILD ${CNOCL_UNITY} UNITY_BUILD_BATCH_SIZE 0)

add_executable(amd_report report/main.cpp)
target_link_libraries(amd_report PRIVATE cnocl_amd_harness)

cnocl_doctest(amd SLOW LINK cnocl_amd_harness)
set_tests_properties(amd.slow PROPERTIES COST 900)  # It is long, so it starts early.
