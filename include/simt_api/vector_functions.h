/* make_int2(x, y), make_float4(x, y, z, w), and so on for every vector type. */
#ifndef EMD_SIMT_VECTOR_FUNCTIONS_H
#define EMD_SIMT_VECTOR_FUNCTIONS_H

#include "vector_types.h"

#define EMD_SIMT_MAKE_1(T, Lane)

#define EMD_SIMT_MAKE_2(T, Lane)                                                                                       \
  EMD_SIMT_INLINE T make_##T(Lane x, Lane y) {                                                                         \
    const T vector = {x, y};                                                                                           \
    return vector;                                                                                                     \
  }

#define EMD_SIMT_MAKE_4(T, Lane)                                                                                       \
  EMD_SIMT_INLINE T make_##T(Lane x, Lane y, Lane z, Lane w) {                                                         \
    const T vector = {x, y, z, w};                                                                                     \
    return vector;                                                                                                     \
  }

#define EMD_SIMT_MAKE(constant, value, T, lane, lanes) EMD_SIMT_MAKE_##lanes(T, emd_simt_##lane)

EMD_TYPE_LIST(EMD_SIMT_MAKE)

#endif
