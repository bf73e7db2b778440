/* Stands for a core that is older than the jar. */
#include "emdev.h"

uint32_t emd_version(void) { return 1; }
