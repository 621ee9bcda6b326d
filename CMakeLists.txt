cmake_minimum_required(VERSION 3.25)
project(cnocl VERSION 0.4.0 DESCRIPTION "CryptoNight proof-of-work backend for OpenCL GPUs" LANGUAGES C CXX)

option(CNOCL_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(CNOCL_WERROR "Treat compiler warnings as errors" OFF)
option(CNOCL_UNITY "Compile each layer as one file: quicker from scratch, slower after an edit" OFF)
option(CNOCL_UNITY_TESTS "The same for each test program" OFF)
option(CNOCL_PORTABLE "Link fmt and the C++ runtime statically, as in the packages" OFF)

include(cmake/Toolchain.cmake)
include(cmake/Layers.cmake)

# Each layer names the layers below it. Dependencies run one way only.
cnocl_layer(support support fmt::fmt Threads::Threads ${CMAKE_DL_LIBS})
cnocl_layer(runtime opencl/runtime cnocl_support OpenCL::OpenCL)
cnocl_layer(probes opencl/probes cnocl_runtime)
cnocl_layer(core backend/core cnocl_support)
cnocl_layer(reference backend/reference cnocl_core)
cnocl_layer(gpus backend/gpus cnocl_core cnocl_runtime)
cnocl_layer(config backend/config cnocl_gpus nlohmann_json::nlohmann_json)
cnocl_layer(plan backend/plan cnocl_config)
cnocl_layer(engine backend/engine cnocl_plan cnocl_reference)
cnocl_layer(shares backend/shares cnocl_engine)
cnocl_layer(measure backend/measure cnocl_engine)
cnocl_layer(search autotune/search cnocl_engine)
cnocl_layer(mining backend/mining cnocl_search)
cnocl_layer(output autotune/output cnocl_search)
cnocl_layer(children autotune/children cnocl_output cnocl_mining)

cnocl_embed(cnocl_runtime opencl/kernels cnocl::opencl::kernel_files)
cnocl_embed(cnocl_probes opencl/probes cnocl::probes::probe_files)

include(cmake/Library.cmake)

file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.cpp)
add_executable(cnocl_cli ${cli_sources})
set_target_properties(cnocl_cli PROPERTIES OUTPUT_NAME cnocl)
target_link_libraries(cnocl_cli PRIVATE cnocl_children cnocl_shares cnocl_measure cnocl_probes CLI11::CLI11)
target_compile_definitions(cnocl_cli PRIVATE ${library_place})

# Nothing in these is hot, and CLI11 and the JSON library are slow to optimise.
foreach(target cnocl_config cnocl_plan cnocl_search cnocl_mining cnocl_output cnocl_children cnocl_cli)
    target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O1>)
endforeach()

# Every plan searches the tables in these, and they are quick to optimise.
foreach(target cnocl_core cnocl_gpus)
    target_compile_options(${target} PRIVATE $<$<CONFIG:Sanitize>:-O1>)
endforeach()

include(cmake/Reference.cmake)
include(cmake/Unity.cmake)

# To Ninja, "cnocl" is the command's file, not the library's target. This names both.
add_custom_target(cnocl_product)
add_dependencies(cnocl_product cnocl cnocl_cli)

if(WIN32)
    enable_language(RC)
    target_sources(cnocl_cli PRIVATE cmake/windows/cnocl.rc)
else()
    add_executable(main_job examples/main_job.c)
    target_include_directories(main_job PRIVATE backend/include)
    target_link_libraries(main_job PRIVATE ${CMAKE_DL_LIBS})
endif()

if(PROJECT_IS_TOP_LEVEL)
    include(cmake/Install.cmake)
endif()

if(CNOCL_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
