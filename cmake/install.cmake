include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/emdev)
install(TARGETS emdev EXPORT emdev LIBRARY COMPONENT core)
install(DIRECTORY include/ TYPE INCLUDE COMPONENT core)
install(EXPORT emdev FILE emdev-config.cmake NAMESPACE emdev:: DESTINATION ${package_dir} COMPONENT core)
write_basic_package_version_file(emdev-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/emdev-config-version.cmake DESTINATION ${package_dir} COMPONENT core)

# Relative to the .pc file, so that the installed tree can move.
file(RELATIVE_PATH pkgconfig_to_include ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/emdev.pc.in emdev.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/emdev.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig COMPONENT core)
