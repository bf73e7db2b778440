/* What the tests of the CUDA front share. Each test starts in a new context on the first of three devices. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <cuda.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>
#include <string.h>

#define OK(call) assert_int_equal(call, CUDA_SUCCESS)
#define FAILS(call, code) assert_int_equal(call, CUDA_ERROR_##code)
#define TEST(name) static void name(__attribute__((unused)) void **state)
#define CASE(name) cmocka_unit_test_setup_teardown(name, enter_context, leave_context)

static CUcontext context;

static inline CUcontext new_context(CUdevice device) {
  CUcontext created;
  OK(cuCtxCreate(&created, NULL, 0, device));
  return created;
}

static inline int enter_context(__attribute__((unused)) void **state) {
  setenv("EMDEV_DEVICES", "3xgeneric,memory=1GiB", 1);
  unsetenv("CUDA_VISIBLE_DEVICES");
  OK(cuInit(0));
  context = new_context(0);
  return 0;
}

static inline int leave_context(__attribute__((unused)) void **state) {
  while (cuCtxPopCurrent(NULL) == CUDA_SUCCESS) continue;
  return (int)cuCtxDestroy(context);
}

static inline CUdeviceptr allocate(size_t bytes, unsigned char value) {
  CUdeviceptr address;
  OK(cuMemAlloc(&address, bytes));
  OK(cuMemsetD8(address, value, bytes));
  OK(cuCtxSynchronize());
  return address;
}

static inline CUstream new_stream(unsigned flags) {
  CUstream stream;
  OK(cuStreamCreate(&stream, flags));
  return stream;
}

static inline uint32_t word_at(CUdeviceptr address) {
  uint32_t word;
  OK(cuMemcpyDtoH(&word, address, sizeof word));
  return word;
}

static inline CUfunction load_function(const char *name) {
  CUmodule module;
  CUfunction function;
  OK(cuModuleLoad(&module, KERNELS));
  OK(cuModuleGetFunction(&function, module, name));
  return function;
}

/* Runs one thread that reads the word at base + offset. */
static inline CUresult launch_load(CUstream stream, CUdeviceptr base, size_t offset) {
  return cuLaunchKernel(load_function("load_at"), 1, 1, 1, 1, 1, 1, 0, stream, (void *[]){&base, &offset}, NULL);
}

static inline void wait_at_gate(void *gate) { sem_wait(gate); }

/* Holds the stream in a host function until the gate is posted. */
static inline void hold(CUstream stream, sem_t *gate) {
  sem_init(gate, 0, 0);
  OK(cuLaunchHostFunc(stream, wait_at_gate, gate));
}

static inline void on_another_thread(void *(*function)(void *), void *data) {
  pthread_t thread;
  assert_int_equal(pthread_create(&thread, NULL, function, data), 0);
  pthread_join(thread, NULL);
}

/* Whether the newest line of the log has the text. */
static inline bool has_logged(const char *text) {
  char line[1024];
  CUlogIterator newest;
  OK(cuLogsCurrent(&newest, 0));
  newest--;
  OK(cuLogsDumpToMemory(&newest, line, &(size_t){sizeof line}, 0));
  return strstr(line, text);
}
