# The shared library: the C API and XMRig's plugin interface, over the engine.

include(GNUInstallDirs)

file(GLOB library_sources CONFIGURE_DEPENDS backend/api/*.cpp backend/xmrig/*.cpp)
add_library(cnocl SHARED ${library_sources})
add_library(cnocl::cnocl ALIAS cnocl)
target_link_libraries(cnocl PRIVATE cnocl_mining cnocl_shares cnocl_measure)
target_include_directories(cnocl PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/backend/include>)
# The interface only grows, so the soname stays.
set_target_properties(cnocl PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 1 DEFINE_SYMBOL CNOCL_BUILDING_LIBRARY)

if(WIN32)
    set_target_properties(cnocl PROPERTIES PREFIX "")
    set(library_file cnocl.dll)
    set(installed_library_folder .)
else()
    # nodelete: XMRig unloads the library at exit, when a driver's thread may still run its code.
    set(exports ${PROJECT_SOURCE_DIR}/backend/exports.map)
    target_link_options(cnocl PRIVATE LINKER:--version-script=${exports} LINKER:-z,nodelete)
    set_target_properties(cnocl PROPERTIES LINK_DEPENDS ${exports})
    set(library_file libcnocl.so)
    file(RELATIVE_PATH installed_library_folder ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
endif()

# `cnocl config xmrig` looks for the library from where the command is.
set(library_place CNOCL_LIBRARY_FILE="${library_file}" CNOCL_INSTALLED_LIBRARY_FOLDER="${installed_library_folder}")
