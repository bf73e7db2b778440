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
