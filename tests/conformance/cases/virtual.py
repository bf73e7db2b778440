"""Virtual memory management."""

import ctypes as C
import os

from driver import (
    DEVICE,
    HOST,
    HOST_NUMA,
    IGNORED,
    INT,
    KNOWN,
    NONZERO,
    PINNED,
    POSIX_FD,
    READ,
    READWRITE,
    SIZE,
    Access,
    AllocProp,
    Array,
    G,
    GiB,
    KiB,
    Location,
    MiB,
    Out,
    Ref,
    i32,
    inside,
    new,
    u64,
)

from cases import case
from cases.peer import FD


@case
def vmm_granularity(d):
    for location in (DEVICE, HOST, HOST_NUMA, 0):
        for option in (0, 1, 2):
            d.cuMemGetAllocationGranularity(SIZE, AllocProp(type=PINNED, locationType=location), option)
    d.cuMemGetAllocationGranularity(SIZE, None, 0)


@case
def vmm_reserve_arguments(d):
    for size, alignment, address, flags in (
        (0, 0, 0, 0),
        (1000, 0, 0, 0),
        (4096, 0, 0, 0),
        (64 * KiB, 0, 0, 0),
        (G, 3, 0, 0),
        (G, 4096, 0, 0),
        (G, 0, 0, 1),
        (G, 0, 12345, 0),
        (1 << 40, 0, 0, 0),
        (1 << 60, 0, 0, 0),
    ):
        d.cuMemAddressReserve(new("va"), size, alignment, address, flags)
    d.note("address % GiB", int(d.cuMemAddressReserve(new("va"), G, GiB, 0, 0)) % GiB)
    wanted = Ref("48TiB", 48 << 40)
    for _ in range(2):
        d.cuMemAddressReserve(inside(wanted, 0), GiB, 0, wanted, 0)


@case
def vmm_address_free(d):
    va, handle = d.reserve(4 * G), d.physical(G)
    d.cuMemAddressFree(va, 2 * G)
    d.cuMemAddressFree(va + G, 3 * G)
    d.cuMemAddressFree(d.alloc(G), G)
    d.cuMemFree_v2(va)
    d.cuMemMap(va + G, G, 0, handle, 0)
    d.cuMemAddressFree(va, 4 * G)
    d.cuMemUnmap(va + G, G)
    d.cuMemAddressFree(va, 4 * G)
    d.cuMemAddressFree(va, 4 * G)


@case
def vmm_create_arguments(d):
    for size in (0, 4096, G + 4096, 1 << 40):
        d.physical(size)
    for props in (
        {"type": 0},
        {"locationType": 0},
        {"locationId": 9},
        {"locationId": -1},
        {"handleTypes": 2},
        {"handleTypes": POSIX_FD},
        {"locationType": HOST},
        {"locationType": HOST_NUMA},
        {"win32": 8},
    ):
        d.physical(G, **props)
    d.cuMemCreate(new("handle"), G, AllocProp(type=PINNED, locationType=DEVICE), 1)
    d.cuMemCreate(new("handle"), G, None, 0)
    d.cuMemRelease(0)


@case
def vmm_map_arguments(d):
    va, handle = d.reserve(8 * G), d.physical(2 * G)
    for at, size, offset, flags in (
        (0, 0, 0, 0),
        (4096, 2 * G, 0, 0),
        (0, 4096, 0, 0),
        (0, G, 0, 0),
        (0, G, G, 0),
        (0, 3 * G, 0, 0),
        (0, 2 * G, 0, 1),
        (0, 2 * G, 0, 0),
        (0, 2 * G, 0, 0),
        (G, 2 * G, 0, 0),
        (2 * G, 2 * G, 0, 0),
    ):
        d.cuMemMap(va + at, size, offset, handle, flags)
    d.cuMemMap(d.alloc(2 * G), 2 * G, 0, handle, 0)
    for at, size in ((0, 0), (0, G), (G, 2 * G), (6 * G, 2 * G), (0, 4 * G), (0, 4 * G)):
        d.cuMemUnmap(va + at, size)


@case
def vmm_access(d):
    va, handle = d.reserve(4 * G), d.physical(2 * G)
    d.set_access(va, 2 * G)
    d.get_access(va)
    d.cuMemMap(va, 2 * G, 0, handle, 0)
    d.get_access(va)
    for at, size, flags in (
        (0, G, 3),
        (0, 4096, 3),
        (0, 3 * G, 3),
        (0, 2 * G, 2),
        (0, 2 * G, 1),
        (0, 2 * G, 0),
        (0, 2 * G, 3),
    ):
        d.set_access(va + at, size, flags)
        d.get_access(va + 100)
    for access in (
        Access(locationType=DEVICE, locationId=5, flags=3),
        Access(locationType=HOST, flags=3),
        Access(flags=3),
    ):
        d.cuMemSetAccess(va, 2 * G, access, 1)
    d.cuMemSetAccess(va, 2 * G, None, 0)
    plain = d.alloc(G)
    d.set_access(plain, G)
    d.get_access(plain)
    d.describe(va + 100, va, 4 * G)
    d.cuMemGetAddressRange_v2(inside(va, 4 * G), SIZE, va + G)
    d.cuPointerGetAttribute(INT, 2, va + 3 * G)
    d.cuMemUnmap(va, 2 * G)
    d.cuMemMap(va, 2 * G, 0, handle, 0)
    d.get_access(va)


@case
def vmm_aliases_and_lifetime(d):
    va, handle = d.reserve(2 * G), d.physical(G)
    d.cuMemMap(va, G, 0, handle, 0)
    d.cuMemMap(va + G, G, 0, handle, 0)
    d.set_access(va, 2 * G)
    d.cuMemRelease(handle)
    d.cuMemsetD32_v2(va, 0xC0FFEE, G // 4)
    d.cuCtxSynchronize()
    d.checksum(va + (G - 512), 1024)
    again = d.cuMemRetainAllocationHandle(new("handle"), va + 5)
    d.note("same handle", int(again) == int(handle))
    d.cuMemUnmap(va, 2 * G)
    d.cuMemMap(va, G, 0, again, 0)
    d.set_access(va, G)
    d.checksum(va, 1024)
    d.cuMemRetainAllocationHandle(new("handle"), d.alloc(G))
    d.cuMemRetainAllocationHandle(new("handle"), va + G)


@case
def vmm_shareable_handle(d):
    fd = Out(i32, lambda _, cell: Ref("fd", cell.value))
    d.cuMemExportToShareableHandle(fd, d.physical(G), POSIX_FD, 0)
    handle, va = d.physical(G, handleTypes=POSIX_FD), d.reserve(2 * G)
    d.cuMemExportToShareableHandle(fd, handle, 0, 0)
    d.cuMemExportToShareableHandle(fd, handle, POSIX_FD, 1)
    exported = d.cuMemExportToShareableHandle(fd, handle, POSIX_FD, 0)
    imported = d.cuMemImportFromShareableHandle(new("handle"), exported, POSIX_FD)
    os.close(int(exported))
    prop = AllocProp()
    d.cuMemGetAllocationPropertiesFromHandle(prop, imported)
    d.note("properties", (prop.type, prop.handleTypes, prop.locationType, prop.locationId))
    d.cuMemMap(va, G, 0, handle, 0)
    d.cuMemMap(va + G, G, 0, imported, 0)
    d.set_access(va, 2 * G)
    d.cuMemsetD8_v2(va, 42, 256)
    d.cuCtxSynchronize()
    d.checksum(va + G, 256)


def properties(d, handle):
    prop = AllocProp()
    if d.cuMemGetAllocationPropertiesFromHandle(prop, handle):
        fields = ("type", "handleTypes", "locationType", "locationId", "compression", "rdma")
        d.note("properties", [getattr(prop, field) for field in fields] + list(prop.tail))


def mapped(d, size=G, **props):
    va, handle = d.reserve(size), d.physical(size, **props)
    d.cuMemMap(va, size, 0, handle, 0)
    return va, handle


def grant(d, va, size, location, flags=READWRITE, id=0):
    return d.cuMemSetAccess(va, size, Access(locationType=location, locationId=id, flags=flags), 1)


def grants(d, va):
    for location in (DEVICE, HOST, HOST_NUMA):
        d.cuMemGetAccess(SIZE, Location(type=location), va)


def more_attributes(d, pointer, base, size):
    for attribute, out in ((15, INT), (18, SIZE), (19, inside(base, size)), (20, NONZERO)):
        d.cuPointerGetAttribute(out, attribute, pointer)


@case
def vmm_create_properties(d):
    for props in (
        {"type": 2},
        {"type": 3},
        {"locationType": 4},
        {"locationType": 5},
        {"handleTypes": 4},
        {"handleTypes": 3},
        {"handleTypes": 16},
        {"rdma": 1},
        {"rdma": 2},
        {"compression": 1},
        {"compression": 2},
        {"locationType": HOST, "locationId": 7},
        {"locationType": HOST, "locationId": -1},
        {"locationType": HOST, "handleTypes": POSIX_FD},
        {"locationType": HOST, "rdma": 1},
        {"locationType": HOST, "compression": 1},
        {"locationType": HOST_NUMA, "rdma": 1},
        {"locationType": HOST_NUMA, "locationId": 99},
        {"locationType": HOST_NUMA, "locationId": -1},
        {"locationType": HOST_NUMA, "handleTypes": POSIX_FD},
        {"handleTypes": POSIX_FD},
        {},
    ):
        if handle := d.physical(G, **props):
            properties(d, handle)
    for index, value in ((0, 1), (0, 2), (0, 4), (2, 1), (5, 1)):
        prop = AllocProp(type=PINNED, locationType=DEVICE)
        prop.tail[index] = value
        d.note("tail", list(prop.tail))
        if handle := d.cuMemCreate(new("handle"), G, prop, 0):
            properties(d, handle)
    d.physical(4096, locationType=HOST)
    d.physical(4096, locationType=HOST_NUMA)
    d.physical(4096, locationId=9)
    d.physical(0, locationId=9)
    d.physical(G, locationId=9, handleTypes=2)
    d.physical(G, locationId=9, type=0)
    d.cuMemCreate(None, G, AllocProp(type=PINNED, locationType=DEVICE), 0)
    d.cuMemGetAllocationPropertiesFromHandle(None, d.physical(G))
    properties(d, 0)


@case
def vmm_fabric_handles(d):
    d.physical(G, handleTypes=8)
    d.physical(G, handleTypes=9)
    d.cuMemExportToShareableHandle(IGNORED, d.physical(G, handleTypes=POSIX_FD), 8, 0)


@case
def vmm_granularity_properties(d):
    for props in (
        {"type": 0},
        {"type": 2},
        {"locationId": 9},
        {"locationId": -1},
        {"locationType": 4},
        {"locationType": 5},
        {"locationType": HOST_NUMA, "locationId": 99},
        {"handleTypes": 2},
        {"handleTypes": POSIX_FD},
        {"win32": 8},
        {"compression": 1},
    ):
        d.cuMemGetAllocationGranularity(SIZE, AllocProp(**{"type": PINNED, "locationType": DEVICE, **props}), 0)
    d.cuMemGetAllocationGranularity(None, AllocProp(type=PINNED, locationType=DEVICE), 0)


@case
def vmm_reserve_hints(d):
    far = Ref("40TiB", 40 << 40)
    for size, alignment, hint in (
        (G, 0, far + 4096),
        (G, 0, far + MiB),
        (G, GiB, far + G),
        (G, 1, far + 64 * GiB),
        (G + 4096, 0, far),
        (G, 0, Ref("1EiB", 1 << 60)),
    ):
        d.cuMemAddressReserve(new("va"), size, alignment, hint, 0)
    d.cuMemAddressReserve(None, G, 0, 0, 0)
    d.cuMemAddressReserve(new("va"), G, 1 << 62, 0, 0)
    d.cuMemAddressFree(0, 0)
    d.cuMemAddressFree(0, G)
    va = d.reserve(2 * G)
    for size in (0, 2 * G - 4096, 2 * G + 4096, 3 * G):
        d.cuMemAddressFree(va, size)


@case
def vmm_adjacent_reservations(d):
    far = Ref("40TiB", 40 << 40)
    first = d.cuMemAddressReserve(inside(far, 0), GiB, 0, far, 0)
    d.cuMemAddressReserve(inside(far, GiB), GiB, 0, far + GiB, 0)
    seam, small, large = first + (GiB - G), d.physical(G), d.physical(2 * G)
    if d.cuMemMap(seam, 2 * G, 0, large, 0):
        d.cuMemUnmap(seam, 2 * G)
    d.cuMemMap(seam, G, 0, small, 0)
    d.cuMemMap(seam + G, G, 0, small, 0)
    if d.set_access(seam, 2 * G):
        d.cuMemsetD8_v2(seam, 3, 2 * G)
        d.checksum(seam + (G - 8), 16)
    d.cuMemUnmap(seam, 2 * G)
    d.cuMemAddressFree(first, 2 * GiB)


@case
def vmm_map_corners(d):
    va, handle, plain = d.reserve(4 * G), d.physical(2 * G), d.alloc(2 * G)
    d.cuMemMap(0, 2 * G, 0, handle, 0)
    d.cuMemMap(va, 2 * G, 0, 0, 0)
    d.cuMemMap(va, 2 * G, G, handle, 0)
    d.cuMemMap(va, 2 * G, 4096, handle, 0)
    d.cuMemMap(va + 3 * G, 2 * G, 0, handle, 0)
    d.cuMemMap(va + 3 * G, 3 * G, 0, handle, 0)
    d.cuMemMap(va + 4096, G, 0, handle, 0)
    d.cuMemMap(va, G, 0, handle, 1)
    d.cuMemMap(plain, G, 0, handle, 0)
    d.cuMemMap(va, 2 * G, 0, handle, 0)
    d.cuMemMap(va, G, 0, handle, 0)
    d.cuMemUnmap(0, G)
    d.cuMemUnmap(plain, 2 * G)
    d.cuMemUnmap(va + 2 * G, 4096)
    d.cuMemUnmap(va + (2 * G + 4096), G)
    d.cuMemUnmap(va + 2 * G, 3 * G)
    d.cuMemFree_v2(va)
    d.get_access(va)


@case
def vmm_access_lists(d):
    va, _ = mapped(d)
    for pairs in (((0, 3), (0, 1)), ((0, 3), (5, 3)), ((0, 1), (0, 2)), ((-1, 3),), ((0, 4),), ((0, 3),) * 40):
        items = [Access(locationType=DEVICE, locationId=id, flags=flags) for id, flags in pairs]
        d.cuMemSetAccess(va, G, Array(Access, items), len(items))
        d.get_access(va)
        d.set_access(va, G, 0)
    d.cuMemSetAccess(
        va, G, Array(Access, [Access(locationType=DEVICE, flags=3), Access(locationType=HOST, flags=3)]), 2
    )
    d.get_access(va)
    d.cuMemSetAccess(va, G, Access(locationType=DEVICE, flags=3), 0)
    d.cuMemSetAccess(va, G, None, 1)
    d.set_access(va, 0)
    d.set_access(0, G)
    for location in (HOST, HOST_NUMA, 4, 5):
        grant(d, va, G, location)
        grant(d, va, G, location, 0)
    grant(d, d.reserve(G), G, HOST)
    for location in (
        Location(type=DEVICE, id=5),
        Location(type=DEVICE, id=-1),
        Location(type=0),
        Location(type=HOST),
        Location(type=HOST_NUMA),
        Location(type=4),
        None,
    ):
        d.cuMemGetAccess(SIZE, location, va)
    d.cuMemGetAccess(None, Location(type=DEVICE), va)
    pinned, pooled = d.cuMemAllocHost_v2(new("host"), G), d.cuMemAllocAsync(new("dev"), G, None)
    for pointer in (0, d.pageable(64), pinned, pooled, d.alloc(64)):
        grants(d, pointer)
    d.set_access(pinned, G)
    d.set_access(pooled, G)


def host_block(d, location):
    va, handle = mapped(d, locationType=location)
    grants(d, va)
    d.describe(va + 100, va, G)
    for target in (HOST, HOST_NUMA, 4):
        for flags in (READ, READWRITE, 0):
            grant(d, va, G, target, flags)
            grants(d, va)
    grant(d, va, G, location, id=77)
    grant(d, va, G, location)
    d.describe(va + 100, va, G)
    assert d.set_access(va, G)
    d.describe(va + 100, va, G)
    more_attributes(d, va + 100, va, G)
    d.cuMemHostGetDevicePointer_v2(inside(va, G), va + 8, 0)
    d.cuMemHostGetFlags(INT, va)
    d.cuMemHostRegister_v2(va, 4096, 0)
    d.cuMemHostUnregister(va)
    d.cuMemFreeHost(va)
    d.cuMemsetD8_v2(va, 7, 64)
    d.cuCtxSynchronize()
    d.note("host reads", C.string_at(int(va), 4))
    C.memset(int(va), 9, 32)
    d.checksum(va, 64)
    plain = d.alloc(64)
    d.cuMemcpyHtoD_v2(plain, va, 64)
    d.checksum(plain, 64)
    d.cuMemUnmap(va, G)
    d.cuMemMap(va, G, 0, handle, 0)
    grants(d, va)


@case
def vmm_host_block(d):
    host_block(d, HOST)


@case
def vmm_host_numa_block(d):
    host_block(d, HOST_NUMA)


@case
def vmm_host_and_device_blocks_side_by_side(d):
    va = d.reserve(2 * G)
    d.cuMemMap(va, G, 0, d.physical(G, locationType=HOST_NUMA), 0)
    d.cuMemMap(va + G, G, 0, d.physical(G), 0)
    grant(d, va, 2 * G, HOST_NUMA)
    grants(d, va)
    assert d.set_access(va, 2 * G)
    d.cuMemsetD8_v2(va, 5, 2 * G)
    d.checksum(va + (G - 8), 16)


@case
def solo_vmm_handles_are_counted(d):
    def in_use():
        value = u64()
        d.lib.cuMemGetInfo_v2(C.byref(value), C.byref(u64()))
        return -value.value

    va = d.reserve(8 * G)
    d.cuMemMap(va, G, 0, d.physical(G), 0)
    d.set_access(va, G)
    va += 2 * G
    start, handle = in_use(), d.physical(4 * G, handleTypes=POSIX_FD)
    d.cuMemMap(va, 4 * G, 0, handle, 0)
    for _ in range(2):
        d.cuMemRetainAllocationHandle(KNOWN, va + G)
    d.cuMemUnmap(va, 4 * G)
    for _ in range(3):
        d.note("in use", in_use() - start)
        d.cuMemRelease(handle)
    d.note("in use", in_use() - start)
    handle = d.physical(4 * G, handleTypes=POSIX_FD)
    fd = d.cuMemExportToShareableHandle(FD, handle, POSIX_FD, 0)
    imported = d.cuMemImportFromShareableHandle(new("handle"), fd, POSIX_FD)
    os.close(int(fd))
    for released in (handle, imported):
        d.note("in use", in_use() - start)
        d.cuMemRelease(released)
    d.note("in use", in_use() - start)
    d.physical(4 * G, locationType=HOST_NUMA)
    d.note("in use", in_use() - start)


@case
def vmm_released_handle_of_a_mapping(d):
    va, handle = mapped(d)
    other = d.reserve(G)
    d.cuMemRelease(handle)
    properties(d, handle)
    d.cuMemMap(other, G, 0, handle, 0)
    d.cuMemRetainAllocationHandle(None, va)
    d.cuMemRetainAllocationHandle(KNOWN, 0)
    d.cuMemRetainAllocationHandle(KNOWN, d.cuMemAllocAsync(new("dev"), G, None))
    d.cuMemRetainAllocationHandle(KNOWN, d.cuMemAllocHost_v2(new("host"), G))


@case
def vmm_handle_released_twice(d):
    va, handle = mapped(d)
    d.cuMemRelease(handle)
    d.cuMemRelease(handle)
    d.get_access(va)


@case
def vmm_descriptors(d):
    va, handle = mapped(d, handleTypes=POSIX_FD, rdma=1)
    d.describe(va, va, G)
    more_attributes(d, va + 5, va, G)
    for kind in (2, 3, 4):
        d.cuMemExportToShareableHandle(FD, handle, kind, 0)
    d.cuMemExportToShareableHandle(None, handle, POSIX_FD, 0)
    d.cuMemExportToShareableHandle(FD, 0, POSIX_FD, 0)
    fd, again = (d.cuMemExportToShareableHandle(FD, handle, POSIX_FD, 0) for _ in range(2))
    d.note("same descriptor", int(fd) == int(again))
    d.note("inheritable", os.get_inheritable(int(fd)))
    for kind in (0, 2, 4):
        d.cuMemImportFromShareableHandle(new("handle"), fd, kind)
    d.cuMemImportFromShareableHandle(None, fd, POSIX_FD)
    first, second = (d.cuMemImportFromShareableHandle(new("handle"), fd, POSIX_FD) for _ in range(2))
    d.note("distinct handles", len({int(handle), int(first), int(second)}))
    properties(d, first)
    d.cuMemExportToShareableHandle(FD, first, POSIX_FD, 0)
    other = d.reserve(G)
    d.cuMemMap(other, G, 0, first, 0)
    d.describe(other, other, G)
    d.cuMemRetainAllocationHandle(KNOWN, other)
    d.cuMemImportFromShareableHandle(new("handle"), Ref("empty_file", os.memfd_create("empty")), POSIX_FD)
    d.cuMemImportFromShareableHandle(new("handle"), Ref("pipe", os.pipe()[0]), POSIX_FD)
    d.cuMemImportFromShareableHandle(new("handle"), Ref("closed", 900), POSIX_FD)
    d.cuMemImportFromShareableHandle(new("handle"), -1, POSIX_FD)
    host = d.cuMemExportToShareableHandle(FD, d.physical(G, locationType=HOST_NUMA, handleTypes=POSIX_FD), POSIX_FD, 0)
    properties(d, d.cuMemImportFromShareableHandle(new("handle"), host, POSIX_FD))


@case
def vmm_outlives_contexts(d):
    context = d.cuCtxCreate_v4(new("ctx"), None, 0, 0)
    va, handle = mapped(d)
    d.set_access(va, G)
    d.cuMemsetD8_v2(va, 9, 64)
    d.cuCtxSynchronize()
    d.cuCtxDestroy_v2(context)
    if d.get_access(va) == READWRITE:
        d.checksum(va, 64)
    d.cuCtxSetCurrent(None)
    d.get_access(va)
    d.cuMemRetainAllocationHandle(KNOWN, va)
    properties(d, handle)
    fd = d.cuMemExportToShareableHandle(FD, d.physical(G, handleTypes=POSIX_FD), POSIX_FD, 0)
    d.cuMemImportFromShareableHandle(new("handle"), fd, POSIX_FD)
    d.cuMemUnmap(va, G)
    d.cuMemRelease(handle)
    d.cuMemAddressFree(va, G)


@case
def vmm_unmap_waits(d):
    (va, _), stream = mapped(d), d.stream()
    d.waits(stream, lambda: d.set_access(va, G))
    d.waits(stream, lambda: d.cuMemUnmap(va, G))


@case
def vmm_access_stops_at_a_hole(d):
    va, handle = d.reserve(8 * G), d.physical(G)
    slots = (0, 1, 3, 4, 6)
    for slot in slots:
        d.cuMemMap(va + slot * G, G, 0, handle, 0)
    for first, count, flags in ((0, 5, 3), (3, 4, 1), (0, 7, 0), (2, 3, 3)):
        d.set_access(va + first * G, count * G, flags)
        for slot in slots:
            d.get_access(va + slot * G)
    d.cuMemGetAddressRange_v2(inside(va, 8 * G), SIZE, va + 6 * G)
    d.describe(va + 6 * G, va, 8 * G)
