/* What the tests of pools share. */
#pragma once

#include "gate.h"

#define CHUNK (32 * MIB)

enum { ORDERED = 1 << EMD_REUSE_ORDERED, FINISHED = 1 << EMD_REUSE_FINISHED, WAITING = 1 << EMD_REUSE_WAITING };

static inline emd_pool new_pool(rig r, uint64_t max_bytes, unsigned rules) {
  emd_pool pool;
  OK(emd_pool_create(r.device, EMD_MEMORY_DEVICE, max_bytes, false, &pool));
  for (emd_reuse_rule rule = EMD_REUSE_ORDERED; rule <= EMD_REUSE_WAITING; rule++)
    OK(emd_pool_set_reuse(pool, rule, rules & 1U << rule));
  return pool;
}

static inline emd_pool_info pool_info(emd_pool pool) {
  emd_pool_info info = {.struct_size = sizeof info};
  OK(emd_pool_get_info(pool, &info));
  return info;
}

static inline uint64_t chunks_of(emd_pool pool) { return pool_info(pool).reserved_bytes / CHUNK; }

static inline emd_addr take(emd_pool pool, emd_stream stream, uint64_t bytes) {
  emd_addr address;
  OK(emd_pool_alloc(pool, stream, bytes, &address));
  return address;
}

static inline void wait_for(emd_stream stream) { OK(emd_stream_synchronize(stream, EMD_FOREVER)); }

static inline bool follows(emd_stream stream, emd_event event) {
  bool answer;
  OK(emd_stream_follows(stream, event, &answer));
  return answer;
}
