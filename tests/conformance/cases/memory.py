"""Device and pinned allocations."""

import ctypes as C

from driver import DEVICE, INT, KNOWN, NONZERO, SIZE, G, GiB, KiB, MiB, inside, new, u64

from cases import case


@case
def alloc_arguments(d):
    d.alloc(0)
    d.cuMemAlloc_v2(None, 16)
    d.alloc(1 << 40)
    d.alloc((1 << 64) - 1)
    for size in (1, 3, 513, 70000, 3 * MiB + 1):
        p = d.alloc(size)
        d.note("address % 512", int(p) % 512)
        d.cuMemGetAddressRange_v2(inside(p, size), SIZE, p + (size - 1))
    d.cuMemGetAddressRange_v2(None, None, p)
    d.cuMemGetAddressRange_v2(NONZERO, SIZE, 0)


@case
def free_arguments(d):
    p, host = d.alloc(4096), d.cuMemAllocHost_v2(new("host"), 4096)
    d.cuMemFree_v2(0)
    d.cuMemFree_v2(p + 256)
    d.cuMemFree_v2(d.pageable(64))
    d.cuMemFree_v2(host)
    d.cuMemFreeHost(p)
    d.cuMemFreeHost(None)
    d.cuMemFreeHost(host + 8)
    d.cuMemFreeHost(d.pageable(64))
    d.cuMemFree_v2(p)
    d.cuMemFree_v2(p)
    d.cuMemFreeHost(host)
    d.cuMemFreeHost(host)
    d.cuPointerGetAttribute(INT, 2, p)


@case
def solo_free_memory_accounting(d):
    def free():
        value = u64()
        d.lib.cuMemGetInfo_v2(C.byref(value), C.byref(u64()))
        return value.value

    start = free()
    for size in (1, 512 * KiB, MiB, MiB + 1, 2 * MiB + 1, 100 * MiB, GiB + 1):
        p = d.alloc(size)
        d.note("in use", start - free())
        d.cuMemFree_v2(p)
        d.note("in use", start - free())
    for _ in range(5):
        d.alloc(512 * KiB)
        d.note("in use", start - free())
    start = free()
    d.reserve(64 * GiB)
    d.note("in use", start - free())
    handle = d.physical(5 * G)
    d.note("in use", start - free())
    d.cuMemRelease(handle)
    d.note("in use", start - free())


@case
def pitched_allocation(d):
    for width, height, element in (
        (1, 1, 4),
        (512, 3, 4),
        (513, 3, 8),
        (4000, 100, 16),
        (100, 1, 1),
        (100, 1, 2),
        (100, 1, 32),
        (0, 5, 4),
        (5, 0, 4),
    ):
        got = d.cuMemAllocPitch_v2(new("dev"), SIZE, width, height, element)
        if got and got[0]:
            d.cuMemGetAddressRange_v2(NONZERO, SIZE, got[0])


@case
def pinned_memory(d):
    d.cuMemAllocHost_v2(new("host"), 0)
    for flags in (0, 1, 2, 4, 7, 8):
        p = d.cuMemHostAlloc(new("host"), 1000, flags)
        if p:
            d.cuMemHostGetFlags(INT, p + 10)
            d.cuMemHostGetDevicePointer_v2(inside(p, 1000), p + 10, 0)
            last = p
    d.cuMemHostGetDevicePointer_v2(NONZERO, last, 1)
    d.cuMemHostGetDevicePointer_v2(NONZERO, d.pageable(64), 0)
    d.cuMemHostGetFlags(INT, d.alloc(64))


@case
def advice_on_device_memory(d):
    p, location = d.alloc(G), DEVICE
    for advice in range(8):
        d.cuMemAdvise_v2(p, G, advice, location)
    d.cuMemAdvise(p, G, 1, 0)
    d.cuMemRangeGetAttribute(INT, 4, 1, p, G)
    d.cuMemPrefetchAsync_v2(p, G, location, 0, None)


@case
def pinned_and_pitched_arguments(d):
    d.cuMemHostAlloc(new("host"), 0, 0)
    d.cuMemHostAlloc(None, 16, 0)
    d.cuMemAllocHost_v2(None, 16)
    d.pinned((1 << 64) - 1)
    p = d.pinned(100)
    d.note("address % 512", int(p) % 512)
    d.cuMemHostGetFlags(INT, p)
    d.cuMemHostGetFlags(INT, p + 100)
    d.cuMemHostGetFlags(INT, None)
    d.cuMemHostGetFlags(None, p)
    d.cuMemHostGetDevicePointer_v2(KNOWN, d.alloc(64), 0)
    d.cuMemHostGetDevicePointer_v2(None, p, 0)
    for width, height in ((1 << 40, 1), (1 << 20, 1 << 20), (1 << 63, 4), ((1 << 64) - 1, 1)):
        d.cuMemAllocPitch_v2(new("dev"), SIZE, width, height, 4)
    d.cuMemAllocPitch_v2(None, SIZE, 16, 16, 4)
    d.cuMemAllocPitch_v2(new("dev"), None, 16, 16, 4)


@case
def allocation_corners(d):
    d.cuMemAllocHost_v2(None, 16)
    d.cuMemHostAlloc(new("host"), 0, 0)
    d.cuMemAllocHost_v2(new("host"), 1 << 50)
    d.cuMemAllocPitch_v2(new("dev"), None, 16, 16, 4)
    d.cuMemAllocPitch_v2(new("dev"), SIZE, 1 << 32, 1, 4)
    d.cuMemAllocPitch_v2(new("dev"), SIZE, 1 << 20, 1 << 20, 4)
    d.cuMemHostGetDevicePointer_v2(NONZERO, d.alloc(64), 0)
    d.cuMemHostGetFlags(None, d.cuMemAllocHost_v2(new("host"), 16))
