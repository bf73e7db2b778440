/* Modules, functions and launches. */
#include <elf.h>
#include <stdio.h>
#include <unistd.h>

#include "support.h"

static CUresult launch(CUfunction function, unsigned shared_bytes, void **values, void **extra) {
  return cuLaunchKernel(function, 2, 1, 1, 32, 1, 1, shared_bytes, NULL, values, extra);
}

TEST(arguments_come_one_by_one_or_packed) {
  CUfunction scale = load_function("scale");
  struct {
    CUdeviceptr data;
    char factor;
    size_t count;
  } packed = {allocate(64 * sizeof(int), 1), 3, 40};
  void *values[] = {&packed.data, &packed.factor, &packed.count};
  size_t bytes = sizeof packed;
  void *extra[] = {CU_LAUNCH_PARAM_BUFFER_SIZE, &bytes, CU_LAUNCH_PARAM_BUFFER_POINTER, &packed, CU_LAUNCH_PARAM_END};
  OK(launch(scale, 0, values, NULL));
  packed.factor = 5;
  OK(launch(scale, 0, NULL, extra));
  assert_int_equal(word_at(packed.data + 39 * sizeof(int)), 15 * 0x01010101);
  assert_int_equal(word_at(packed.data + 40 * sizeof(int)), 0x01010101);

  FAILS(launch(scale, 0, values, extra), INVALID_VALUE);
  FAILS(launch(scale, 0, NULL, NULL), INVALID_VALUE);
  FAILS(launch(scale, 0, (void *[]){&packed.data, NULL, &packed.count}, NULL), INVALID_VALUE);
  FAILS(launch(scale, 0, NULL, (void *[]){(void *)9, NULL, CU_LAUNCH_PARAM_END}), INVALID_VALUE);
  bytes--;
  FAILS(launch(scale, 0, NULL, extra), INVALID_VALUE);
  OK(launch(load_function("idle"), 0, NULL, NULL));
  OK(cuCtxSynchronize());
}

TEST(a_configuration_is_checked) {
  CUfunction function = load_function("count_threads");
  CUdeviceptr out = allocate(4, 0);
  CUlaunchAttribute attribute = {.id = CU_LAUNCH_ATTRIBUTE_PRIORITY, .value.priority = 1};
  CUlaunchConfig config = {1, 1, 1, 2, 3, 5, 0, NULL, &attribute, 1};
  OK(cuLaunchKernelEx(&config, function, (void *[]){&out}, NULL));
  assert_int_equal(word_at(out), 1030);
  attribute.id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE;
  FAILS(cuLaunchKernelEx(&config, function, (void *[]){&out}, NULL), NOT_SUPPORTED);
  FAILS(cuLaunchKernel(function, 0, 1, 1, 1, 1, 1, 0, NULL, (void *[]){&out}, NULL), INVALID_VALUE);
  FAILS(cuLaunchKernel(function, 1, 1, 1, 1025, 1, 1, 0, NULL, (void *[]){&out}, NULL), INVALID_VALUE);

  CUfunction idle = load_function("idle");
  FAILS(launch(idle, 49153, NULL, NULL), INVALID_VALUE);
  FAILS(cuFuncSetAttribute(idle, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 1 << 20), INVALID_VALUE);
  OK(cuFuncSetAttribute(idle, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 49153));
  OK(launch(idle, 49153, NULL, NULL));
}

TEST(a_module_describes_its_functions) {
  CUmodule module, owner;
  CUfunction all[4], function;
  unsigned count;
  OK(cuModuleLoad(&module, KERNELS));
  OK(cuModuleGetFunctionCount(&count, module));
  assert_int_equal(count, 4);
  OK(cuModuleEnumerateFunctions(all, count, module));
  for (unsigned i = 0; i < count; i++) {
    const char *name;
    OK(cuFuncGetName(&name, all[i]));
    OK(cuModuleGetFunction(&function, module, name));
    OK(cuFuncGetModule(&owner, function));
    assert_true(function == all[i] && owner == module);
  }
  FAILS(cuModuleGetFunction(&function, module, "absent"), NOT_FOUND);

  size_t offset, bytes;
  int threads;
  OK(cuModuleGetFunction(&function, module, "scale"));
  OK(cuFuncGetParamInfo(function, 1, &offset, &bytes));
  assert_true(offset == 8 && bytes == 1);
  FAILS(cuFuncGetParamInfo(function, 3, &offset, &bytes), INVALID_VALUE);
  OK(cuFuncGetAttribute(&threads, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, function));
  assert_int_equal(threads, 1024);
}

TEST(occupancy_follows_threads_and_shared_memory) {
  CUfunction function = load_function("idle");
  const struct {
    int threads, shared_bytes, blocks;
  } rows[] = {{1, 0, 32}, {256, 0, 8}, {257, 0, 7}, {1025, 0, 0}, {64, 40000, 5}, {64, 50000, 0}};
  int blocks, threads;
  for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
    OK(cuOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, function, rows[i].threads, rows[i].shared_bytes));
    assert_int_equal(blocks, rows[i].blocks);
  }
  OK(cuOccupancyMaxPotentialBlockSize(&blocks, &threads, function, NULL, 0, 1000));
  assert_true(threads == 512 && blocks == 4 * 132);
}

TEST(queued_work_outlives_its_module) {
  CUfunction function = load_function("count_threads");
  CUdeviceptr out = allocate(4, 0);
  CUmodule module;
  sem_t gate;
  hold(NULL, &gate);
  OK(cuLaunchKernel(function, 1, 1, 1, 7, 1, 1, 0, NULL, (void *[]){&out}, NULL));
  OK(cuFuncGetModule(&module, function));
  OK(cuModuleUnload(module));
  FAILS(cuModuleUnload(module), INVALID_HANDLE);
  FAILS(launch(function, 0, (void *[]){&out}, NULL), INVALID_HANDLE);
  sem_post(&gate);
  assert_int_equal(word_at(out), 1007);
}

TEST(a_library_serves_every_context_and_a_module_only_its_own) {
  CUfunction function = load_function("idle");
  CUlibrary library;
  CUkernel kernel;
  CUmodule module;
  OK(cuLibraryLoadFromFile(&library, KERNELS, NULL, NULL, 0, NULL, NULL, 0));
  OK(cuLibraryGetKernel(&kernel, library, "idle"));
  CUcontext other = new_context(1);
  FAILS(launch(function, 0, NULL, NULL), INVALID_HANDLE);
  OK(launch((CUfunction)kernel, 0, NULL, NULL));
  OK(cuCtxDestroy(other));
  OK(launch((CUfunction)kernel, 0, NULL, NULL));
  OK(cuLibraryGetModule(&module, library));
  FAILS(cuModuleUnload(module), NOT_PERMITTED);
  OK(cuLibraryUnload(library));
  FAILS(launch((CUfunction)kernel, 0, NULL, NULL), INVALID_HANDLE);
}

static CUresult load_from_file(const void *contents, size_t bytes) {
  char path[] = "/tmp/emdev-module-XXXXXX";
  const int file = mkstemp(path);
  assert_int_equal(write(file, contents, bytes), bytes);
  close(file);
  const CUresult result = cuModuleLoad(&(CUmodule){0}, path);
  unlink(path);
  return result;
}

TEST(gpu_code_is_refused_by_name) {
  static const char ptx[] = "// by a compiler\n.version 9.0\n.target sm_90\n";
  static const uint32_t fat_binary[4] = {0xBA55ED50};
  static const Elf64_Ehdr cubin = {.e_ident = ELFMAG, .e_machine = EM_CUDA};
  const struct {
    const void *image;
    size_t bytes;
    const char *words;
  } rows[] = {{ptx, sizeof ptx - 1, "is PTX"},
              {fat_binary, sizeof fat_binary, "is a fat binary"},
              {&cubin, sizeof cubin, "is a cubin"}};
  for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
    FAILS(cuModuleLoadData(&(CUmodule){0}, rows[i].image), NOT_SUPPORTED);
    assert_true(has_logged(rows[i].words));
    FAILS(load_from_file(rows[i].image, rows[i].bytes), NOT_SUPPORTED);
    assert_true(has_logged(rows[i].words));
  }
  FAILS(cuModuleLoadData(&(CUmodule){0}, "?"), INVALID_IMAGE);
}

TEST(a_cut_or_foreign_file_is_refused) {
  static char contents[1 << 20];
  FILE *const file = fopen(KERNELS, "rb");
  const size_t bytes = file ? fread(contents, 1, sizeof contents, file) : 0;
  if (file) fclose(file);
  OK(load_from_file(contents, bytes));
  for (size_t kept = 0; kept < bytes; kept += kept / 3 + 1) FAILS(load_from_file(contents, kept), INVALID_IMAGE);
  FAILS(cuModuleLoad(&(CUmodule){0}, "/"), INVALID_IMAGE);
  FAILS(cuModuleLoad(&(CUmodule){0}, KERNELS ".absent"), FILE_NOT_FOUND);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      CASE(arguments_come_one_by_one_or_packed), CASE(a_configuration_is_checked),
      CASE(a_module_describes_its_functions),    CASE(occupancy_follows_threads_and_shared_memory),
      CASE(queued_work_outlives_its_module),     CASE(a_library_serves_every_context_and_a_module_only_its_own),
      CASE(gpu_code_is_refused_by_name),         CASE(a_cut_or_foreign_file_is_refused),

  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
