/* cuMemcpy in two and three dimensions. */
#include "copy.h"

/* One side of the driver's structs, which all spell it out field by field. */
typedef struct side {
  const char *name;
  CUmemorytype type;
  emd_addr host, device;
  size_t x, y, z, pitch, height;
} side;

#define SIDE(copy, name, z, height)                                                                                    \
  (&(side){#name, (copy)->name##MemoryType, (emd_addr)(copy)->name##Host, (copy)->name##Device,                        \
           (copy)->name##XInBytes, (copy)->name##Y, z, (copy)->name##Pitch, height})
#define SIDE_3D(copy, name) SIDE(copy, name, (copy)->name##Z, (copy)->name##Height)

static bool fits(size_t start, size_t count, size_t room) { return start <= room && count <= room - start; }

static CUresult check_side(const side *at, const emd_box *box) {
  if (at->type == CU_MEMORYTYPE_ARRAY) return EMD__CU_UNSUPPORTED("emdev has no arrays");
  if (at->type < CU_MEMORYTYPE_HOST || at->type > CU_MEMORYTYPE_UNIFIED)
    return emd__cu_invalid("%sMemoryType is %d, which is not a type of memory", at->name, (int)at->type);
  if ((box->height > 1 || box->depth > 1) && !fits(at->x, box->width, at->pitch))
    return emd__cu_invalid("%sPitch is %zu, but the rows end after %zu + %" PRIu64 " bytes", at->name, at->pitch, at->x,
                           box->width);
  if (box->depth > 1 && !fits(at->y, box->height, at->height))
    return emd__cu_invalid("%sHeight is %zu, but the slices end after %zu + %" PRIu64 " rows", at->name, at->height,
                           at->y, box->height);
  return CUDA_SUCCESS;
}

/* The address of the first byte that is copied, and the distance between slices. */
static CUresult locate(const side *at, const emd_box *box, emd_addr *out_address, uint64_t *out_slice_pitch) {
  EMD__CU_TRY(check_side(at, box));
  const emd_addr base = at->type == CU_MEMORYTYPE_HOST ? at->host : at->device;
  if (!base) return emd__cu_invalid("the %s address is 0", at->name);
  uint64_t rows, offset;
  if (__builtin_mul_overflow(at->pitch, at->height, out_slice_pitch) ||
      __builtin_mul_overflow(at->z, at->height, &rows) || __builtin_add_overflow(rows, at->y, &rows) ||
      __builtin_mul_overflow(rows, at->pitch, &offset) || __builtin_add_overflow(offset, at->x, &offset) ||
      __builtin_add_overflow(base, offset, out_address))
    return emd__cu_invalid("the %s position is past the end of any address space", at->name);
  return CUDA_SUCCESS;
}

static CUresult describe(const side *dst, const side *src, size_t width, size_t height, size_t depth,
                         emd__cu_transfer *out) {
  *out = (emd__cu_transfer){
      dst->type, src->type, 0, 0, {width, height, depth, .dst_row_pitch = dst->pitch, .src_row_pitch = src->pitch}};
  if (emd__cu_is_empty(&out->box)) return CUDA_SUCCESS;
  EMD__CU_TRY(locate(dst, &out->box, &out->dst, &out->box.dst_slice_pitch));
  return locate(src, &out->box, &out->src, &out->box.src_slice_pitch);
}

/* Each declares `transfer` from the struct at `copy`, or returns. */
#define TRANSFER(dst, src, depth)                                                                                      \
  EMD__CU_REQUIRE(copy);                                                                                               \
  emd__cu_transfer transfer;                                                                                           \
  EMD__CU_TRY(describe(dst, src, copy->WidthInBytes, copy->Height, depth, &transfer))
#define TRANSFER_2D TRANSFER(SIDE(copy, dst, 0, 0), SIDE(copy, src, 0, 0), 1)
#define TRANSFER_3D TRANSFER(SIDE_3D(copy, dst), SIDE_3D(copy, src), copy->Depth)

CUresult emd__cuMemcpy2D_v2(const CUDA_MEMCPY2D *copy) {
  TRANSFER_2D;
  return emd__cu_transfer_sync(&transfer);
}
EMD__CU_ALIAS(cuMemcpy2DUnaligned_v2, cuMemcpy2D_v2);

CUresult emd__cuMemcpy2DAsync_v2(const CUDA_MEMCPY2D *copy, CUstream stream) {
  TRANSFER_2D;
  return emd__cu_transfer_async(stream, &transfer);
}

CUresult emd__cuMemcpy3D_v2(const CUDA_MEMCPY3D *copy) {
  TRANSFER_3D;
  return emd__cu_transfer_sync(&transfer);
}

CUresult emd__cuMemcpy3DAsync_v2(const CUDA_MEMCPY3D *copy, CUstream stream) {
  TRANSFER_3D;
  return emd__cu_transfer_async(stream, &transfer);
}

CUresult emd__cuMemcpy3DPeer(const CUDA_MEMCPY3D_PEER *copy) {
  TRANSFER_3D;
  return emd__cu_transfer_between(copy->dstContext, copy->srcContext, &transfer);
}

CUresult emd__cuMemcpy3DPeerAsync(const CUDA_MEMCPY3D_PEER *copy, CUstream stream) {
  TRANSFER_3D;
  return emd__cu_transfer_between_async(copy->dstContext, copy->srcContext, stream, &transfer);
}

CUresult emd__cu_copy(emd_stream target, const CUDA_MEMCPY3D *copy) {
  TRANSFER_3D;
  return emd__cu_transfer_submit(target, &transfer);
}
