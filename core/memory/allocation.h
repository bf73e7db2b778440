/* Plain allocations of device and pinned memory. */
#pragma once

#include "memory/region.h"
#include "memory/slabs.h"

typedef struct emd__allocation {
  emd__region region;
  emd__backing backing; /* the allocation is freed with it */
  uint64_t cache_address;
  union {
    emd__slot slot;   /* of device memory */
    emd__range pages; /* of pinned memory: taken in the arena until the backing goes */
  };
} emd__allocation;

void emd__allocation_end(emd__region *region);
