"""Pointer attributes."""

import ctypes as C

from driver import (
    HOST_NUMA,
    INT,
    KNOWN,
    NONZERO,
    POSIX_FD,
    READ,
    READWRITE,
    SIZE,
    Array,
    G,
    MiB,
    Out,
    Ref,
    i32,
    inside,
    new,
    u64,
)

from cases import case


@case
def pointer_attributes(d):
    p, pinned, host = d.alloc(5000), d.cuMemAllocHost_v2(new("host"), 5000), d.pageable(64)
    d.describe(p + 100, p, 5000)
    d.describe(pinned + 100, pinned, 5000)
    d.cuPointerGetAttribute(INT, 2, host)
    d.cuPointerGetAttribute(INT, 2, 0)
    d.cuPointerGetAttribute(INT, 99, p)
    d.cuPointerSetAttribute(i32(1), 6, p)
    d.cuPointerGetAttribute(INT, 6, p)
    d.cuPointerSetAttribute(i32(1), 2, p)
    for pointer in (p, pinned, host):
        cells = [i32(77) for _ in range(3)]
        slots = [Ref("slot", C.addressof(c)) for c in cells]
        d.cuPointerGetAttributes(3, Array(i32, [2, 8, 9]), slots, pointer)
        d.note("values", [c.value for c in cells])


def written(name):
    """Logs how many bytes the driver wrote, and their value unless `name` gives a name for it."""

    def read(d, cell):
        data = bytes(cell).rstrip(b"\xa5")
        return f"{len(data)} bytes: {name(d, int.from_bytes(data, 'little'))}"

    return Out(lambda: (C.c_uint8 * 32)(*b"\xa5" * 32), read)


def every_attribute(d, base, size):
    """All but the tokens of GPUDirect and the extent of the driver's own mapping, which follows its address layout."""
    number, handle = written(lambda _, value: value), written(lambda d, value: value and d.refs.get(value, "unknown"))
    outs = {
        1: handle,
        3: inside(base, size),
        4: inside(base, size),
        7: NONZERO,
        11: inside(base, size),
        17: handle,
        20: NONZERO,
    }
    for attribute in (*range(1, 5), *range(6, 15), 16, 17, 20):
        d.cuPointerGetAttribute(outs.get(attribute, number), attribute, base + 100)


@case
def attributes_of_plain_memory(d):
    for p in (d.alloc(5000), d.pinned(5000), d.cuMemHostAlloc(new("host"), 5000, 7), d.pageable(5000)):
        every_attribute(d, p, 5000)


@case
def attributes_of_registered_memory(d):
    for flags in (0, 3):
        every_attribute(d, d.registered(5000, flags), 5000)


@case
def attributes_of_virtual_memory(d):
    for props in ({}, {"handleTypes": POSIX_FD}, {"locationType": HOST_NUMA}):
        va = d.reserve(2 * G)
        d.cuMemMap(va, G, 0, d.physical(G, **props), 0)
        if not props:
            every_attribute(d, va, 2 * G)
            every_attribute(d, va + G, G)
        d.set_access(va, G, READWRITE if props else READ)
        every_attribute(d, va, 2 * G)


@case
def attributes_of_pool_memory(d):
    for props in ({}, {"handleTypes": POSIX_FD}, {"locationType": HOST_NUMA}):
        p = d.cuMemAllocFromPoolAsync(new("dev"), 5000, d.pool(**props), None)
        d.cuCtxSynchronize()
        every_attribute(d, p, 5000)


@case
def attributes_of_graph_memory(d):
    g = d.graph()
    _, p = d.alloc_node(g, 5000)
    d.cuGraphLaunch(d.instantiate(g), None)
    d.cuCtxSynchronize()
    every_attribute(d, p, 5000)


@case
def attributes_of_the_mapping(d):
    for p in (d.alloc(3 * G), d.alloc(G + 1), d.mapped(2 * G), d.registered(8192)):
        d.cuPointerGetAttribute(SIZE, 18, p + 100)
        d.cuPointerGetAttribute(inside(p, 0), 19, p + 100)


@case
def attributes_at_once(d):
    attributes = [1, 2, 3, 4, 6, 8, 9, 10, 11, 12, 13, 14, 16, 17]
    freed = d.alloc(64 * MiB)
    kinds = [d.alloc(5000), d.pinned(5000), d.pageable(64), d.mapped(G), d.reserve(G), freed, 0]
    d.cuMemFree_v2(freed)
    for p in kinds:
        cells = [u64(0xA5A5A5A5A5A5A5A5) for _ in attributes]
        d.cuPointerGetAttributes(len(cells), Array(i32, attributes), [Ref("_", C.addressof(c)) for c in cells], p)
        d.note("values", {a: d.refs.get(c.value, f"{c.value:x}") for a, c in zip(attributes, cells, strict=True)})


@case
def attribute_arguments(d):
    p, cell = d.alloc(1000), u64()
    slot = [Ref("slot", C.addressof(cell))]
    for attribute in (0, 22, -1):
        d.cuPointerGetAttribute(INT, attribute, p)
        d.cuPointerGetAttributes(1, Array(i32, [attribute]), slot, p)
    for offset in (999, 1000):
        d.cuPointerGetAttribute(INT, 2, p + offset)
        d.cuMemGetAddressRange_v2(KNOWN, SIZE, p + offset)
    for pointer in (p + 8, d.pinned(64), d.pageable(64), d.mapped(G), d.cuMemAllocAsync(new("dev"), 64, None), 0):
        for value in (2, 1, 0):
            d.cuPointerSetAttribute(i32(value), 6, pointer)
            d.cuPointerGetAttribute(INT, 6, pointer)
    d.cuPointerGetAttributes(0, Array(i32, [2]), slot, p)
    d.cuPointerGetAttributes(1, None, slot, p)
    d.cuPointerGetAttributes(1, Array(i32, [2]), None, p)
    d.cuPointerGetAttribute(None, 2, p)
    d.cuPointerSetAttribute(None, 6, p)


@case
def buffer_ids_are_never_reused(d):
    ids = []
    for _ in range(3):
        p, value = d.alloc(64), u64()
        d.lib.cuPointerGetAttribute(C.byref(value), 7, d.marshal(p))
        ids.append(value.value)
        d.cuMemFree_v2(p)
    d.note("ascending", ids[0] < ids[1] < ids[2])


@case
def pointer_attribute_corners(d):
    p, pinned, host = d.alloc(5000), d.cuMemAllocHost_v2(new("host"), 5000), d.pageable(64)
    va, big = d.reserve(8 * MiB), d.alloc(3 * MiB)
    d.cuMemMap(va + 2 * MiB, 2 * MiB, 0, d.physical(2 * MiB, handleTypes=POSIX_FD), 0)
    for pointer in (p, pinned, big, va + 2 * MiB):
        d.cuPointerGetAttribute(NONZERO, 20, pointer)
        d.cuPointerGetAttribute(INT, 21, pointer)
    for pointer in (big, va + 2 * MiB):
        d.cuPointerGetAttribute(SIZE, 18, pointer + 5)
        d.cuPointerGetAttribute(inside(pointer, 0), 19, pointer + 5)
    d.describe(va + 2 * MiB, va, 8 * MiB)
    d.describe(va, va, 8 * MiB)
    d.cuMemGetAddressRange_v2(inside(va, 8 * MiB), SIZE, va)
    d.cuMemGetAddressRange_v2(inside(p, 5000), SIZE, p + 5000)
    d.cuMemGetAddressRange_v2(NONZERO, SIZE, host)
    d.cuPointerGetAttribute(INT, 2, p + 5000)
    d.cuPointerGetAttribute(None, 2, p)
    d.cuPointerGetAttribute(INT, 0, p)
    attributes = [1, 2, 3, 4, 6, 8, 9, 10, 11, 12, 13, 14, 16, 17]
    for pointer in (p, pinned, host, va, Ref("null", 0)):
        cells = [u64(0x7777777777777777) for _ in attributes]
        slots = [Ref("slot", C.addressof(c)) for c in cells]
        d.cuPointerGetAttributes(len(cells), Array(i32, attributes), slots, pointer)
        d.note("values", [d.refs.get(c.value, hex(c.value)) for c in cells])
    d.cuPointerGetAttributes(0, None, None, p)
    d.cuPointerGetAttributes(1, Array(i32, [99]), slots[:1], p)
    d.cuPointerGetAttributes(1, Array(i32, [99]), slots[:1], host)
    for pointer in (p + 8, pinned, host, va + 2 * MiB, d.cuMemAllocAsync(new("dev"), 64, None)):
        d.cuPointerSetAttribute(i32(2), 6, pointer)
        d.cuPointerSetAttribute(i32(1), 6, pointer)
        d.cuPointerGetAttribute(INT, 6, pointer)
    d.cuPointerSetAttribute(None, 6, p)


@case
def pointer_attribute_widths(d):
    p = d.alloc(64)
    for attribute in (2, 6, 8, 9, 10, 13, 14, 16, 21):
        cell = u64(0x7777777777777777)
        d.cuPointerGetAttribute(cell, attribute, p)
        d.note("cell", hex(cell.value))
