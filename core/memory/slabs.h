/* Host memory behind device allocations. A slab is one host mapping, cut into slots of one size. */
#pragma once

#include "base/status.h"

typedef struct emd__slot {
  struct emd__slab *slab;
  unsigned char *host; /* aligned to 512 bytes, and to a huge page from 1 MiB up */
  uint64_t bytes;      /* at least what was asked for */
} emd__slot;

/* The whole mapping of a slab. One that has been moved to a board is unmapped as soon as it is empty. */
typedef struct emd__slab_pages {
  unsigned char *host;
  uint64_t bytes;
  struct emd__board *board;
  uint64_t file_offset;
  void (*leave_board)(struct emd__slab_pages *pages);
} emd__slab_pages;

emd_status emd__slot_take(uint64_t bytes, emd__slot *out_slot);
void emd__slot_return(const emd__slot *slot);
emd__slab_pages *emd__slot_pages(const emd__slot *slot);
