# Only these files may use more than the architecture's base instructions; isa.c picks among them at run time.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set_property(SOURCE kernels/avx2.c cache/avx2.c PROPERTY COMPILE_OPTIONS -mavx2 -mf16c)
  set_property(SOURCE kernels/avx512.c cache/avx512.c
               PROPERTY COMPILE_OPTIONS -mavx512f -mavx512bw -mavx512dq -mavx512vl -mprfchw -mprefer-vector-width=512)
endif()

# The plain loops rely on the vectoriser, which leaves a floating-point choice alone if it might trap.
set_property(SOURCE kernels/avx2.c kernels/avx512.c kernels/neon.c kernels/portable.c
                    cache/avx2.c cache/avx512.c cache/portable.c
             APPEND PROPERTY COMPILE_OPTIONS $<$<NOT:$<CONFIG:Debug>>:-O3> -fno-trapping-math)
