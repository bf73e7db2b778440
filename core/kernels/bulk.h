/* Moving and filling host bytes at memory speed, for the copy engine. Call these without the core's lock. */
#pragma once

#include <stdint.h>

/* As memmove. */
void emd__bulk_move(void *dst, const void *src, uint64_t bytes);

/* `pattern_bytes` is a power of two up to EMD_MAX_PATTERN_BYTES that divides both `bytes` and the address. */
void emd__bulk_fill(void *dst, uint64_t bytes, const void *pattern, uint32_t pattern_bytes);
