/* What the files of the management library share. */
#pragma once

#include "nvml.h"

#define TRY(expression)                                                                                                \
  do {                                                                                                                 \
    const nvmlReturn_t tried = (expression);                                                                           \
    if (tried != NVML_SUCCESS) return tried;                                                                           \
  } while (0)

/* The symbol of an earlier release, where it has the same type. */
#define ALIAS(symbol, current) EMD_API __typeof__(current)(symbol) __attribute__((alias(#current)))

/* The checks that begin a call: that the library is started, then the device, then the caller's verdict on the rest. */
nvmlReturn_t emd__nvml_enter(bool has_arguments);
nvmlReturn_t emd__nvml_enter_device(nvmlDevice_t device, bool has_arguments);

/* The whole of a query that has one answer for all devices. */
nvmlReturn_t emd__nvml_answer(nvmlDevice_t device, unsigned value, unsigned *out_value);
