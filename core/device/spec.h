/* Profiles, and the specs that choose and adjust them. */
#pragma once

#include "base/status.h"
#include "cache/l2.h"

typedef struct emd__spec {
  const char *profile;
  const char *name;
  uint64_t memory_bytes;
  uint64_t address_space_bytes;
  emd__l2_geometry l2;
  uint32_t max_block_threads;
  emd_dim3 max_block, max_grid;
  uint64_t max_grid_blocks;
  bool cached_loads;
} emd__spec;

/* One entry per device. */
emd_status emd__spec_parse(const char *text, emd__spec out_specs[EMD_MAX_DEVICES], uint32_t *out_count);
