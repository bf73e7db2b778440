"""Initialisation, error texts and the look-up of entry points."""

import ctypes as C

from driver import INT, KNOWN, NONZERO, TEXT, G, i32, new, u64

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
