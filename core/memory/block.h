/* Physical blocks. They are stretches of one sparse file, so that any number of them costs one descriptor. */
#pragma once

#include "device/device.h"

typedef struct emd__block {
  emd__object object;
  emd__device *device;
  uint64_t bytes, file_offset;
  uint64_t claims;     /* the handle and the mappings, which keep it charged to the device */
  uint64_t references; /* those, and unmapped mappings that queued work still uses, which keep its contents */
} emd__block;

extern const emd__class emd__block_class;

void emd__block_unclaim(emd__block *block);
void emd__block_release(emd__block *block);

/* Makes part of the block appear at `host`. */
emd_status emd__block_show(const emd__block *block, uint64_t offset, uint64_t bytes, void *host);
