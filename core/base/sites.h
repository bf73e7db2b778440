/* Call sites: stored as one number, and turned into text only when somebody asks. */
#pragma once

#include <stddef.h>

#include "emdev.h"

/* Call without the core's lock. */
void emd__site_describe(emd_site site, char *out_text, size_t capacity);
