/* What the driver knows about each device that it shows. */
#pragma once

#include "front.h"
#include "identity.h"

typedef struct emd__cu_device {
  emd_device core;
  emd_device_info info; /* as it was at cuInit */
  emd__cu_identity identity;
} emd__cu_device;

/* NULL, with a sentence logged, for an ordinal that names no device. */
const emd__cu_device *emd__cu_device_at(CUdevice ordinal);

/* Of a device that exists. */
int emd__cu_attribute(CUdevice ordinal, CUdevice_attribute attribute);

/* Declares `variable` as that device, or returns. */
#define EMD__CU_DEVICE(variable, ordinal)                                                                              \
  const emd__cu_device *const variable = emd__cu_device_at(ordinal);                                                   \
  if (!(variable)) return CUDA_ERROR_INVALID_DEVICE
