if(WIN32)
    return()  # Wine's OpenCL loads no layers.
endif()

file(GLOB layer_sources CONFIGURE_DEPENDS layer/*.cpp)
add_library(fault_layer SHARED ${layer_sources})
target_include_directories(fault_layer PRIVATE ${PROJECT_SOURCE_DIR} ${OpenCL_INCLUDE_DIRS})
target_link_libraries(fault_layer PRIVATE nlohmann_json::nlohmann_json Threads::Threads)
target_compile_definitions(fault_layer PRIVATE CNOCL_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_compile_options(fault_layer PRIVATE -O0)

cnocl_doctest(faults SLOW LINK cnocl fault_layer)
target_compile_definitions(test_faults PRIVATE CNOCL_FAULT_LAYER="$<TARGET_FILE:fault_layer>")

# A benchmark, and so no test.
add_executable(busy_streams bench/busy_streams.cpp)
target_link_libraries(busy_streams PRIVATE cnocl_measure fault_layer)
target_compile_definitions(busy_streams PRIVATE CNOCL_FAULT_LAYER="$<TARGET_FILE:fault_layer>")
