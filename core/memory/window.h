/* Windows for mappings. A window shows a stretch of device addresses, holes included, at contiguous host addresses.
 * Current windows never touch each other, so a run of adjacent mappings always lies in one. When a window is outgrown
 * a larger one takes over; the old one shows the same blocks, and lasts while queued work uses it. */
#pragma once

#include "memory/mapping.h"

typedef struct emd__window {
  emd__range range; /* of device addresses */
  unsigned char *host;
  emd__range *lingering; /* mappings that are unmapped, but that queued work still uses */
  uint64_t references;   /* its mappings, lingering or not, and spans */
  bool is_current;
  struct emd__window *next_absorbed;
} emd__window;

static inline unsigned char *emd__window_host(const emd__window *window, emd_addr address) {
  return window->host + (address - window->range.start);
}

void emd__window_release(emd__window *window);

/* A mapping's life: added before it becomes a region, removed after it stops being one, erased once nothing uses it. */
emd_status emd__window_add(emd__mapping *mapping);
void emd__window_remove(emd__mapping *mapping);
void emd__window_erase(emd__mapping *mapping);
