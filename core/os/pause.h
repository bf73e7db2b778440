/* Holding the threads that write to some pages, whatever code they run, while the pages are replaced. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* One pause at a time. The first leaves a handler of SIGSEGV in place, which passes on every fault but a pause's. */
bool emd__os_writes_pause(void *pages, uint64_t bytes);
void emd__os_writes_resume(void *pages, uint64_t bytes);
