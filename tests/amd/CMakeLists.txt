if(WIN32)
    return()  # The compilers that these tests use are fetched for Linux only.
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
set_target_properties(cnocl_amd_interpreter cnocl_amd_harness PROPERTIES UNITY_BUILD ${CNOCL_UNITY} UNITY_BUILD_BATCH_SIZE 0)

add_executable(amd_report report/main.cpp)
target_link_libraries(amd_report PRIVATE cnocl_amd_harness)

cnocl_doctest(amd SLOW LINK cnocl_amd_harness)
