# Shared objects for test_native_loading. They are not linked with libemdev, as users' kernels need not be.
foreach(build 1 2)
  add_library(native_fixture_${build} MODULE native/fixture.c)
  target_include_directories(native_fixture_${build} PRIVATE ${PROJECT_SOURCE_DIR}/include)
  target_compile_definitions(native_fixture_${build} PRIVATE BUILD=${build})
  set_target_properties(native_fixture_${build} PROPERTIES C_VISIBILITY_PRESET default
                                                           LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  add_dependencies(test_native_loading native_fixture_${build})
  target_compile_definitions(test_native_loading PRIVATE FIXTURE_${build}="$<TARGET_FILE:native_fixture_${build}>")
endforeach()
