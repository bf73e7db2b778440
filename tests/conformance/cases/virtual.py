"""Virtual memory management."""

import os

from driver import (
    DEVICE,
    HOST,
    HOST_NUMA,
    INT,
    PINNED,
    POSIX_FD,
    SIZE,
    Access,
    AllocProp,
    G,
    GiB,
    KiB,
    Out,
    Ref,
    i32,
    inside,
    new,
)

from cases import case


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
