"""Registered host memory."""

import ctypes as C
import mmap

from driver import INT, SIZE, G, KiB, Ref, inside, new, u64

from cases import case
from cases.virtual import mapped, more_attributes


def pages(d, size, protection=mmap.PROT_READ | mmap.PROT_WRITE):
    libc = C.CDLL(None)
    libc.mmap.restype = C.c_void_p
    return d.name("pages", libc.mmap(None, u64(size), protection, mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS, -1, u64(0)))


@case
def host_registration_flags(d):
    for flags in (0, 1, 2, 3, 4, 8, 10, 16):
        p = d.pageable(8192)
        if d.cuMemHostRegister_v2(p, 8192, flags):
            d.cuMemHostGetFlags(INT, p)
            d.cuMemHostGetDevicePointer_v2(inside(p, 8192), p + 8, 0)
            d.cuPointerGetAttribute(INT, 16, p)
            d.cuMemHostUnregister(p)


@case
def host_registration_within_pages(d):
    p = d.pageable(64 * KiB)
    d.cuMemHostRegister_v2(p + 100, 200, 0)
    d.describe(p + 150, p, 8192)
    more_attributes(d, p + 150, p, 8192)
    d.cuMemGetAddressRange_v2(inside(p, 8192), SIZE, p + 150)
    for offset in (0, 99, 299, 300, 4095):
        d.cuPointerGetAttribute(INT, 2, p + offset)
    for offset, size in ((299, 10), (300, 10), (0, 100), (1000, 5000)):
        d.cuMemHostRegister_v2(p + offset, size, 0)
    d.cuMemHostUnregister(p + 500)
    d.cuMemsetD8_v2(p + 100, 1, 200)
    d.cuCtxSynchronize()
    d.note("host reads", C.string_at(int(p) + 98, 4))
    d.cuMemFree_v2(p + 100)
    d.cuMemHostUnregister(p + 100)
    d.cuMemHostUnregister(None)


@case
def host_registration_and_copies_that_leave_it(d):
    p, device = d.pageable(64 * KiB), d.alloc(64 * KiB)
    d.cuMemHostRegister_v2(p + 8192, 8192, 0)
    d.cuMemcpyHtoD_v2(device, p + 8192, 16384)
    d.cuMemcpyHtoD_v2(device, p, 16384)
    d.cuMemcpyHtoD_v2(device, p, 32768)
    d.cuMemHostRegister_v2(p + 16384, 8192, 0)
    d.cuMemcpyHtoD_v2(device, p + 8192, 16384)


@case
def host_registration_of_other_memory(d):
    hole = pages(d, 3 * 4096)
    C.CDLL(None).mprotect(u64(int(hole) + 4096), u64(4096), 0)
    d.cuMemHostRegister_v2(hole, 3 * 4096, 0)
    d.cuMemHostRegister_v2(Ref("unmapped", 33 << 40), 4096, 0)
    d.cuMemHostRegister_v2(pages(d, 4096, 0), 4096, 0)
    constant = pages(d, 4096, mmap.PROT_READ)
    d.cuMemHostRegister_v2(constant, 4096, 0)
    d.cuMemHostRegister_v2(constant, 4096, 8)
    d.cuMemHostRegister_v2(d.pageable(64), (1 << 64) - 4096, 0)
    for pointer in (d.alloc(4096), d.reserve(G), mapped(d)[0]):
        d.cuMemHostRegister_v2(pointer, 4096, 0)
        d.cuMemHostUnregister(pointer)


@case
def host_registration_belongs_to_a_context(d):
    p, q = d.pageable(4096), d.pageable(4096)
    d.cuMemHostRegister_v2(p, 4096, 0)
    context = d.cuCtxCreate_v4(new("ctx"), None, 0, 0)
    d.cuMemHostRegister_v2(p, 4096, 0)
    d.cuMemHostUnregister(p)
    d.cuMemHostRegister_v2(q, 4096, 0)
    d.cuCtxDestroy_v2(context)
    d.cuMemHostUnregister(q)
    d.cuMemHostRegister_v2(q, 4096, 0)
    d.cuCtxSetCurrent(None)
    d.cuMemHostRegister_v2(p, 4096, 0)
    d.cuMemHostUnregister(q)


@case
def host_unregistration_waits(d):
    p, stream = d.pageable(4096), d.stream()
    d.cuMemHostRegister_v2(p, 4096, 0)
    d.waits(stream, lambda: d.cuMemHostUnregister(p))


@case
def host_registration(d):
    p = d.pageable(64 * KiB)
    d.cuMemHostUnregister(p)
    d.cuMemHostRegister_v2(p, 0, 0)
    d.cuMemHostRegister_v2(None, 4096, 0)
    d.cuMemHostRegister_v2(p, 4096, 0x100)
    d.cuMemHostRegister_v2(p, 8192, 2)
    d.cuMemHostRegister_v2(p, 8192, 0)
    d.cuMemHostRegister_v2(p + 4096, 8192, 0)
    d.cuMemHostRegister_v2(p + 16385, 100, 0)
    d.cuPointerGetAttribute(INT, 2, p + 100)
    d.cuMemHostGetFlags(INT, p)
    d.cuMemFreeHost(p)
    d.cuMemHostUnregister(p + 4096)
    d.cuMemHostUnregister(p)
    d.cuMemHostUnregister(p)
    pinned = d.cuMemAllocHost_v2(new("host"), 4096)
    d.cuMemHostRegister_v2(pinned, 4096, 0)
    d.cuMemHostUnregister(pinned)
