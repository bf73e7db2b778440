/* The one shape that every form of cuMemcpy is brought to. */
#pragma once

#include "front.h"

typedef struct emd__cu_transfer {
  CUmemorytype dst_type, src_type; /* host, device or unified */
  emd_addr dst, src;
  emd_box box;
} emd__cu_transfer;

static inline bool emd__cu_is_empty(const emd_box *box) { return !box->width || !box->height || !box->depth; }

/* Whether the address is left to the host, rather than being emdev's, live or not. */
bool emd__cu_is_pageable(emd_addr address);

/* Gives the copy to a core stream or a node. */
CUresult emd__cu_transfer_submit(emd_stream target, const emd__cu_transfer *transfer);

/* The Async calls. */
CUresult emd__cu_transfer_async(CUstream handle, const emd__cu_transfer *transfer);

/* The others, which use the default stream, and wait for it unless both sides are device memory. */
CUresult emd__cu_transfer_sync(const emd__cu_transfer *transfer);

/* The Peer calls. A NULL context stands for the current one. */
CUresult emd__cu_transfer_between(CUcontext dst_context, CUcontext src_context, const emd__cu_transfer *transfer);
CUresult emd__cu_transfer_between_async(CUcontext dst_context, CUcontext src_context, CUstream handle,
                                        const emd__cu_transfer *transfer);
