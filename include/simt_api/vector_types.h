/* The element types, with the device's sizes and alignments, and dim3. */
#ifndef EMD_SIMT_VECTOR_TYPES_H
#define EMD_SIMT_VECTOR_TYPES_H

#include "../emdev.h"
#include "detail/narrow_floats.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types */
#define EMD_SIMT_VECTOR_1(T, Lane)

#define EMD_SIMT_VECTOR_2(T, Lane)                                                                                     \
  typedef struct __attribute__((aligned(2 * sizeof(Lane)))) T {                                                        \
    Lane x, y;                                                                                                         \
  } T;

#define EMD_SIMT_VECTOR_4(T, Lane)                                                                                     \
  typedef struct __attribute__((aligned(4 * sizeof(Lane)))) T {                                                        \
    Lane x, y, z, w;                                                                                                   \
  } T;

/* Macros use the second name, because a kernel may have a variable called `half`. */
#define EMD_SIMT_TYPE(constant, value, T, lane, lanes)                                                                 \
  EMD_SIMT_VECTOR_##lanes(T, emd_simt_##lane) typedef T emd_simt_##constant;
/* NOLINTEND(bugprone-macro-parentheses) */

EMD_TYPE_LIST(EMD_SIMT_TYPE)

#ifdef __cplusplus
struct dim3 : emd_dim3 {
  constexpr dim3(uint32_t width = 1, uint32_t height = 1, uint32_t depth = 1) : emd_dim3{width, height, depth} {}
  constexpr dim3(emd_dim3 other) : emd_dim3(other) {}
};
#else
typedef emd_dim3 dim3;
#endif

#endif
