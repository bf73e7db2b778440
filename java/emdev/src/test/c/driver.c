/* Lets the Java tests call libcuda.so.1 in their own process. */
#include <stdint.h>

#include "emdev/cuda.h"
#include "simt_api/asc_simt.h"

/* Copies the first of two words into memory from the driver, and puts that memory's address in the second. */
void through_driver(unsigned long words) {
  CUcontext context;
  CUdeviceptr copy;
  if (cuInit(0) || cuDevicePrimaryCtxRetain(&context, 0) || cuCtxPushCurrent(context)) return;
  if (!cuMemAlloc(&copy, sizeof(uint64_t)) && !cuMemcpyDtoD(copy, words, sizeof(uint64_t)))
    (void)cuMemcpyHtoD(words + sizeof(uint64_t), &copy, sizeof copy);
  (void)cuCtxSynchronize();
  (void)cuCtxPopCurrent(&context);
}
EMD_KERNEL(through_driver, unsigned long words);
