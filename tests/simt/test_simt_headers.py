"""The headers in include/simt_api, under gcc, clang, g++ and clang++."""

import signal

import ml_dtypes
import numpy as np
import pytest

EXAMPLE = """
__simt_vf__ __launch_bounds__(1024) inline void kernel_asc_ldcg(__gm__ float* dst, __gm__ float* src)
{
    int idx = threadIdx.x + blockIdx.x * blockDim.x;
    dst[idx] = asc_ldcg(src + idx);
}
"""

# The vendor's sizes, which are also the alignments.
TYPES_BY_SIZE = {
    1: "signed char, unsigned char",
    2: "short, unsigned short, half, bfloat16_t, char2, uchar2",
    4: "int, unsigned int, float, char4, uchar4, short2, ushort2, half2, bfloat16x2_t",
    8: "long int, unsigned long int, long long int, unsigned long long int, short4, ushort4, int2, uint2, float2",
    16: "int4, uint4, float4, long2, ulong2, longlong2, ulonglong2",
    32: "long4, ulong4, longlong4, ulonglong4",
}
TYPES = [(name, size) for size, names in TYPES_BY_SIZE.items() for name in names.split(", ")]

ALL = '#include "simt_api/asc_simt.h"\n'
cpp_only = pytest.mark.parametrize("compiler", ["g++", "clang++"], indirect=True)
levels = pytest.mark.parametrize("level", ["-O0", "-O2"])


@levels
def test_the_vendors_example_runs_unchanged(compiler, core, level):
    # Its `int idx` is a conversion that -Wconversion remarks on in C.
    source = '#include "simt_api/device_functions.h"' + EXAMPLE
    library = compiler.library(source, level, "-Wno-sign-conversion")
    dst, src = np.zeros(3072, np.float32), np.arange(3072, dtype=np.float32)
    core.launch(library, "kernel_asc_ldcg", [dst, src], 3, 1024, "__gm__ float* dst, __gm__ float* src")
    assert (dst == src).all()


def test_the_macro_works_with_hidden_symbols_and_with_the_library_linked(compiler, core, link_options):
    source = ALL + EXAMPLE + "EMD_KERNEL(kernel_asc_ldcg, __gm__ float *dst, float *);"
    library = compiler.library(source, "-Wno-sign-conversion", "-fvisibility=hidden", "-Wl,-z,defs", *link_options)
    with pytest.raises(
        RuntimeError, match=r"asc_ldcg at k\.c:6 reads 4 bytes in block \(1, 0, 0\), thread \(2, 0, 0\)"
    ):
        core.launch(library, "kernel_asc_ldcg", [np.zeros(16, np.float32), np.zeros(10, np.float32)], 2, 8)


@levels
def test_every_type_with_every_function(compiler, core, level):
    source = "#include <assert.h>\n#include <stdalign.h>\n" + ALL
    for i, (name, size) in enumerate(TYPES):
        source += f"""
            static_assert(sizeof({name}) == {size} && alignof({name}) == {size}, "{name}");
            static void swap{i}({name} *dst, const {name} *src) {{
              static_assert(sizeof asc_ldcg(src) == {size}, "{name}");
              asc_stcg(dst, asc_ldcg(src + 1));
              asc_stwt(dst + 2, asc_ldca(dst));
              asc_stwt(dst, asc_ldca(src));
            }}
            EMD_KERNEL(swap{i}, {name} *, const {name} *);
        """
    library = compiler.library(source, level)
    assert len(TYPES) == 37
    for i, (name, size) in enumerate(TYPES):
        dst, src = np.zeros((4, size), np.uint8), np.random.default_rng(i).integers(1, 256, (2, size), np.uint8)
        core.launch(library, f"swap{i}", [dst, src])
        assert dst.tolist() == [src[0].tolist(), [0] * size, src[1].tolist(), [0] * size], name


@pytest.mark.parametrize(
    "headers", ["asc_fp16 asc_bf16 device_functions", "asc_bf16 device_functions asc_fp16 asc_bf16"]
)
def test_headers_in_any_order(compiler, headers):
    source = "".join(f'#include "simt_api/{header}.h"\n' for header in headers.split())
    source += "#include <math.h>\n#include <stdlib.h>\n"
    source += "float f(half *h, bfloat16_t *b) { return __half2float(asc_ldcg(h)) + __bfloat162float(asc_ldca(b)); }"
    assert compiler.library(source).exists()


def test_ordinary_uses_from_host_code(compiler):
    source = """
        __simt_callee__ inline int twice(int *p) { return 2 * asc_ldcg(p); }
        static __simt_callee__ int with_a_variable_called_half(int *p) { int half = 2; return asc_ldca(p) / half; }
        int main(void) {
          int values[] = {10, 20, 30, 40}, *from = values, *to = values + 3, bump = 0;
          asc_stcg(to--, asc_ldcg(from++) + ++bump);
          asc_stwt(to--, asc_ldca(from++) + ++bump);
          if (from != values + 2 || to != values + 1 || values[3] != 11 || values[2] != 22) return 1;
          if (twice(values) != 20 || with_a_variable_called_half(values) != 5) return 2;
          char4 c = make_char4(-1, 2, 3, 4);
          ulong2 u = make_ulong2(5, ~0UL);
          dim3 size = blockDim;
          return c.x < 0 && c.w == 4 && u.x == 5 && u.y > 5 && size.z == 1 && warpSize == 32 ? 0 : 3;
        }
    """
    assert compiler.run(ALL + source, "-Wno-shadow").returncode == 0


@pytest.mark.parametrize("compiler", ["gcc"], indirect=True)
def test_a_device_address_outside_a_launch_is_explained(compiler):
    source = """int main(void) {
      emd_device device;
      emd_addr address;
      return emd_device_create("generic", &device) || emd_alloc(device, 4, &address) || asc_ldcg((int *)address);
    }"""
    result = compiler.run(ALL + source)
    assert result.returncode == -signal.SIGABRT
    assert "asc_ldcg at k.c:5 was given device address" in result.stderr


@pytest.mark.parametrize(
    ("template", "good", "bad"),
    [
        ("void f(%s *p) { (void)asc_ldcg(p); }", "float", ["double", "char", "void"]),
        ("void f(%s *p) { asc_stwt(p, 1); }", "int", ["double", "const int"]),
        ("void f(int *a, float b); EMD_KERNEL(f, %s);", "int *, float", ["int *", "int *, double", "void"]),
        ("void f(int *a); EMD_KERNEL(f, %s);", "int *const p", ["", "const int *"]),
        ("%s f(void); EMD_KERNEL(f, void);", "void", ["int"]),
    ],
    ids=["load", "store", "parameters", "one parameter", "result"],
)
def test_wrong_types_do_not_compile(compiler, template, good, bad):
    assert not compiler.errors(template % good)
    assert [words for words in bad if not compiler.errors(template % words)] == []


def test_what_needs_threads_to_run_together_says_so(compiler):
    errors = compiler.errors("void f(void) { __ubuf__ float tile[32]; asc_syncthreads(); }")
    assert "asc_syncthreads is not supported" in errors
    assert "__ubuf__ is not supported" in errors


@levels
def test_requests_do_not_depend_on_optimisation(compiler, core, level):
    source = """
        static inline float fetch(const float *p) { return asc_ldcg(p); }
        static void k(float *p) {
          float sum = threadIdx.x % 2 ? asc_ldcg(p) : asc_ldcg(p);  /* two, though the compiler may merge them */
          sum += threadIdx.x % 4 ? fetch(p + 1) : 2 * fetch(p + 2); /* one, though it may be inlined twice */
          for (unsigned i = threadIdx.x % 3; i < 4; i++) sum += asc_ldca(p + i); /* four, unrolled or not */
          p[4] = sum;
        }
        EMD_KERNEL(k, float *);
    """
    library = compiler.library(ALL + source, level)
    assert core.count_load_requests(library, "k", [np.zeros(5, np.float32)], threads=32) == 7


@cpp_only
def test_templates_overloads_and_namespaces(compiler, core):
    source = """
        template <class T, int N> __simt_vf__ inline void add(T *p) { asc_stcg(p, asc_ldcg(p) + N); }
        void twin(int *p) { *p = 1; }
        void twin(float *p) { *p = 2; }
        EMD_KERNEL_AS(add_3, (add<int, 3>), int *);
        EMD_KERNEL_AS(float_twin, twin, float *);
        namespace inner {
        void through_pointer(int *p) { int (*load)(int *) = asc_ldcg; *p = load(p) + int(dim3(5).x * dim3(5).z); }
        EMD_KERNEL(through_pointer, int *);
        }
        EMD_KERNEL_SIGNATURE(add_4, (add<int, 4>), "int *p");
    """
    library = compiler.library(ALL + source)
    integer, real = np.zeros(1, np.int32), np.zeros(1, np.float32)
    for name in ("add_3", "add_4", "through_pointer"):
        core.launch(library, name, [integer])
    core.launch(library, "float_twin", [real])
    assert (integer[0], real[0]) == (12, 2)
    with pytest.raises(RuntimeError, match="2 functions named twin"):
        core.launch(library, "twin", [integer], signature="int *")


@cpp_only
def test_narrow_arithmetic_rounds_each_step(compiler):
    source = """
        template <class T, class Pair> bool works(float too_small) {
          T one = 1, tiny = too_small, sum = one;
          sum += tiny;
          Pair pair = {6, 8};
          pair /= Pair{2, 4} * Pair{one, -one} - Pair{};
          static_assert(sizeof(one + tiny) == 2 && sizeof(one + 1.0f) == 4, "");
          return one + tiny == one && sum == 1 && one + too_small > 1 && tiny < one && pair.x == 3 && pair.y == -2;
        }
        int main() { return !(works<half, half2>(1.0f / 2048) && works<bfloat16_t, bfloat16x2_t>(1.0f / 256)); }
    """
    assert compiler.run(ALL + source).returncode == 0


@pytest.mark.parametrize(
    ("dtype", "pair", "widen", "narrow"),
    [
        (np.float16, "half2", "__half22float2", "__float22half2_rn"),
        (ml_dtypes.bfloat16, "bfloat16x2_t", "__bfloat1622float2", "__float22bfloat162_rn"),
    ],
    ids=["half", "bfloat16"],
)
@np.errstate(all="ignore")
def test_conversions_match_numpy(compiler, core, dtype, pair, widen, narrow):
    source = f"""
        #define I (blockIdx.x * blockDim.x + threadIdx.x)
        static void widen(float2 *dst, {pair} *src) {{ dst[I] = {widen}(src[I]); }}
        static void narrow({pair} *dst, float2 *src) {{ dst[I] = {narrow}(src[I]); }}
        EMD_KERNEL(widen, float2 *, {pair} *);
        EMD_KERNEL(narrow, {pair} *, float2 *);
    """
    library = compiler.library(ALL + source, "-O2")

    def check(kernel, values, result_type):
        got, wanted = np.zeros(len(values), result_type), values.astype(result_type)
        core.launch(library, kernel, [got, values], len(values) // 512, 256)
        bits = f"u{got.itemsize}"
        assert np.where(np.isnan(wanted), np.isnan(got), got.view(bits) == wanted.view(bits)).all()

    check("widen", np.arange(1 << 16, dtype=np.uint16).view(dtype), np.float32)
    # Every tie of either type is a multiple of 2**12 in a float's bits.
    ties = np.arange(1 << 20, dtype=np.uint32) << 12
    check("narrow", np.concatenate([ties - 1, ties, ties + 1]).view(np.float32), dtype)
