/* The one body of the built-in kernels. Defines the table named by LOOPS over the vector layer of vector.h. */
#pragma once

#include "kernels/body_convert.h"
#include "kernels/body_move.h"
#include "kernels/body_sum.h"

const emd__loops LOOPS = {.stream = stream,
                          .fence = fence,
                          .fill = fill,
                          .strided = strided,
                          .gather = gather,
                          .convert = convert,
                          .sum = sum};
