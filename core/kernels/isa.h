/* The choice of instruction set. None of this takes or needs the core's lock. */
#pragma once

#include "base/status.h"

/* The "isa" setting. Values come trimmed and in lower case. */
emd_status emd__isa_set(const char *value);
void emd__isa_get(char *out_text, size_t capacity);
