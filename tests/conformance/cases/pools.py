"""Stream-ordered pools."""

from driver import DEVICE, HOST, HOST_NUMA, INT, KNOWN, POSIX_FD, Access, GiB, Location, MiB, i32, new, u64

from cases import case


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
