/* Turns the types in a row of calls.def, such as (int *, CUdevice), into a parameter list and an argument list. */
#pragma once

#define EMD__CU_PARAMETERS(...) EMD__CU_EACH(EMD__CU_PARAMETER, void, __VA_ARGS__)
#define EMD__CU_ARGUMENTS(...) EMD__CU_EACH(EMD__CU_ARGUMENT, , __VA_ARGS__)

#define EMD__CU_PARAMETER(type, name) type name __attribute__((unused))
#define EMD__CU_ARGUMENT(type, name) name

/* clang-format off */
#define EMD__CU_EACH(F, none, ...)                                                                                     \
  EMD__CU_PICK(__VA_ARGS__ __VA_OPT__(,) EMD__CU_11, EMD__CU_10, EMD__CU_9, EMD__CU_8, EMD__CU_7, EMD__CU_6,           \
               EMD__CU_5, EMD__CU_4, EMD__CU_3, EMD__CU_2, EMD__CU_1, EMD__CU_0, )(F, none, __VA_ARGS__)
/* clang-format on */
#define EMD__CU_PICK(a, b, c, d, e, f, g, h, i, j, k, picked, ...) picked
#define EMD__CU_0(F, none, ...) none
#define EMD__CU_1(F, none, type) F(type, a)
#define EMD__CU_2(F, none, type, ...) F(type, b), EMD__CU_1(F, none, __VA_ARGS__)
#define EMD__CU_3(F, none, type, ...) F(type, c), EMD__CU_2(F, none, __VA_ARGS__)
#define EMD__CU_4(F, none, type, ...) F(type, d), EMD__CU_3(F, none, __VA_ARGS__)
#define EMD__CU_5(F, none, type, ...) F(type, e), EMD__CU_4(F, none, __VA_ARGS__)
#define EMD__CU_6(F, none, type, ...) F(type, f), EMD__CU_5(F, none, __VA_ARGS__)
#define EMD__CU_7(F, none, type, ...) F(type, g), EMD__CU_6(F, none, __VA_ARGS__)
#define EMD__CU_8(F, none, type, ...) F(type, h), EMD__CU_7(F, none, __VA_ARGS__)
#define EMD__CU_9(F, none, type, ...) F(type, i), EMD__CU_8(F, none, __VA_ARGS__)
#define EMD__CU_10(F, none, type, ...) F(type, j), EMD__CU_9(F, none, __VA_ARGS__)
#define EMD__CU_11(F, none, type, ...) F(type, k), EMD__CU_10(F, none, __VA_ARGS__)
