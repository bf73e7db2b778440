# CMake builds the native half and decides when Maven has to run. Maven builds the jar.

find_package(SWIG 4.5 REQUIRED)
find_program(JAVAC javac REQUIRED)
find_program(MAVEN mvn REQUIRED)

file(REAL_PATH ${JAVAC} real_javac)
cmake_path(SET JAVA_HOME NORMALIZE ${real_javac}/../..)
find_package(JNI REQUIRED OPTIONAL_COMPONENTS JVM)

set(out ${CMAKE_CURRENT_BINARY_DIR})
set(swig_dir ${PROJECT_SOURCE_DIR}/bindings/swig)
set(maven ${CMAKE_COMMAND} -E env JAVA_HOME=${JAVA_HOME} ${MAVEN} --quiet --batch-mode
          --file ${CMAKE_CURRENT_SOURCE_DIR}/pom.xml -Demdev.out=${out})

# ---- The JNI library ----

set(generated ${out}/generated/org/emdev)
add_custom_command(
  OUTPUT ${out}/java_wrap.c
  COMMAND ${CMAKE_COMMAND} -E rm -rf ${generated}
  COMMAND ${CMAKE_COMMAND} -E make_directory ${generated}
  COMMAND ${SWIG_EXECUTABLE} -java -Werror -package org.emdev -I${PROJECT_SOURCE_DIR}/include -outdir ${generated}
          -o ${out}/java_wrap.c ${swig_dir}/java.i
  DEPENDS ${swig_dir}/java.i ${swig_dir}/common.i ${PROJECT_SOURCE_DIR}/include/emdev.h
  VERBATIM)

add_library(emdev_jni MODULE ${out}/java_wrap.c ${swig_dir}/java_runtime.c)
target_include_directories(emdev_jni PRIVATE ${swig_dir})
target_compile_options(emdev_jni PRIVATE -fno-strict-aliasing)
target_link_libraries(emdev_jni PRIVATE emdev JNI::JNI)
# nodelete: attached threads run this library's code as they end. lazy: a core that lacks a call must still load, so
# that it can be refused by its version.
target_link_options(emdev_jni PRIVATE LINKER:-z,nodelete LINKER:-z,lazy)
set_target_properties(emdev_jni PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${out}/lib BUILD_WITH_INSTALL_RPATH ON
                                           INSTALL_RPATH $ORIGIN)

# ---- The jar ----

# As in the JVM's os.arch.
string(REPLACE x86_64 amd64 arch ${CMAKE_SYSTEM_PROCESSOR})
set(natives ${out}/resources/org/emdev/linux-${arch})
file(GLOB_RECURSE sources CONFIGURE_DEPENDS emdev/src/main/*.java)
add_custom_command(
  OUTPUT ${out}/emdev.jar
  COMMAND ${CMAKE_COMMAND} -E make_directory ${natives}
  COMMAND ${CMAKE_STRIP} --strip-debug -o ${natives}/$<TARGET_SONAME_FILE_NAME:emdev> $<TARGET_FILE:emdev>
  COMMAND ${CMAKE_STRIP} --strip-debug -o ${natives}/$<TARGET_FILE_NAME:emdev_jni> $<TARGET_FILE:emdev_jni>
  COMMAND ${maven} --projects emdev -Dmaven.test.skip -Dmaven.jar.forceCreation package
  DEPENDS emdev emdev_jni ${sources} pom.xml emdev/pom.xml
  VERBATIM)
add_custom_target(emdev_java ALL DEPENDS ${out}/emdev.jar)

# ---- Targets that are built on request ----

function(add_java_kernels name source)
  add_library(${name} MODULE EXCLUDE_FROM_ALL ${source})
  target_link_libraries(${name} PRIVATE emdev)
  set_target_properties(${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${out}/lib)
endfunction()

add_java_kernels(java_test_kernels emdev/src/test/c/kernels.c)
target_compile_options(java_test_kernels PRIVATE -Wno-psabi)
add_java_kernels(java_test_driver emdev/src/test/c/driver.c)
target_link_libraries(java_test_driver PRIVATE emdev_cuda)
add_library(java_test_old_core SHARED EXCLUDE_FROM_ALL emdev/src/test/c/old_core.c)
target_include_directories(java_test_old_core PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_link_options(java_test_old_core PRIVATE LINKER:--version-script=${PROJECT_SOURCE_DIR}/core/libemdev.map)
set_target_properties(java_test_old_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${out}/lib/old OUTPUT_NAME emdev
                                                    SOVERSION 0)
add_custom_target(emdev_java_test COMMAND ${maven} -Dorg.slf4j.simpleLogger.log.org.apache.maven.plugin.surefire=info --projects emdev test
                  COMMENT "Running the Java tests" USES_TERMINAL VERBATIM)
add_dependencies(emdev_java_test emdev_java java_test_kernels java_test_driver java_test_old_core)

set(bench_dir ${PROJECT_SOURCE_DIR}/bench/java)
add_java_kernels(java_bench_kernels ${bench_dir}/src/main/c/kernels.c)
file(GLOB_RECURSE bench_sources CONFIGURE_DEPENDS ${bench_dir}/*.java)
add_custom_command(
  OUTPUT ${out}/bench/emdev-bench.jar
  COMMAND ${maven} --activate-profiles bench -Dmaven.test.skip package
  COMMAND ${CMAKE_COMMAND} -E touch ${out}/bench/emdev-bench.jar
  DEPENDS ${out}/emdev.jar ${bench_sources} ${bench_dir}/pom.xml
  VERBATIM)
add_custom_target(emdev_java_bench DEPENDS ${out}/bench/emdev-bench.jar)
add_dependencies(emdev_java_bench emdev_java java_bench_kernels)

set(formatter ${out}/tools/google-java-format-all-deps.jar)
add_custom_command(
  OUTPUT ${formatter}
  COMMAND ${maven} --non-recursive dependency:copy@formatter
  COMMAND ${CMAKE_COMMAND} -E touch ${formatter}
  DEPENDS pom.xml
  VERBATIM)
file(GLOB_RECURSE formatted CONFIGURE_DEPENDS *.java ${bench_dir}/*.java ${PROJECT_SOURCE_DIR}/examples/*.java)
set(format ${JAVA_HOME}/bin/java -jar ${formatter})
add_custom_target(emdev_java_format COMMAND ${format} --replace ${formatted} DEPENDS ${formatter}
                  COMMENT "Formatting the Java sources" VERBATIM)
add_custom_target(emdev_java_format_check COMMAND ${format} --dry-run --set-exit-if-changed ${formatted}
                  DEPENDS ${formatter} COMMENT "Checking the format of the Java sources" VERBATIM)
