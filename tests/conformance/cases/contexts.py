"""Contexts: the primary one, the stack, flags, limits and ownership."""

from driver import INT, KNOWN, new

from cases import case


@case
def raw_primary_context(d):
    d.cuInit(0)
    d.cuDevicePrimaryCtxGetState(0, INT, INT)
    d.cuDevicePrimaryCtxRelease_v2(0)
    ctx = d.cuDevicePrimaryCtxRetain(new("ctx"), 0)
    d.cuDevicePrimaryCtxRetain(KNOWN, 0)
    d.cuCtxGetCurrent(KNOWN)
    d.cuCtxPushCurrent_v2(ctx)
    p = d.alloc(4096)
    d.cuDevicePrimaryCtxRelease_v2(0)
    d.cuDevicePrimaryCtxGetState(0, INT, INT)
    d.cuMemsetD8_v2(p, 1, 4096)
    d.cuDevicePrimaryCtxRelease_v2(0)
    d.cuDevicePrimaryCtxGetState(0, INT, INT)
    d.alloc(16)
    d.cuDevicePrimaryCtxRetain(KNOWN, 0)
    d.cuMemFree_v2(p)
    d.alloc(16)
    d.cuDevicePrimaryCtxRetain(KNOWN, 7)


@case
def context_stack_and_ownership(d):
    mine = d.alloc(4096)
    other = d.cuCtxCreate_v4(new("ctx"), None, 0, 0)
    d.cuCtxGetCurrent(KNOWN)
    theirs = d.alloc(4096)
    d.cuMemsetD8_v2(theirs, 5, 4096)
    d.cuMemcpyDtoD_v2(mine, theirs, 4096)
    d.cuCtxSynchronize()
    d.cuCtxPopCurrent_v2(KNOWN)
    d.cuPointerGetAttribute(KNOWN, 1, theirs)
    d.checksum(mine, 4096)
    d.cuCtxDestroy_v2(other)
    d.cuMemFree_v2(theirs)
    d.cuCtxDestroy_v2(d.ctx)
    d.cuCtxCreate_v4(new("ctx"), None, 0x1000, 0)
    d.cuCtxCreate_v4(new("ctx"), None, 3, 0)


@case
def context_is_per_thread(d):
    p = d.alloc(4096)

    def elsewhere():
        d.cuCtxGetCurrent(KNOWN)
        d.alloc(16)
        d.cuPointerGetAttribute(INT, 2, p)
        d.cuMemsetD8_v2(p, 0, 16)
        d.cuMemFree_v2(p)

    d.in_thread(elsewhere)
    d.cuMemFree_v2(p)
