"""Pools that are exported and imported."""

import ctypes as C
import os

from driver import DEVICE, IGNORED, INT, POSIX_FD, SIZE, Access, Array, Location, Out, Ref, i32, new, u64

from cases import case
from cases.pool_reuse import THRESHOLD


@case
def pool_export_arguments(d):
    s, plain, shared = d.stream(), d.pool(), d.pool(handleTypes=POSIX_FD)
    descriptor = Out(i32, lambda _, cell: "descriptor")
    d.cuMemPoolExportPointer(IGNORED, d.cuMemAllocFromPoolAsync(new("dev"), 4096, plain, s))
    d.cuMemPoolExportPointer(IGNORED, d.alloc(4096))
    p = d.cuMemAllocFromPoolAsync(new("dev"), 4096, shared, s)
    d.cuMemPoolExportPointer(IGNORED, p)
    for pool, kind, flags in (
        (plain, 1, 0),
        (shared, 0, 0),
        (shared, 2, 0),
        (shared, 8, 0),
        (shared, 1, 1),
        (None, 1, 0),
    ):
        d.cuMemPoolExportToShareableHandle(descriptor, pool, kind, flags)
    d.cuMemPoolExportToShareableHandle(None, shared, 1, 0)
    d.cuMemPoolExportToShareableHandle(descriptor, shared, 1, 0)
    for pointer in (p, p + 256, 0):
        d.cuMemPoolExportPointer(IGNORED, pointer)
    d.cuMemPoolExportPointer(None, p)
    d.cuPointerGetAttribute(SIZE, 14, p)
    d.cuMemFreeAsync(p, s)
    d.cuStreamSynchronize(s)
    d.pool_memory(shared)
    d.cuMemPoolTrimTo(shared, 0)
    d.pool_memory(shared)
    d.cuMemFreeAsync(d.cuMemAllocFromPoolAsync(new("dev"), 4096, unexported := d.pool(handleTypes=POSIX_FD), s), s)
    d.cuStreamSynchronize(s)
    d.pool_memory(unexported)


@case
def pool_import_in_the_same_process(d):
    s, shared = d.stream(), d.pool(handleTypes=POSIX_FD)
    descriptor = d.cuMemPoolExportToShareableHandle(Out(i32, lambda _, cell: Ref("fd", cell.value)), shared, 1, 0)
    p = d.cuMemAllocFromPoolAsync(new("dev"), 1000, shared, s)
    d.cuMemsetD8Async(p, 4, 1000, s)
    d.cuStreamSynchronize(s)
    cell = C.create_string_buffer(64)
    data = Ref("data", C.addressof(cell))
    d.cuMemPoolExportPointer(data, p)
    same = Out(u64, lambda _, cell: Ref("same" if cell.value == int(p) else "imported", cell.value))
    d.cuMemPoolImportPointer(same, shared, data)
    d.cuMemPoolImportPointer(same, d.pool(), data)
    for kind, flags in ((0, 0), (2, 0), (1, 1)):
        d.cuMemPoolImportFromShareableHandle(new("pool"), descriptor, kind, flags)
    pool = d.cuMemPoolImportFromShareableHandle(new("pool"), descriptor, 1, 0)
    d.pool_memory(pool, (4, 5, 7))
    d.cuMemPoolGetAccess(INT, pool, Location(type=DEVICE))
    d.cuMemAllocFromPoolAsync(new("dev"), 16, pool, s)
    d.cuDeviceSetMemPool(0, pool)
    d.cuMemPoolExportToShareableHandle(IGNORED, pool, 1, 0)
    q = d.cuMemPoolImportPointer(same, pool, data)
    d.describe(q + 10, q, 1000)
    d.pool_memory(pool)
    if d.cuMemPoolSetAccess(pool, Access(locationType=DEVICE, flags=3), 1):
        d.checksum(q, 1000)
    d.cuMemPoolExportPointer(IGNORED, q)
    again = d.cuMemPoolImportPointer(Out(u64, lambda _, cell: cell.value == int(q)), pool, data)
    d.note("imported twice at one address", again)
    d.cuMemPoolTrimTo(pool, 0)
    d.cuMemPoolSetAttribute(pool, THRESHOLD, u64(1))
    d.cuMemFreeAsync(q, s)
    d.cuStreamSynchronize(s)
    d.cuMemFree_v2(q)
    d.pool_memory(pool)
    d.cuMemPoolDestroy(pool)


@case
def pool_import_of_other_things(d):
    shared = d.pool(handleTypes=POSIX_FD)
    for descriptor in (-1, Ref("ordinary_file", os.memfd_create("ordinary"))):
        d.cuMemPoolImportFromShareableHandle(new("pool"), descriptor, 1, 0)
    d.cuMemPoolImportPointer(new("dev"), shared, None)
    d.cuMemPoolImportPointer(new("dev"), shared, Array(u64, [0] * 8))
