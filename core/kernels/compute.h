/* The built-in kernels on checked host memory, shared among the cores. Call these without the core's lock. */
#pragma once

#include "kernels/loops.h"

/* Returns the first bad index, if the kernel has indices. `work->count` is not 0, except for a sum. */
typedef emd__bad_index emd__compute(const emd__work *work);

emd__compute emd__compute_copy, emd__compute_strided, emd__compute_gather, emd__compute_convert, emd__compute_sum;
