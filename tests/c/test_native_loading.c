#include "native/launching.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

static void in_program(int *out, int value) { *out = -value; }
EMD_KERNEL(in_program, int *, int);

static emd_kernel load(const char *path, const char *name, const char *signature) {
  emd_kernel kernel;
  OK(emd_kernel_load(path, name, signature, &kernel));
  return kernel;
}

/* What the kernel makes of 10. Destroys the kernel. */
static int result_of(emd_kernel kernel) {
  const rig r = open_rig("generic");
  const struct {
    emd_addr out;
    int value;
  } arguments = {allocate(r, 4), 10};
  OK(run_kernel(r, kernel, line(1), line(1), &arguments, sizeof arguments));
  const int result = read_int(r, arguments.out);
  close_rig(r);
  return result;
}

static bool is_loaded(const char *path) {
  void *library = dlopen(path, RTLD_NOW | RTLD_NOLOAD);
  return library && dlclose(library) == 0;
}

TEST(finds_kernels_with_and_without_the_macro) {
  assert_int_equal(result_of(load(FIXTURE_1, "exported", NULL)), 11);
  assert_int_equal(result_of(load(FIXTURE_1, "exported", "void *, unsigned")), 11);
  assert_int_equal(result_of(load(FIXTURE_1, "bare", "int *, int")), 9);
  assert_int_equal(result_of(load(FIXTURE_1, "with_typedef", "int *, int")), 10);
  assert_int_equal(result_of(load(NULL, "in_program", NULL)), -10);
}

TEST(a_namesake_in_libc_is_never_taken) {
  emd_kernel kernel;
  assert_int_equal(result_of(load(FIXTURE_1, "step", NULL)), 20);
  assert_int_equal(result_of(load(FIXTURE_1, "getpid", NULL)), 30);
  FAILS(emd_kernel_load(FIXTURE_1, "abort", "", &kernel), NOT_FOUND, "abort");
  FAILS(emd_kernel_load(NULL, "abort", "", &kernel), NOT_FOUND, "the program");
}

TEST(refuses_what_it_cannot_load) {
  emd_kernel kernel = 0;
  FAILS(emd_kernel_load("./absent.so", "k", "", &kernel), NOT_FOUND, "No such file");
  FAILS(emd_kernel_load("absent.so", "k", "", &kernel), NOT_FOUND, "absent.so");
  FAILS(emd_kernel_load("", "k", "", &kernel), NOT_FOUND, "cannot load");
  FAILS(emd_kernel_load(".", "k", "", &kernel), NOT_FOUND, "not a file");
  FAILS(emd_kernel_load(__FILE__, "k", "", &kernel), NOT_FOUND, "cannot load");
  FAILS(emd_kernel_load(FIXTURE_1, "absent", "", &kernel), NOT_FOUND, "named absent");
  FAILS(emd_kernel_load(FIXTURE_1, "bare", NULL, &kernel), NOT_FOUND, "no signature for bare");
  FAILS(emd_kernel_load(FIXTURE_1, "with_typedef", NULL, &kernel), INVALID_VALUE, "\"count_t\"");
  FAILS(emd_kernel_load(FIXTURE_1, "exported", "int *, float", &kernel), INVALID_VALUE, "takes (int *out, int value)");
  FAILS(emd_kernel_load(FIXTURE_1, "exported", "long, int", &kernel), INVALID_VALUE, "takes (");
  FAILS(emd_kernel_load(FIXTURE_1, "variable", "", &kernel), INVALID_VALUE, "not a function");
  FAILS(emd_kernel_load(FIXTURE_1, "constant", "", &kernel), INVALID_VALUE, "not a function");
  FAILS(emd_kernel_load(FIXTURE_1, "per_thread", "", &kernel), NOT_FOUND, "per_thread");
  assert_int_equal(kernel, 0);
  assert_false(is_loaded(FIXTURE_1));
}

TEST(checks_its_own_arguments) {
  emd_kernel kernel;
  char long_name[257] = {0};
  memset(long_name, 'k', 256);
  FAILS(emd_kernel_load(FIXTURE_1, NULL, "", &kernel), INVALID_VALUE, "name");
  FAILS(emd_kernel_load(FIXTURE_1, "", "", &kernel), INVALID_VALUE, "name");
  FAILS(emd_kernel_load(FIXTURE_1, long_name, "", &kernel), INVALID_VALUE, "255");
  FAILS(emd_kernel_load(FIXTURE_1, "exported", NULL, NULL), INVALID_VALUE, "out_kernel");
  FAILS(emd_kernel_create(NULL, "k", "", &kernel), INVALID_VALUE, "function");
  FAILS(emd_kernel_create(abort, "k", NULL, &kernel), INVALID_VALUE, "signature");

  kernel = load(FIXTURE_1, "exported", NULL);
  emd_kernel_info info = {.struct_size = sizeof info};
  OK(emd_kernel_get_info(kernel, &info));
  assert_string_equal(info.name, "exported");
  FAILS(emd_kernel_get_info(kernel, NULL), INVALID_VALUE, "NULL");
  OK(emd_kernel_destroy(kernel));
  FAILS(emd_kernel_destroy(kernel), INVALID_HANDLE, "kernel");
  FAILS(emd_kernel_get_info(kernel, &info), INVALID_HANDLE, "kernel");
}

TEST(the_object_stays_loaded_until_queued_work_has_run) {
  OK(emd_setting_set("schedule", "late"));
  assert_int_equal(result_of(load(FIXTURE_2, "exported", NULL)), 12);
  OK(emd_setting_set("schedule", "eager"));
  OK(emd_kernel_destroy(load(NULL, "in_program", NULL)));
  assert_false(is_loaded(FIXTURE_2));
}

/* As a linker does: by removing the old file first. */
static void build(const char *fixture, const char *path) {
  unlink(path);
  FILE *in = fopen(fixture, "rb"), *out = fopen(path, "wb");
  if (!in || !out) abort();
  for (int c; (c = getc(in)) != EOF;) putc(c, out);
  assert_int_equal(fclose(in) | fclose(out), 0);
}

TEST(a_bare_name_gives_the_latest_build_in_the_working_folder) {
  char folder[] = "/tmp/emdev-test-XXXXXX", previous[PATH_MAX];
  assert_true(getcwd(previous, sizeof previous) && mkdtemp(folder) && chdir(folder) == 0);
  build(FIXTURE_1, "k.so");
  const emd_kernel first = load("k.so", "exported", NULL), again = load("k.so", "exported", NULL);
  build(FIXTURE_2, "k.so");
  const emd_kernel second = load("k.so", "exported", NULL);
  assert_true(unlink("k.so") == 0 && chdir(previous) == 0 && rmdir(folder) == 0);
  assert_int_equal(result_of(first), 11);
  assert_int_equal(result_of(second), 12);
  assert_int_equal(result_of(again), 11);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(refuses_what_it_cannot_load),
      cmocka_unit_test(finds_kernels_with_and_without_the_macro),
      cmocka_unit_test(a_namesake_in_libc_is_never_taken),
      cmocka_unit_test(checks_its_own_arguments),
      cmocka_unit_test(the_object_stays_loaded_until_queued_work_has_run),
      cmocka_unit_test(a_bare_name_gives_the_latest_build_in_the_working_folder),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
