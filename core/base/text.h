/* Reading and writing the small texts of specs, settings and messages. None of this needs the lock. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Cuts white space and a byte-order mark from the ends of `text`, in place. */
char *emd__trim(char *text);

bool emd__parse_number(const char *text, uint64_t *out);

/* "4096", "8G", "8 GiB", "1.5gb". Units are binary however they are spelled, as in the vendors' own figures. */
bool emd__parse_size(const char *text, uint64_t *out_bytes);

typedef struct emd__size_text {
  char text[32];
} emd__size_text;

/* "512 bytes", "1.5 MiB". */
emd__size_text emd__format_size(uint64_t bytes);

/* Lasts until the end of the statement. */
#define EMD__SIZE(bytes) (emd__format_size(bytes).text)
