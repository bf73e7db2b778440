find_package(PkgConfig REQUIRED)
pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

# One program per test_*.c.
file(GLOB sources CONFIGURE_DEPENDS test_*.c)
foreach(source ${sources})
  cmake_path(GET source STEM name)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE emdev_objects PkgConfig::CMOCKA m)
  set_target_properties(${name} PROPERTIES ENABLE_EXPORTS ON)
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES TIMEOUT 300)
endforeach()

# This one runs on the shared libraries, as a CUDA program does.
set_target_properties(test_shared_cuda PROPERTIES LINK_LIBRARIES "emdev_cuda;emdev;PkgConfig::CMOCKA"
                                                  COMPILE_DEFINITIONS _GNU_SOURCE)

include(native/fixtures.cmake OPTIONAL)
