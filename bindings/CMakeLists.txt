# A library that stands in for a vendor's. It goes in a folder of its own, where it shadows no real driver.
#   emdev_add_drop_in(TARGET NAME SOVERSION SOURCE...) makes emdev/libNAME.so.SOVERSION and the link libNAME.so.
function(emdev_add_drop_in target name soversion)
  add_library(${target} SHARED ${ARGN})
  target_link_libraries(${target} PRIVATE emdev Threads::Threads)
  target_compile_definitions(${target} PRIVATE _GNU_SOURCE)
  target_compile_options(${target} PRIVATE -Wmissing-prototypes -fno-plt)
  # Symbolic: a preloaded shim must see only the program's calls. nodelete: threads' destructors outlive a dlclose.
  target_link_options(${target} PRIVATE LINKER:-Bsymbolic-functions LINKER:-z,nodelete)
  if(NOT EMDEV_SANITIZE)
    target_link_options(${target} PRIVATE LINKER:--no-undefined)
  endif()
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} SOVERSION ${soversion}
                        LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/emdev
                        INSTALL_RPATH $ORIGIN/.. BUILD_WITH_INSTALL_RPATH ON)
  install(TARGETS ${target} LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/emdev COMPONENT core)
endfunction()

find_package(Threads REQUIRED)

file(GLOB cuda_sources CONFIGURE_DEPENDS cuda/*.c)
emdev_add_drop_in(emdev_cuda cuda 1 ${cuda_sources})

file(GLOB nvml_sources CONFIGURE_DEPENDS nvml/*.c)
emdev_add_drop_in(emdev_nvml nvidia-ml 1 ${nvml_sources} cuda/identity.c)
