/* Rebuilding a warp's instructions from threads that ran one after another. The nth time that each thread reaches one
 * site is one request. None of this needs the lock. */
#pragma once

#include "base/status.h"
#include "cache/l2.h"

/* A warp is held whole until its last thread ends. This keeps it under 4 GiB. */
#define EMD__MAX_WARP_ACCESSES (UINT32_C(1) << 26)

typedef struct emd__warp_log emd__warp_log;

/* NULL if the host has no memory. */
emd__warp_log *emd__warp_log_create(void);
void emd__warp_log_destroy(emd__warp_log *log);

/* `lane` never decreases within a warp. */
emd_status emd__warp_log_add(emd__warp_log *log, uint32_t lane, const char *site, bool is_store, uint32_t bytes,
                             uint64_t cache_address);

/* Sends the warp's requests in program order, and starts the next warp. */
void emd__warp_log_flush(emd__warp_log *log, emd__l2_feed *feed, uint64_t block);
