# The installed package, and CPack's archives of it. Nothing in them names the folder they were built in or for.

include(CMakePackageConfigHelpers)

set(package_folder "${CMAKE_INSTALL_LIBDIR}/cmake/cubind")

install(TARGETS cubind EXPORT cubind-targets)
if(TARGET cubind_generator)
    install(TARGETS cubind_generator EXPORT cubind-targets)
    install(TARGETS cubind_jit_check DESTINATION "${CMAKE_INSTALL_LIBEXECDIR}/cubind")
endif()
install(DIRECTORY include/ TYPE INCLUDE)
install(FILES generator/manifest/manifest.schema.json DESTINATION "${CMAKE_INSTALL_DATADIR}/cubind")
install(DIRECTORY docs/ DESTINATION "${CMAKE_INSTALL_DATADIR}/doc/cubind" OPTIONAL)
install(EXPORT cubind-targets NAMESPACE cubind:: DESTINATION "${package_folder}")

# A program that was written against one release builds against every later one.
write_basic_package_version_file("${PROJECT_BINARY_DIR}/package/cubind-config-version.cmake" COMPATIBILITY AnyNewerVersion)
install(FILES
    "${PROJECT_BINARY_DIR}/package/cubind-config-version.cmake"
    cmake/add_cuda_module.cmake
    cmake/cubind_instrument.cmake
    cmake/cubind-config.cmake
    cmake/cubind-host-code.cmake
    cmake/cubind-module-arguments.cmake
    cmake/cubind-project-flags.cmake
    cmake/cubind-target-settings.cmake
    cmake/cubind-toolkit.cmake
    DESTINATION "${package_folder}")

set(pc_folder "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
_cubind_installed_path(prefix_from_pc "${pc_folder}" "${CMAKE_INSTALL_PREFIX}")
_cubind_installed_path(bin_from_prefix "${CMAKE_INSTALL_PREFIX}" "${CMAKE_INSTALL_BINDIR}")
_cubind_installed_path(include_from_prefix "${CMAKE_INSTALL_PREFIX}" "${CMAKE_INSTALL_INCLUDEDIR}")
_cubind_installed_path(lib_from_prefix "${CMAKE_INSTALL_PREFIX}" "${CMAKE_INSTALL_LIBDIR}")
configure_file(cmake/cubind.pc.in package/cubind.pc @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/package/cubind.pc" DESTINATION "${pc_folder}")

if(PROJECT_IS_TOP_LEVEL)
    set(CPACK_GENERATOR TGZ DEB)
    set(CPACK_PACKAGE_VENDOR cubind)
    set(CPACK_PACKAGE_CONTACT "The cubind project")
    set(CPACK_PACKAGE_FILE_NAME "cubind-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR}")
    set(CPACK_STRIP_FILES ON)
    set(CPACK_SOURCE_GENERATOR TGZ)
    set(CPACK_SOURCE_IGNORE_FILES "/\\.git" "/build/")
    set(CPACK_VERBATIM_VARIABLES ON)
    set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
    set(CPACK_DEBIAN_PACKAGE_SECTION devel)
    set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
    # The toolkit comes under too many package names to depend on. Boost is for <cubind/dsl.hpp>.
    set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "cmake (>= 3.25), libboost-dev")
    include(CPack)
endif()
