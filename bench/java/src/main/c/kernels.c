#include "simt_api/kernel.h"

__global__ void empty(void) {}
EMD_KERNEL(empty, void);
