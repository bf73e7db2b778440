"""Initialisation, error texts and the look-up of entry points."""

import ctypes as C
import itertools
import os
import tempfile
from pathlib import Path

from driver import IGNORED, INT, KNOWN, NONZERO, TEXT, G, Ref, i32, new, u64

from cases import case


@case
def raw_before_init(d):
    d.cuDeviceGetCount(INT)
    d.alloc(16)
    d.cuCtxGetCurrent(KNOWN)
    d.cuGraphCreate(new("graph"), 0)
    d.cuDriverGetVersion(INT)
    d.cuInit(1)
    d.cuInit(0)
    d.cuInit(0)


@case
def raw_without_context(d):
    d.cuInit(0)
    d.cuCtxGetCurrent(KNOWN)
    d.alloc(16)
    d.cuMemAllocHost_v2(new("host"), 16)
    d.cuMemGetInfo_v2(NONZERO, NONZERO)
    d.cuMemFree_v2(0)
    d.stream()
    d.event()
    d.cuCtxSynchronize()
    d.cuCtxGetDevice(INT)
    d.cuCtxPopCurrent_v2(KNOWN)
    d.cuMemAllocAsync(new("dev"), 16, None)
    d.cuDeviceGetDefaultMemPool(new("pool"), 0)
    d.pool()
    va, handle = d.reserve(G), d.physical(G)
    d.cuMemMap(va, G, 0, handle, 0)
    d.set_access(va, G)
    d.alloc_node(d.graph(), 16)


@case
def raw_error_names(d):
    for code in range(1001):
        text = C.c_char_p()
        if not d.lib.cuGetErrorName(code, C.byref(text)):
            d.note(code, text.value.decode())
    d.cuGetErrorName(123456, TEXT)
    d.cuGetErrorString(123456, TEXT)
    for code in (0, 1, 2):
        d.cuGetErrorString(code, TEXT)


@case
def raw_proc_address(d):
    def resolve(name, version, flags=0):
        pointer, status = u64(), i32(-1)
        result = d.lib.cuGetProcAddress_v2(name.encode(), C.byref(pointer), version, u64(flags), C.byref(status))
        d.note(
            f"cuGetProcAddress_v2({name}, {version}, {flags})",
            f"{d.status_name(result)} status={status.value} {'found' if pointer.value else 'null'}",
        )

    for name, version in (
        ("cuMemAlloc", 3020),
        ("cuMemAlloc", 13000),
        ("cuMemAlloc_v2", 13000),
        ("cuNoSuchCall", 13000),
        ("cuMemAllocAsync", 11010),
        ("cuMemAllocAsync", 11020),
        ("cuGraphAddMemAllocNode", 11030),
        ("cuGraphAddMemAllocNode", 11040),
        ("cuMemAdvise", 8000),
        ("cuMemAdvise", 12020),
        ("cuInit", 99000),
    ):
        resolve(name, version)
    resolve("cuMemcpyHtoDAsync", 13000, 2)
    resolve("cuInit", 13000, 8)


def entry_point(d, name, version, flags=0):
    pointer = u64()
    d.lib.cuGetProcAddress_v2(name.encode(), C.byref(pointer), version, u64(flags), None)
    return pointer.value


def entry_point_names():
    return Path(__file__).with_name("entry_points.txt").read_text().split()


@case
def raw_proc_address_first_versions(d):
    """The first version at which each call is found, by default and with per-thread streams."""
    versions = [1000 * major + 10 * minor for major in range(1, 13) for minor in range(10)] + [13000]
    for name in entry_point_names():
        d.note(name, [next((v for v in versions if entry_point(d, name, v, flags)), None) for flags in (0, 2)])


@case
def raw_proc_address_generations(d):
    """The versions since 11.4 at which a call becomes another function."""
    versions = [*range(11030, 11090, 10), *range(12000, 12100, 10), 13000]
    for name in entry_point_names():
        found = {version: entry_point(d, name, version) for version in versions}
        if changes := [new for old, new in itertools.pairwise(versions) if found[old] not in (0, found[new])]:
            d.note(name, changes)


@case
def raw_proc_address_per_thread_variants(d):
    for name in entry_point_names():
        default, legacy, per_thread = (entry_point(d, name, 13000, flags) for flags in range(3))
        if not default == legacy == per_thread:
            d.note(name, (default == legacy, default == per_thread))


@case
def raw_proc_address_arguments(d):
    for name in (b"", b"cuinit", b"cuInit ", b"cuMemcpy_ptds", b"cuStreamQuery_ptsz", b"cudaMalloc", b"cuInit"):
        d.cuGetProcAddress_v2(name, NONZERO, 13000, 0, INT)
        d.cuGetProcAddress(name, NONZERO, 13000, 0)
    for version in (-1, 0, 1999, 2000, 13001, 13010, 13020, 14000):
        d.cuGetProcAddress_v2(b"cuInit", NONZERO, version, 0, INT)
    for flags in (1, 2, 3, 4, 1 << 32):
        d.cuGetProcAddress_v2(b"cuMemcpy", NONZERO, 13000, flags, INT)
    d.cuGetProcAddress(b"cuMemAllocAsync", NONZERO, 11010, 0)
    d.cuGetProcAddress_v2(b"cuInit", None, 13000, 0, INT)
    d.cuGetProcAddress_v2(None, NONZERO, 13000, 0, INT)


@case
def raw_error_texts_exist(d):
    """The sentences are the vendor's own, so only their presence is compared."""
    for function in (d.lib.cuGetErrorName, d.lib.cuGetErrorString):
        text = C.c_char_p()
        d.note("codes", [code for code in range(-2, 1100) if not function(code, C.byref(text)) and text.value])
        text = C.c_char_p(b"untouched")
        d.note("unknown code", (function(77777, C.byref(text)), text.value))
    d.cuDriverGetVersion(None)


@case
def raw_each_family_before_init(d):
    d.cuDeviceGet(INT, 0)
    d.cuDeviceGetAttribute(INT, 1, 0)
    d.cuDeviceGetCount(None)
    d.cuDevicePrimaryCtxRetain(new("ctx"), 0)
    d.cuDevicePrimaryCtxGetState(0, INT, INT)
    d.context()
    d.cuCtxSetCurrent(None)
    d.cuCtxSynchronize()
    d.cuMemFree_v2(0)
    d.cuMemFreeHost(None)
    d.cuMemcpy(0, 0, 0)
    d.cuMemsetD8_v2(0, 0, 0)
    d.cuPointerGetAttribute(INT, 2, 0)
    d.stream()
    d.cuStreamQuery(None)
    d.event()
    d.cuEventQuery(None)
    d.reserve(G)
    d.pool()
    d.cuThreadExchangeStreamCaptureMode(i32(0))
    d.cuModuleLoad(new("module"), b"missing")


def with_visible_devices(d, values):
    for value in values:
        if child := os.fork():
            os.waitpid(child, 0)
            continue
        os.environ["CUDA_VISIBLE_DEVICES"] = value
        d.note("CUDA_VISIBLE_DEVICES", repr(value))
        d.cuInit(0)
        d.cuDeviceGetCount(INT)
        d.cuInit(0)
        os._exit(0)


@case
def raw_visible_devices(d):
    with_visible_devices(d, ("", "0", "1", "-1", "0,1", "1,0", "0,-1", "0,0", "0,5,0", "all"))


@case
def raw_visible_devices_oddly_written(d):
    with_visible_devices(d, (" 0", "0 ", "0,", ",0", "00", "+0", "0x", "GPU-", "GPU-zz", "0,junk"))


@case
def module_load_errors(d):
    d.cuModuleLoad(new("module"), b"/no/such/module.cubin")
    d.cuModuleLoad(new("module"), b"")
    d.cuModuleLoad(new("module"), None)
    d.cuModuleLoad(None, b"/no/such/module.cubin")
    d.cuModuleLoadData(new("module"), None)
    d.cuModuleUnload(None)
    d.cuModuleGetFunction(new("function"), None, b"kernel")
    d.cuLaunchKernel(None, 1, 1, 1, 1, 1, 1, 0, None, None, None)
    d.cuCtxSetCurrent(None)
    d.cuModuleLoad(new("module"), b"/no/such/module.cubin")


@case
def module_that_is_no_code(d):
    d.cuModuleLoadData(new("module"), b"this is no kernel" * 8)
    with tempfile.NamedTemporaryFile(buffering=0) as file:
        path = C.create_string_buffer(file.name.encode())
        file.write(b"this is no kernel" * 8)
        d.cuModuleLoad(new("module"), Ref("path", C.addressof(path)))


@case
def raw_calls_before_init(d):
    d.cuDriverGetVersion(None)
    d.cuCtxSetCurrent(None)
    d.cuMemFree_v2(0)
    d.cuMemFreeHost(None)
    d.cuPointerGetAttribute(INT, 2, 0)
    d.cuStreamSynchronize(None)
    d.cuModuleGetLoadingMode(INT)
    d.cuDevicePrimaryCtxGetState(0, INT, INT)
    d.cuProfilerStart()


@case
def raw_first_proc_address(d):
    for name, version in ((b"cuMemAlloc", 13000), (b"cuNoSuchCall", 13000), (b"cuMemAllocAsync", 11010), (b"", 13000)):
        d.cuGetProcAddress(name, NONZERO, version, 0)
    for version, flags in (
        (0, 0),
        (1000, 0),
        (13010, 0),
        (13020, 0),
        (13990, 0),
        (14000, 0),
        (13000, 1),
        (13000, 3),
        (13000, 4),
    ):
        d.cuGetProcAddress_v2(b"cuInit", NONZERO, version, flags, INT)
    d.cuGetProcAddress_v2(b"", NONZERO, 13000, 0, INT)
    d.cuGetProcAddress_v2(b"cuInit", NONZERO, 13000, 0, None)
    d.cuGetProcAddress_v2(b"cuInit", None, 13000, 0, INT)
    d.cuGetProcAddress_v2(b"cuMemcpy", NONZERO, 4000, 2, INT)


@case
def module_arguments(d):
    d.cuModuleLoad(new("module"), b"/no/such/file")
    d.cuModuleLoad(new("module"), None)
    d.cuModuleLoadData(new("module"), None)
    d.cuModuleLoadData(new("module"), b"this is not a module")
    d.cuModuleUnload(None)
    d.cuModuleGetFunction(new("function"), None, b"f")
    d.cuFuncGetAttribute(INT, 0, None)
    d.cuLaunchKernel(None, 1, 1, 1, 1, 1, 1, 0, None, None, None)


@case
def raw_log_arguments(d):
    d.cuLogsCurrent(IGNORED, 0)
    d.cuInit(0)
    d.cuLogsCurrent(IGNORED, 0)
    d.cuLogsCurrent(None, 0)
    d.cuLogsCurrent(IGNORED, 1)
    d.cuLogsRegisterCallback(None, None, IGNORED)
    d.cuLogsUnregisterCallback(None)
    d.cuLogsDumpToMemory(None, IGNORED, u64(0), 0)
    d.cuLogsDumpToMemory(None, IGNORED, None, 0)
    d.cuLogsDumpToFile(None, None, 0)
