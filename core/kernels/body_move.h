/* The loops that move bytes without reading them as numbers. Part of body.h. */
#pragma once

#include "kernels/loops.h"
#include "kernels/vector.h"
#include "os/cpu.h"

static void stream(unsigned char *dst, const unsigned char *src, uint64_t bytes) {
  uint64_t at = emd__min(-(uintptr_t)dst % EMD__LINE_BYTES, bytes);
  if (at) memcpy(dst, src, at);
  for (; bytes - at >= EMD__LINE_BYTES; at += EMD__LINE_BYTES)
    for (int i = 0; i < EMD__LINE_BYTES; i += VECTOR_BYTES) stream_store(dst + at + i, load_words(src + at + i));
  if (at < bytes) memcpy(dst + at, src + at, bytes - at);
}

static void fence(void) { stream_fence(); }

static void fill(unsigned char *dst, uint64_t bytes, const unsigned char *pattern, bool streaming) {
  words block[EMD_MAX_PATTERN_BYTES / VECTOR_BYTES];
  memcpy(block, pattern, sizeof block);
  for (uint64_t at = 0; at < bytes; at += sizeof block)
    for (size_t i = 0; i < sizeof block / sizeof *block; i++) {
      if (streaming)
        stream_store(dst + at + i * VECTOR_BYTES, block[i]);
      else
        store_words(dst + at + i * VECTOR_BYTES, block[i]);
    }
  if (streaming) stream_fence();
}

/* ---- strided ---- */

/* Packs the elements that lie in each SHUFFLE_BYTES of src. Returns how many it did: it leaves the last few, where a
 * whole load or store would pass the end. */
INLINE uint64_t pack_close_elements(unsigned char *out, const unsigned char *src, uint64_t count, uint32_t step,
                                    uint32_t bytes) {
  const shuffled lane = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  const shuffled order = (lane / (uint8_t)bytes * (uint8_t)step + lane % (uint8_t)bytes) % SHUFFLE_BYTES;
  const uint64_t packed = (SHUFFLE_BYTES - 1) / step + 1;
  uint64_t done = 0;
  for (; done + packed + SHUFFLE_BYTES / bytes < count; done += 2 * packed) {
    store_shuffled(out + done * bytes, shuffle(load_shuffled(src + done * step), order));
    store_shuffled(out + (done + packed) * bytes, shuffle(load_shuffled(src + (done + packed) * step), order));
  }
  return done;
}

INLINE void strided_elements(unsigned char *out, const unsigned char *src, uint64_t count, uint64_t step,
                             uint32_t bytes) {
  enum { GROUP = 8 }; /* independent addresses: one running pointer would allow only one load per cycle */
  uint64_t i = 0;
  if (SHUFFLE_IS_FAST && bytes <= 4 && step <= 8) i = pack_close_elements(out, src, count, (uint32_t)step, bytes);
  for (; i + GROUP <= count; i += GROUP)
    for (uint64_t k = 0; k < GROUP; k++) memcpy(out + (i + k) * bytes, src + i * step + k * step, bytes);
  for (; i < count; i++) memcpy(out + i * bytes, src + i * step, bytes);
}

static emd__bad_index strided(const emd__work *work, unsigned char *out, uint64_t first, uint64_t count) {
  const uint64_t bytes = work->item_bytes, step = work->src_step;
  const unsigned char *src = work->src + first * step;
  switch (bytes) {
  case 1: strided_elements(out, src, count, step, 1); break;
  case 2: strided_elements(out, src, count, step, 2); break;
  case 4: strided_elements(out, src, count, step, 4); break;
  case 8: strided_elements(out, src, count, step, 8); break;
  case 16: strided_elements(out, src, count, step, 16); break;
  default: strided_elements(out, src, count, step, 32); break;
  }
  return EMD__ALL_GOOD;
}

/* ---- gather ----
 * Plain loads keep up with the hardware's gather instructions, which several processors have made slow. */

/* Moves a row as pieces of a constant size, of which the last may overlap the one before. */
INLINE void move_row(unsigned char *out, const unsigned char *row, uint64_t bytes, uint32_t piece) {
  memcpy(out, row, piece);
  if (piece == EMD__LINE_BYTES)
    for (uint64_t at = piece; at + piece < bytes; at += piece) memcpy(out + at, row + at, piece);
  if (!__builtin_constant_p(bytes) || bytes > piece) memcpy(out + bytes - piece, row + bytes - piece, piece);
}

/* The row is not checked: a prefetch of any address is harmless. */
INLINE void prefetch_row(uintptr_t row, uint64_t bytes, uint32_t piece) {
  __builtin_prefetch((const void *)row);
  if (piece == EMD__LINE_BYTES)
    for (uint64_t at = piece; at < bytes; at += piece) __builtin_prefetch((const void *)(row + at));
  if (!__builtin_constant_p(bytes)) __builtin_prefetch((const void *)(row + bytes - 1));
}

INLINE emd__bad_index gather_rows(const emd__work *work, unsigned char *out, uint64_t first, uint64_t end,
                                  uint64_t bytes, uint32_t piece, uint32_t index_bytes) {
  const unsigned char *table = work->src;
  const void *index = work->index;
  const uint64_t limit = work->index_limit;
  const uint64_t ahead = work->rows_ahead, prefetch_end = ahead && work->count > ahead ? work->count - ahead : 0;
  uint64_t i = first;
  for (; i < emd__min(end, prefetch_end); i++, out += bytes) {
    prefetch_row((uintptr_t)table + emd__load_index(index, i + ahead, index_bytes) * bytes, bytes, piece);
    const uint64_t row = emd__load_index(index, i, index_bytes);
    if (__builtin_expect(row >= limit, 0)) return (emd__bad_index){i, row};
    move_row(out, table + row * bytes, bytes, piece);
  }
#pragma GCC unroll 4
  for (; i < end; i++, out += bytes) {
    const uint64_t row = emd__load_index(index, i, index_bytes);
    if (__builtin_expect(row >= limit, 0)) return (emd__bad_index){i, row};
    move_row(out, table + row * bytes, bytes, piece);
  }
  return EMD__ALL_GOOD;
}

INLINE emd__bad_index gather_by(const emd__work *work, unsigned char *out, uint64_t first, uint64_t end,
                                uint32_t index_bytes) {
  const uint64_t bytes = work->item_bytes;
  switch (bytes) {
  case 1: return gather_rows(work, out, first, end, 1, 1, index_bytes);
  case 2: return gather_rows(work, out, first, end, 2, 2, index_bytes);
  case 3: return gather_rows(work, out, first, end, 3, 2, index_bytes);
  case 4: return gather_rows(work, out, first, end, 4, 4, index_bytes);
  case 8: return gather_rows(work, out, first, end, 8, 8, index_bytes);
  case 16: return gather_rows(work, out, first, end, 16, 16, index_bytes);
  case 32: return gather_rows(work, out, first, end, 32, 32, index_bytes);
  default: break;
  }
  if (bytes < 8) return gather_rows(work, out, first, end, bytes, 4, index_bytes);
  if (bytes < 16) return gather_rows(work, out, first, end, bytes, 8, index_bytes);
  if (bytes < 32) return gather_rows(work, out, first, end, bytes, 16, index_bytes);
  if (bytes < 64) return gather_rows(work, out, first, end, bytes, 32, index_bytes);
  return gather_rows(work, out, first, end, bytes, 64, index_bytes);
}

static emd__bad_index gather(const emd__work *work, unsigned char *out, uint64_t first, uint64_t count) {
  return work->index_bytes == 4 ? gather_by(work, out, first, first + count, 4)
                                : gather_by(work, out, first, first + count, 8);
}
