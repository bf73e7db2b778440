"""Random signatures: every value must arrive as the compiler expects it, or the kernel must be refused by name."""

import platform
import random

import pytest

SCALARS = ["signed char", "unsigned char", "short", "unsigned short", "int", "long", "float", "float", "double"]
VECTORS = {
    "half": ["bits"],
    "half2": ["x.bits", "y.bits"],
    **{f"{lane}2": "xy" for lane in ("char", "short", "int", "long", "float")},
    **{f"{lane}4": "xyzw" for lane in ("uchar", "short", "int", "long", "float")},
}

PRELUDE = """
#include <stdio.h>
#include "simt_api/asc_simt.h"

static emd_stream stream;
static int good_calls;

static int is_aligned(const void *volatile value, size_t alignment) { return (size_t)value % alignment == 0; }

static void try(void (*function)(void), const char *signature, const void *arguments, size_t bytes) {
  emd_kernel kernel;
  good_calls = 0;
  if (emd_kernel_create(function, "k", signature, &kernel) ||
      emd_launch(stream, kernel, (dim3){1, 1, 1}, (dim3){2, 1, 1}, arguments, bytes) ||
      emd_stream_synchronize(stream, EMD_FOREVER))
    printf("%s: %s\\n", emd_last_error(), signature);
  else
    printf("%s: %s\\n", good_calls == 2 ? "intact" : "garbled", signature);
}
"""


def random_type(rng, depth=0):
    """Its spelling, and the path from a value to each number in it."""
    choice = rng.random()
    if choice < 0.5:
        return rng.choice(SCALARS), [""]
    if choice < 0.75 or depth == 2:
        name = rng.choice(list(VECTORS))
        return name, [f".{lane}" for lane in VECTORS[name]]
    members, paths = "", []
    for i in range(rng.choice([1, 2, 2, 2, 3, 4])):
        spelling, inner = random_type(rng, depth + 1)
        length = rng.choice([0, 0, 0, 0, 0, 0, 1, 3])
        members += f"{spelling} m{i}[{length}]; " if length else f"{spelling} m{i}; "
        paths += [f".m{i}{at}{path}" for at in [f"[{j}]" for j in range(length)] or [""] for path in inner]
    return f"struct {{ {members}}}", paths


def random_case(rng, k):
    types = [random_type(rng) for _ in range(rng.choice([1, 2, 3, 5, 8, 12]))]
    if rng.random() < 0.5:  # too large for a direct call
        types.insert(rng.randint(0, len(types)), ("struct { char m[201]; }", [".m[0]", ".m[200]"]))
    parameters = [f"t{k}_{i} p{i}" for i in range(len(types))]
    leaves = [f"p{i}{path}" for i, (_, paths) in enumerate(types) for path in paths]
    checks = [f"{leaf} == sent{k}.{leaf}" for leaf in leaves]
    checks += [f"is_aligned(&p{i}, _Alignof(t{k}_{i}))" for i in range(len(types)) if platform.machine() == "x86_64"]
    return f"""
        {"".join(f"typedef {spelling} t{k}_{i};" for i, (spelling, _) in enumerate(types))}
        struct {{ {"; ".join(parameters)}; }} sent{k} = {{
          {", ".join(f".{leaf} = {rng.randint(-100, 100)}" for leaf in leaves)}
        }};
        static void kernel{k}({", ".join(parameters)}) {{ good_calls += {" && ".join(checks)}; }}
        static void case{k}(void) {{
          try((void (*)(void))kernel{k}, "{", ".join(spelling for spelling, _ in types)}", &sent{k}, sizeof sent{k});
        }}
    """


def random_program(seed, count):
    rng = random.Random(seed)
    cases = "".join(random_case(rng, k) for k in range(count))
    return f"""{PRELUDE}{cases}
        int main(void) {{
          emd_device device;
          if (emd_device_create("generic", &device) || emd_stream_create(device, &stream)) return 1;
          {"".join(f"case{k}();" for k in range(count))}
        }}
    """


@pytest.mark.parametrize("compiler", ["gcc", "clang"], indirect=True)
@pytest.mark.parametrize(("seed", "level"), [(1, "-O0"), (2, "-O1")])
def test_random_signatures(compiler, seed, level):
    result = compiler.run(random_program(seed, 150), level, "-Wno-conversion", "-Wno-sign-conversion", "-Wno-psabi")
    lines = result.stdout.splitlines()
    assert (result.returncode, len(lines)) == (0, 150)
    others = [line for line in lines if not line.startswith("intact")]
    assert [line for line in others if not line.startswith("libffi cannot pass argument")] == []
    assert len(others) < 40
