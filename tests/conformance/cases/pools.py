"""Stream-ordered pools."""

import ctypes as C

from driver import (
    DEVICE,
    HOST,
    HOST_NUMA,
    INT,
    KNOWN,
    PINNED,
    POSIX_FD,
    SIZE,
    Access,
    Array,
    GiB,
    Location,
    MiB,
    i32,
    inside,
    new,
    struct,
    u64,
)

from cases import case
from cases.pool_reuse import FOLLOW_EVENTS, THRESHOLD, Watched


@case
def pool_defaults(d):
    pool = d.cuDeviceGetDefaultMemPool(new("pool"), 0)
    d.cuDeviceGetMemPool(KNOWN, 0)
    d.cuDeviceGetDefaultMemPool(KNOWN, 3)
    for attribute in (1, 2, 3):
        d.cuMemPoolGetAttribute(pool, attribute, INT)
    d.pool_memory(pool, (4, 5, 6, 7, 8, 0, 99))
    d.cuMemPoolGetAccess(INT, pool, Location(type=DEVICE))
    d.cuMemPoolSetAccess(pool, Access(locationType=DEVICE, flags=0), 1)
    d.cuMemPoolSetAccess(pool, Access(locationType=DEVICE, flags=3), 1)
    d.cuMemPoolDestroy(pool)
    for attribute, value in ((4, 1 << 40), (5, 0), (6, 0), (6, 1), (7, 0), (8, 0), (8, 1)):
        d.cuMemPoolSetAttribute(pool, attribute, u64(value))


@case
def pool_create_arguments(d):
    for props in (
        {"allocType": 0},
        {"locationType": 0},
        {"locationId": 4},
        {"handleTypes": POSIX_FD},
        {"handleTypes": 2},
        {"locationType": HOST},
        {"locationType": HOST_NUMA},
        {"locationType": 4},
        {"locationType": HOST, "handleTypes": POSIX_FD},
        {"maxSize": 1},
        {"win32": 8},
    ):
        d.pool(**props)
    d.cuMemPoolCreate(new("pool"), None)
    d.cuMemPoolDestroy(None)


@case
def pool_growth_and_release(d):
    s, pool = d.stream(), d.pool()
    blocks = []
    for size in (1, 1000, 31 * MiB, 2 * MiB, 100 * MiB):
        blocks.append(d.cuMemAllocFromPoolAsync(new("dev"), size, pool, s))
        d.pool_memory(pool)
    for p in reversed(blocks):
        d.cuMemFreeAsync(p, s)
        d.pool_memory(pool)
        d.cuStreamSynchronize(s)
        d.pool_memory(pool)


@case
def pool_threshold_and_trim(d):
    s, pool = d.stream(), d.pool()
    d.cuMemPoolSetAttribute(pool, 4, u64((1 << 64) - 1))
    d.cuMemFreeAsync(d.cuMemAllocFromPoolAsync(new("dev"), 200 * MiB, pool, s), s)
    d.cuStreamSynchronize(s)
    d.pool_memory(pool)
    for keep in (GiB, 100 * MiB, 1, 0):
        d.cuMemPoolTrimTo(pool, keep)
        d.pool_memory(pool)
    d.cuMemPoolSetAttribute(pool, 4, u64(64 * MiB))
    d.cuMemFreeAsync(d.cuMemAllocFromPoolAsync(new("dev"), 200 * MiB, pool, s), s)
    d.cuStreamSynchronize(s)
    d.cuMemPoolSetAttribute(pool, 6, u64(0))
    d.cuMemPoolSetAttribute(pool, 8, u64(0))
    d.pool_memory(pool)


@case
def pool_reuse_follows_stream_order(d):
    a, b, pool, freed = d.stream(), d.stream(), d.pool(), d.event()
    for attribute in (2, 3):
        d.cuMemPoolSetAttribute(pool, attribute, i32(0))

    def take(stream):
        p = d.cuMemAllocFromPoolAsync(new("dev"), 32 * MiB, pool, stream)
        d.pool_memory(pool, (5,))
        return p

    first = take(a)
    gate = d.hold(a)
    d.cuMemFreeAsync(first, a)
    second = take(a)
    d.cuMemFreeAsync(second, a)
    take(b)
    d.cuEventRecord(freed, a)
    d.cuStreamWaitEvent(b, freed, 0)
    take(b)
    gate.set()
    d.cuCtxSynchronize()


@case
def pool_alloc_and_free_arguments(d):
    s = d.stream()
    d.cuDeviceGetDefaultMemPool(new("pool"), 0)
    d.cuMemAllocAsync(new("dev"), 0, s)
    d.cuMemAllocAsync(None, 16, s)
    d.cuMemAllocFromPoolAsync(new("dev"), 16, None, s)
    d.cuMemFreeAsync(0, s)
    p = d.cuMemAllocAsync(new("dev"), 1000, s)
    d.note("address % 512", int(p) % 512)
    d.describe(p + 10, p, 1000)
    d.cuMemsetD8Async(p, 1, 1001, s)
    d.cuMemFreeAsync(p + 256, s)
    d.cuMemFreeAsync(d.pageable(64), s)
    d.cuMemFreeAsync(d.alloc(64), s)
    d.cuMemFreeAsync(d.cuMemAllocHost_v2(new("host"), 64), s)
    d.cuMemFreeAsync(p, s)
    d.cuMemFreeAsync(p, s)
    p = d.cuMemAllocAsync(new("dev"), 1000, s)
    d.cuStreamSynchronize(s)
    d.cuMemFree_v2(p)


@case
def solo_pool_limits(d):
    s = d.stream()
    for limit in (1, 32 * MiB, 40 * MiB):
        pool = d.pool(maxSize=limit)
        for size in (30 * MiB, 30 * MiB, 30 * MiB):
            d.cuMemAllocFromPoolAsync(new("dev"), size, pool, s)
    d.cuMemAllocAsync(new("dev"), 1 << 40, s)
    d.cuMemAllocAsync(new("dev"), 16, s)


@case
def pool_outlives_destroy(d):
    s, default, pool = d.stream(), d.cuDeviceGetDefaultMemPool(new("pool"), 0), d.pool()
    d.cuDeviceSetMemPool(0, pool)
    p = d.cuMemAllocAsync(new("dev"), 4096, s)
    d.pool_memory(pool, (7,))
    d.pool_memory(default, (7,))
    d.cuMemPoolDestroy(pool)
    d.cuDeviceGetMemPool(KNOWN, 0)
    d.cuMemsetD8Async(p, 3, 4096, s)
    d.cuStreamSynchronize(s)
    d.checksum(p, 4096)
    d.cuMemFreeAsync(p, s)


Usage = struct("allocType:i handleTypes:i locationType:i locationId:i win32 maxSize usage:i rest:i tail:48")


@case
def pool_attribute_arguments(d):
    s, w = d.stream(), Watched(d)
    for value in (2, -1, 0):
        d.cuMemPoolSetAttribute(w.pool, FOLLOW_EVENTS, i32(value))
        d.cuMemPoolGetAttribute(w.pool, FOLLOW_EVENTS, INT)
    d.cuMemPoolSetAttribute(w.pool, 99, u64(0))
    d.cuMemPoolSetAttribute(w.pool, THRESHOLD, None)
    d.cuMemPoolGetAttribute(w.pool, THRESHOLD, None)
    d.cuMemPoolGetAttribute(None, THRESHOLD, SIZE)
    d.cuMemPoolTrimTo(None, 0)
    w.take(1000, s)
    d.cuMemFreeAsync(w.take(40 * MiB, s), s)
    d.cuStreamSynchronize(s)
    d.cuMemPoolSetAttribute(w.pool, 6, u64(0))
    d.cuMemPoolSetAttribute(w.pool, 8, u64(0))
    d.pool_memory(w.pool)
    d.cuMemAllocFromPoolAsync(new("dev"), 0, w.pool, s)
    d.cuMemAllocFromPoolAsync(new("dev"), 0, None, s)
    for size in (-1, 1 << 63, 1 << 48):
        d.cuMemAllocFromPoolAsync(new("dev"), size, w.pool, s)
    d.pool_memory(w.pool)
    for props in (
        {"usage": 1},
        {"usage": 2},
        {"usage": 4},
        {"rest": 1},
        {"handleTypes": 4},
        {"handleTypes": 8},
        {"handleTypes": 9},
        {"handleTypes": 16},
        {"locationId": -1},
        {"allocType": 3},
        {"maxSize": 1 << 40},
        {"maxSize": 1 << 60},
        {"maxSize": (1 << 64) - 1},
        {"locationType": HOST, "locationId": 77},
        {"locationType": HOST_NUMA, "locationId": 77},
        {"locationType": HOST_NUMA, "handleTypes": POSIX_FD},
    ):
        d.cuMemPoolCreate(new("pool"), Usage(**{"allocType": PINNED, "locationType": DEVICE, **props}))


@case
def pool_access_arguments(d):
    for kind in (DEVICE, HOST, HOST_NUMA):
        pool = d.pool(locationType=kind)
        for where, index in ((0, 0), (DEVICE, 0), (DEVICE, 5), (HOST, 0), (HOST_NUMA, 0), (HOST_NUMA, 77), (4, 0)):
            d.cuMemPoolGetAccess(INT, pool, Location(type=where, id=index))
            for flags in (3, 1, 2, 0):
                if d.cuMemPoolSetAccess(pool, Access(locationType=where, locationId=index, flags=flags), 1):
                    d.cuMemPoolGetAccess(INT, pool, Location(type=where, id=index))
    d.cuMemPoolSetAccess(pool, None, 0)
    d.cuMemPoolSetAccess(pool, None, 1)
    d.cuMemPoolSetAccess(pool, Access(locationType=DEVICE, flags=3), 0)
    d.cuMemPoolSetAccess(pool, Array(i32, [DEVICE, 0, 3, DEVICE, 0, 3]), 2)
    d.cuMemPoolGetAccess(INT, None, Location(type=DEVICE))
    d.cuMemPoolGetAccess(None, pool, Location(type=DEVICE))


@case
def pool_current_by_location(d):
    d.cuDeviceGetDefaultMemPool(new("pool"), 0)
    for kind in (HOST, HOST_NUMA):
        d.cuMemGetDefaultMemPool(new("pool"), Location(type=kind), PINNED)
    places = ((0, 0), (DEVICE, 0), (DEVICE, 5), (HOST, 0), (HOST, 5), (HOST_NUMA, 0), (HOST_NUMA, 77), (4, 0))
    for kind, index in places:
        d.cuMemGetDefaultMemPool(KNOWN, Location(type=kind, id=index), PINNED)
        d.cuMemGetMemPool(KNOWN, Location(type=kind, id=index), PINNED)
    d.cuMemGetMemPool(KNOWN, Location(type=DEVICE), 0)
    for kind in (DEVICE, HOST, HOST_NUMA):
        pool = d.pool(locationType=kind)
        d.cuDeviceSetMemPool(0, pool)
        for where in (DEVICE, HOST, HOST_NUMA):
            d.cuMemSetMemPool(Location(type=where), PINNED, pool)
            d.cuMemGetMemPool(KNOWN, Location(type=where), PINNED)
        d.cuMemPoolDestroy(pool)
        default = d.cuMemGetMemPool(KNOWN, Location(type=kind), PINNED)
        d.cuMemPoolGetAccess(INT, default, Location(type=DEVICE))
        d.cuMemPoolDestroy(default)
    d.cuDeviceSetMemPool(0, None)
    d.cuDeviceSetMemPool(5, d.pool())
    d.cuDeviceGetMemPool(KNOWN, 5)
    d.cuDeviceGetMemPool(None, 0)
    d.cuMemSetMemPool(Location(type=DEVICE), PINNED, None)


def host_pool(d, kind):
    s, w = d.stream(), Watched(d, locationType=kind)
    p = w.take(1000, s)
    other = w.take(3 * MiB, s)
    d.cuStreamSynchronize(s)
    C.memset(int(p), 5, 1000)
    d.describe(p + 10, p, 1000)
    d.cuMemHostGetFlags(INT, p)
    d.cuMemHostGetDevicePointer_v2(inside(p, 1000), p, 0)
    plain = d.alloc(1000)
    assert d.cuMemPoolSetAccess(w.pool, Access(locationType=DEVICE, flags=3), 1)
    d.cuMemcpyHtoD_v2(plain, p, 1000)
    d.checksum(plain, 1000)
    d.describe(p + 10, p, 1000)
    d.cuMemsetD8Async(p, 9, 1000, s)
    d.cuStreamSynchronize(s)
    d.note("first byte", C.string_at(int(p), 1)[0])
    d.cuMemFreeHost(p)
    d.cuMemFree_v2(p)
    d.cuMemFreeAsync(other, s)
    d.cuStreamSynchronize(s)
    d.pool_memory(w.pool)


@case
def pool_on_the_host(d):
    host_pool(d, HOST)


@case
def pool_on_a_host_node(d):
    host_pool(d, HOST_NUMA)


@case
def solo_pool_and_free_memory(d):
    def free_memory():
        d.quiet = True
        free = d.cuMemGetInfo_v2(SIZE, SIZE)[0]
        d.quiet = False
        return free

    s = d.stream()
    before = free_memory()

    def show():
        d.note("MiB taken", (before - free_memory()) // MiB)

    w = Watched(d, keep=True)
    show()
    p, q = w.take(1, s), w.take(100 * MiB, s)
    show()
    d.cuMemFreeAsync(q, s)
    d.cuStreamSynchronize(s)
    show()
    d.cuMemPoolDestroy(w.pool)
    show()
    d.cuPointerGetAttribute(KNOWN, 17, p)
    d.cuMemFreeAsync(p, s)
    show()
    d.cuStreamSynchronize(s)
    show()


@case
def solo_pool_gives_way_when_memory_is_short(d):
    for settle in (True, False):
        s, w, other = d.stream(), Watched(d, keep=True), Watched(d)

        def fill(s=s, w=w, settle=settle):
            d.cuMemFreeAsync(w.take(50 * GiB, s), s)
            if settle:
                d.cuStreamSynchronize(s)

        fill()
        d.cuMemFree_v2(d.alloc(50 * GiB))
        w.show()
        fill()
        p = other.take(50 * GiB, s)
        w.show()
        d.cuMemFreeAsync(p, s)
        d.cuStreamSynchronize(s)
        fill()
        handle = d.physical(50 * GiB)
        w.show()
        if handle:
            d.cuMemRelease(handle)
        d.cuStreamSynchronize(s)
        d.cuMemPoolDestroy(w.pool)


@case
def pool_limit_and_fragments(d):
    s, w = d.stream(), Watched(d, keep=True, maxSize=128 * MiB)
    blocks = [w.take(32 * MiB, s) for _ in range(4)]
    d.cuMemFreeAsync(blocks[0], s)
    d.cuMemFreeAsync(blocks[2], s)
    d.cuStreamSynchronize(s)
    w.take(64 * MiB, s)
    w.show()
    w = Watched(d, maxSize=64 * MiB)
    w.take(65 * MiB, s)
    w.take(64 * MiB, s)


@case
def raw_pool_without_a_context(d):
    d.cuInit(0)
    d.cuDeviceGetDefaultMemPool(new("pool"), 0)
    pool = d.pool()
    d.pool_memory(pool, (5,))
    d.cuMemPoolTrimTo(pool, 0)
    d.cuMemAllocAsync(new("dev"), 16, None)
    d.cuMemAllocAsync(new("dev"), 0, None)
    d.cuMemFreeAsync(0, None)
    context = d.cuDevicePrimaryCtxRetain(new("ctx"), 0)
    d.cuCtxSetCurrent(context)
    s = d.stream()
    p = d.cuMemAllocFromPoolAsync(new("dev"), 16, pool, s)
    d.cuCtxSetCurrent(None)
    d.cuMemFreeAsync(d.cuMemAllocAsync(new("dev"), 16, s), s)
    d.cuDevicePrimaryCtxReset_v2(0)
    d.cuCtxSetCurrent(d.cuDevicePrimaryCtxRetain(new("ctx"), 0))
    d.pool_memory(pool)
    d.cuMemFree_v2(p)
