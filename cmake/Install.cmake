# What `cmake --install` and the packages hold. The installed tree can be moved.

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

install(TARGETS cnocl_cli)
install(TARGETS cnocl EXPORT cnocl INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY backend/include/ TYPE INCLUDE)
install(FILES config.json.example config.schema.json DESTINATION ${CMAKE_INSTALL_DATADIR}/cnocl)
install(FILES README.md CHANGELOG.md TYPE DOC)
install(DIRECTORY docs examples TYPE DOC)
if(CNOCL_PORTABLE)
    # The licences of the libraries that are built in ask that their notices come along.
    foreach(package libcli11-dev libfmt-dev nlohmann-json3-dev opencl-clhpp-headers)
        install(FILES /usr/share/doc/${package}/copyright DESTINATION ${CMAKE_INSTALL_DOCDIR}/notices RENAME ${package})
    endforeach()
endif()

# Every release keeps the interface of all before it, so any newer version satisfies find_package.
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/cnocl)
write_basic_package_version_file(cnocl-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(EXPORT cnocl NAMESPACE cnocl:: FILE cnocl-config.cmake DESTINATION ${package_folder})
install(FILES ${PROJECT_BINARY_DIR}/cnocl-config-version.cmake DESTINATION ${package_folder})

file(RELATIVE_PATH pc_to_headers ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/cnocl.pc.in cnocl.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/cnocl.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

set(CPACK_STRIP_FILES ON)
string(TOLOWER ${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR} CPACK_SYSTEM_NAME)
set(CPACK_PACKAGE_CONTACT "The cnocl project")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION libs)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "A library that XMRig loads, and a command that checks, times and tunes it.")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS opencl-icd)  # Many users have their vendor's driver, which is no package.
include(CPack)
