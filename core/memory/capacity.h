/* What a device has left. This is bookkeeping alone: the host's memory is spent only when pages are touched. */
#pragma once

#include "device/device.h"

#define EMD__ALLOCATION_ALIGNMENT UINT64_C(512)

/* As on an H100, allocations up to this size share granules, and larger ones have whole granules to themselves. */
#define EMD__SMALL_BYTES (EMD__GRANULE / 2)

static inline uint64_t emd__alignment_for(uint64_t bytes) {
  return bytes <= EMD__SMALL_BYTES ? EMD__ALLOCATION_ALIGNMENT : EMD__GRANULE;
}

uint64_t emd__free_bytes(const emd__device *device);

/* If too little is free, the first makes the device's pools give up what they do not use. */
emd_status emd__memory_take(emd__device *device, uint64_t bytes);
emd_status emd__memory_take_as_is(emd__device *device, uint64_t bytes);
void emd__memory_return(emd__device *device, uint64_t bytes);

/* Pinned and registered memory and host blocks together cannot exceed the host's memory. */
emd_status emd__pinned_take(uint64_t bytes);
void emd__pinned_return(uint64_t bytes);

emd_status emd__addresses_take(emd__device *device, uint64_t bytes);
void emd__addresses_return(emd__device *device, uint64_t bytes);

/* Checks that `value`, which the sentence calls `role`, is a multiple of the granule. */
emd_status emd__check_granular(const char *role, uint64_t value);

/* The same for a size, which must not be 0 either. */
emd_status emd__check_granular_size(uint64_t bytes);
