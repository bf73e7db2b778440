/* Which device may do what to a region. */
#pragma once

#include "memory/region.h"

emd_access emd__access_of(const emd__region *region, const emd__device *device, emd__agent agent);
