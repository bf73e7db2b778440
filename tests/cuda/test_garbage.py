"""Every supported call, given what a confused program might pass."""

import pytest
from sources import CALLS, ROOT

HANDLES = {
    *("CUcontext", "CUstream", "CUevent", "CUmodule", "CUfunction", "CUlibrary", "CUkernel", "CUmemoryPool"),
    *("CUgraph", "CUgraphNode", "CUgraphExec", "CUuserObject", "CUmemGenericAllocationHandle", "CUlogsCallbackHandle"),
}
SUPPORTED = [(call.symbol, call.types) for call in CALLS if call.is_supported]

# Each attempt is in a context of its own, with a live object of every kind. A pointer is to zeroed memory, and a
# number is `number`. The last line on stderr names a call that crashes. It prints the calls that succeed, or
# that fail with no sentence.
HARNESS = f"""
KERNELS = {bytes(ROOT / "build/tests/cuda/libcuda_test_kernels.so")}
HANDLES, SUPPORTED = {HANDLES}, {SUPPORTED}
nothing = CFUNCTYPE(None)(lambda: None)
class Ticket(Structure):
    _fields_ = [("bytes", c_char * 64)]

def make(function, *arguments):
    made = c_uint64()
    assert cuda[function](byref(made), *arguments) == 0, function
    return made

def live_objects():
    made = dict(CUcontext=make("cuCtxCreate_v2", 0, 0), CUgraph=make("cuGraphCreate", 0))
    made["CUstream"], made["CUevent"] = make("cuStreamCreate", 0), make("cuEventCreate", 0)
    made["CUmodule"] = made["CUlibrary"] = make("cuModuleLoad", KERNELS)
    made["CUfunction"] = made["CUkernel"] = make("cuModuleGetFunction", made["CUmodule"], b"idle")
    made["CUgraphNode"] = make("cuGraphAddEmptyNode", made["CUgraph"], None, c_size_t(0))
    made["CUgraphExec"] = make("cuGraphInstantiateWithFlags", made["CUgraph"], c_uint64(0))
    made["CUmemoryPool"] = make("cuDeviceGetDefaultMemPool", 0)
    made["CUdeviceptr"] = make("cuMemAlloc_v2", c_size_t(4096))
    return made

def argument(kind, live, number):
    if kind.endswith("*"):
        return create_string_buffer(1 << 16)
    if kind.startswith("CUipc"):
        return Ticket()
    if kind in ("CUhostFn", "CUstreamCallback", "CUlogsCallback"):
        return nothing
    return live.get(kind, c_uint64(0 if kind in ("CUdevice", "CUoccupancyB2DSize") else number))

def attempt(symbol, kinds, place, choose, number, may_succeed=False):
    live = live_objects()
    arguments = [argument(kind, live, number) for kind in kinds]
    arguments[place] = choose(live, kinds[place])
    lines = make("cuLogsCurrent", 0).value
    print(symbol, place, file=sys.stderr, flush=True)
    if cuda[symbol](*arguments) == 0:
        if not may_succeed:
            print(symbol, "accepts argument", place)
    elif make("cuLogsCurrent", 0).value == lines:
        print(symbol, "gives no sentence for argument", place)
    cuda.cuCtxDestroy_v2(live["CUcontext"])

import sys
assert cuda.cuInit(0) == 0
"""

BAD_HANDLES = {
    "made up": "0xDEADBEEF",
    "all ones": "2**64 - 1",
    "an address": "live['CUdeviceptr'].value",
    "of another kind": "live['CUgraph' if kind == 'CUevent' else 'CUevent'].value",
    "of a destroyed context": "stale.get(kind, stale['CUstream']).value",
}


@pytest.mark.parametrize("handle", BAD_HANDLES.values(), ids=BAD_HANDLES)
def test_a_bad_handle_gets_an_error_and_a_sentence(run_python, handle):
    program = f"""
stale = live_objects()
cuda.cuGraphExecDestroy(stale["CUgraphExec"])
cuda.cuGraphDestroy(stale["CUgraph"])
cuda.cuCtxDestroy_v2(stale["CUcontext"])
del stale["CUmemoryPool"]
for symbol, kinds in SUPPORTED:
    for place in (place for place, kind in enumerate(kinds) if kind in HANDLES):
        for number in (0, 1):
            attempt(symbol, kinds, place, lambda live, kind: c_uint64({handle}), number)
"""
    assert run_python(HARNESS + program).stdout == ""


@pytest.mark.parametrize("value", [0, 2**64 - 1])
def test_no_null_pointer_or_extreme_number_crashes(run_python, value):
    """An extreme count beside an array would be a lie about that array, which no library can detect."""
    program = f"""
for symbol, kinds in SUPPORTED:
    has_array = any(kind.endswith("*") for kind in kinds)
    for place, kind in enumerate(kinds):
        is_count = has_array and kind in ("size_t", "unsigned int")
        is_trusted = is_count or kind.endswith(("*", "Fn", "Callback", "B2DSize"))
        if not kind.startswith("CUipc") and not ({value} and is_trusted) and "WaitValue" not in symbol:
            attempt(symbol, kinds, place, lambda live, kind: c_uint64({value}), 1, may_succeed=True)
"""
    assert run_python(HARNESS + program).stdout == ""
