# Installs the headers, the library, a CMake package and a pkg-config file. All paths in them are
# relative, so the installed copy can be moved.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

install(DIRECTORY "${tickbus_c_include_dir}/" "${tickbus_include_dir}/" TYPE INCLUDE)
if(tickbus_import_file)
    install(PROGRAMS "${PROJECT_BINARY_DIR}/${tickbus_file}" TYPE BIN)
    install(FILES "${PROJECT_BINARY_DIR}/${tickbus_import_file}" TYPE LIB)
else()
    install(FILES "${PROJECT_BINARY_DIR}/${tickbus_file}" TYPE LIB)
endif()
install(FILES "${checkout}/LICENSE-APACHE" "${checkout}/LICENSE-MIT"
    DESTINATION "${CMAKE_INSTALL_DATAROOTDIR}/doc/tickbus")

set(package "${PROJECT_BINARY_DIR}/package")
set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/tickbus")
configure_package_config_file(cmake/tickbus-config.cmake.in "${package}/tickbus-config.cmake"
    INSTALL_DESTINATION "${package_dir}"
    PATH_VARS CMAKE_INSTALL_BINDIR CMAKE_INSTALL_INCLUDEDIR CMAKE_INSTALL_LIBDIR)
write_basic_package_version_file("${package}/tickbus-config-version.cmake" COMPATIBILITY SameMinorVersion)
install(FILES "${package}/tickbus-config.cmake" "${package}/tickbus-config-version.cmake"
    "${PROJECT_BINARY_DIR}/tickbus-targets.cmake" DESTINATION "${package_dir}")

file(RELATIVE_PATH include_from_lib "${CMAKE_INSTALL_FULL_LIBDIR}" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
set(link_flags tickbus_c ${tickbus_system_libraries})
if(tickbus_import_file AND NOT MINGW)
    set(link_flags tickbus_c.dll)
endif()
list(TRANSFORM link_flags PREPEND -l)
list(JOIN link_flags " " link_flags)
configure_file(cmake/tickbus.pc.in "${package}/tickbus.pc" @ONLY)
install(FILES "${package}/tickbus.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
