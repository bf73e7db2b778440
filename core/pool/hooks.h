/* What the rest of the core tells the pools. None of these releases the lock. */
#pragma once

#include "exec/clock.h"

/* The host has seen more of a stream that has `pool_bins`. */
void emd__pools_see(emd__stream *stream);

/* A wait of the host has ended: pools shrink to their release thresholds. */
void emd__pools_shrink(void);

/* The device is short of memory: its pools give up what they can, until `bytes` are free. */
void emd__pools_reclaim(const emd__device *device, uint64_t bytes);

/* A device or context is being destroyed, and still has its busy streams. */
void emd__pools_abandon(const emd__device *device);
