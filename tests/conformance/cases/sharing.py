"""Registered host memory and handles for other processes."""

from driver import IGNORED, INT, KiB, new

from cases import case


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


@case
def ipc_handles(d):
    stream = d.stream()
    d.cuIpcGetMemHandle(IGNORED, d.alloc(4096))
    d.cuIpcGetMemHandle(IGNORED, d.cuMemAllocHost_v2(new("host"), 4096))
    d.cuIpcGetMemHandle(IGNORED, d.cuMemAllocAsync(new("dev"), 4096, stream))
    d.cuIpcCloseMemHandle(d.alloc(4096))
