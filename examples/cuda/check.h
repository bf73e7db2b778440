#pragma once

#include <cuda.h>
#include <stdio.h>
#include <stdlib.h>

/* Ends the program, naming the call, unless it succeeds. */
#define CHECK(call) check(call, #call)

static inline void check(CUresult result, const char *call) {
  if (result == CUDA_SUCCESS) return;
  const char *name = "an unknown error";
  cuGetErrorName(result, &name);
  fprintf(stderr, "%s gave %s\n", call, name);
  exit(EXIT_FAILURE);
}
