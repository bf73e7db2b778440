"""Pointer attributes."""

import ctypes as C

from driver import INT, Array, Ref, i32, new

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
