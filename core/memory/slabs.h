/* Host memory behind device allocations. A slab is one host mapping, cut into slots of one size. */
#pragma once

#include "base/status.h"

typedef struct emd__slot {
  struct emd__slab *slab;
  unsigned char *host; /* aligned to 512 bytes, and to a huge page from 1 MiB up */
  uint64_t bytes;      /* at least what was asked for */
} emd__slot;

emd_status emd__slot_take(uint64_t bytes, emd__slot *out_slot);
void emd__slot_return(const emd__slot *slot);
