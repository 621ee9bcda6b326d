# The outside libraries for CNOCL_PORTABLE: programs that need only the C library and the OpenCL loader, perhaps built
# by a compiler for another system. All but OpenCL are built from their headers, so the build machine's copies serve.
# They are linked into a folder of their own, because /usr/include also holds the build machine's C library.

set(borrowed ${PROJECT_BINARY_DIR}/borrowed)
file(MAKE_DIRECTORY ${borrowed})

function(cnocl_borrow target folder)
    find_file(CNOCL_HEADERS_${folder} ${folder} PATHS /usr/local/include /usr/include NO_DEFAULT_PATH REQUIRED)
    file(CREATE_LINK ${CNOCL_HEADERS_${folder}} ${borrowed}/${folder} SYMBOLIC)
    add_library(${target} INTERFACE IMPORTED)
    target_include_directories(${target} INTERFACE ${borrowed})
endfunction()

cnocl_borrow(OpenCL::OpenCL CL)
cnocl_borrow(fmt::fmt fmt)
cnocl_borrow(nlohmann_json::nlohmann_json nlohmann)
cnocl_borrow(CLI11::CLI11 CLI)
if(CNOCL_TESTS)
    cnocl_borrow(doctest::doctest doctest)
endif()

target_compile_definitions(fmt::fmt INTERFACE FMT_HEADER_ONLY)  # Debian ships no static fmt.

if(WIN32)
    # The user's driver brings OpenCL.dll. Linking needs only the names of its functions, which cl.h declares.
    file(READ ${borrowed}/CL/cl.h header)
    string(REGEX MATCHALL "\ncl[A-Z][A-Za-z0-9]+" functions "${header}")
    string(CONCAT definition "LIBRARY OpenCL.dll\nEXPORTS" ${functions} "\n")
    file(WRITE ${borrowed}/OpenCL.def "${definition}")
    execute_process(COMMAND ${CMAKE_DLLTOOL} --input-def OpenCL.def --output-lib libOpenCL.a
                    WORKING_DIRECTORY ${borrowed} COMMAND_ERROR_IS_FATAL ANY)
    target_link_libraries(OpenCL::OpenCL INTERFACE ${borrowed}/libOpenCL.a)
    add_link_options(-static)
else()
    # The build machine's loader may want a newer C library than the compiler's. The user's own loader will not.
    find_library(CNOCL_OPENCL_LOADER OpenCL PATHS /usr/lib/${CMAKE_SYSTEM_PROCESSOR}-linux-gnu REQUIRED)
    target_link_libraries(OpenCL::OpenCL INTERFACE ${CNOCL_OPENCL_LOADER})
    add_link_options(-static-libstdc++ -static-libgcc LINKER:--allow-shlib-undefined)
    # conda-forge's compiler writes its own folder into every program's search path. GCC's built-in specs do not.
    execute_process(COMMAND ${CMAKE_CXX_COMPILER} -dumpspecs OUTPUT_FILE ${borrowed}/specs COMMAND_ERROR_IS_FATAL ANY)
    add_link_options(-specs=${borrowed}/specs)
    set(CMAKE_SKIP_RPATH ON)
endif()
