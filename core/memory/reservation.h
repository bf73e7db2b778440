/* Reserved addresses. Those that the host could also hand out are claimed from it; the rest are only numbers. */
#pragma once

#include "memory/region.h"

/* Checks that adjacent reservations cover the range. */
emd_status emd__check_reserved(emd_addr address, uint64_t bytes);

/* Also removes the mappings in it. */
void emd__reservation_end(emd__region *reservation);
