"""Contexts: the primary one, the stack, flags, limits and ownership."""

import ctypes as C

from driver import IGNORED, INT, KNOWN, NONZERO, PER_THREAD, SIZE, G, MiB, i32, new, u64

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


@case
def raw_primary_context_flags(d):
    d.cuInit(0)
    for flags in (1, 2, 3, 7, 8, 0x10, 0x80, 0x100, 4):
        d.cuDevicePrimaryCtxSetFlags_v2(0, flags)
        d.cuDevicePrimaryCtxGetState(0, INT, INT)
    d.cuDevicePrimaryCtxSetFlags_v2(1, 0)
    d.cuDevicePrimaryCtxGetState(1, INT, INT)
    d.start()
    d.cuCtxGetFlags(INT)
    for function in (d.cuDevicePrimaryCtxSetFlags_v2, d.cuDevicePrimaryCtxSetFlags):
        function(0, 1)
        d.cuCtxGetFlags(INT)
        d.cuDevicePrimaryCtxGetState(0, INT, INT)
    d.cuDevicePrimaryCtxRelease_v2(0)
    d.cuDevicePrimaryCtxGetState(0, INT, INT)
    d.cuDevicePrimaryCtxRelease_v2(1)
    d.cuDevicePrimaryCtxReset_v2(1)
    d.cuDevicePrimaryCtxReset_v2(0)
    d.cuDevicePrimaryCtxGetState(0, INT, INT)
    d.cuDevicePrimaryCtxRelease(0)


@case
def context_flags(d):
    for flags in (1, 2, 3, 4, 8, 0x10, 0x80, 0x100, 0):
        d.cuCtxSetFlags(flags)
        d.cuCtxGetFlags(INT)
        d.cuDevicePrimaryCtxGetState(0, INT, INT)
    d.context(0x94)
    d.cuCtxGetFlags(INT)
    d.cuPointerGetAttribute(INT, 6, d.alloc(64))
    d.cuCtxSetFlags(1)
    d.cuCtxGetFlags(INT)


@case
def context_creation_in_each_generation(d):
    d.cuCtxCreate_v2(new("ctx"), 0, 0)
    d.cuCtxGetFlags(INT)
    d.cuCtxGetApiVersion(None, INT)
    d.cuCtxCreate_v3(new("ctx"), None, 0, 2, 0)
    d.cuCtxGetFlags(INT)
    for flags, device in ((0, 1), (0, -1), (5, 0), (0x100, 0), (3, 1)):
        d.cuCtxCreate_v2(new("ctx"), flags, device)
    for _ in range(4):
        d.cuCtxPopCurrent_v2(KNOWN)
    d.cuCtxCreate_v2(None, 0, 0)


@case
def context_limits(d):
    for limit in (0, 1, 2, 3, 4, 5, 7, 8, 9, 10, -1):
        d.cuCtxGetLimit(SIZE, limit)
    for limit, values in (
        (0, (0, 1, 2000, 1 << 20)),
        (1, (0, 1000, 3 * MiB + 1)),
        (2, (0, 1000, 20 * MiB + 1)),
        (3, (4,)),
        (4, (1, 4096)),
        (5, (0, 32, 100, 128, 129)),
        (7, (1,)),
        (8, (1,)),
        (10, (1,)),
    ):
        for value in values:
            d.cuCtxSetLimit(limit, value)
            d.cuCtxGetLimit(SIZE, limit)
    d.context()
    for limit in range(3):
        d.cuCtxGetLimit(SIZE, limit)


@case
def context_cache_preferences(d):
    for value in (1, 3, 4, 0):
        d.cuCtxGetCacheConfig(INT)
        d.cuCtxSetCacheConfig(value)
    for value in (2, 3, 0):
        d.cuCtxGetSharedMemConfig(INT)
        d.cuCtxSetSharedMemConfig(value)


@case
def context_stack(d):
    other = d.context()
    d.cuCtxPushCurrent_v2(other)
    d.cuCtxPushCurrent_v2(d.ctx)
    d.cuCtxPushCurrent_v2(None)
    d.cuCtxSetCurrent(other)
    d.cuCtxSetCurrent(None)
    d.cuCtxGetCurrent(KNOWN)
    d.cuCtxPopCurrent_v2(None)
    for _ in range(3):
        d.cuCtxPopCurrent_v2(KNOWN)
    d.cuCtxSetCurrent(None)
    d.cuCtxSetCurrent(other)
    d.cuCtxPushCurrent_v2(d.ctx)
    d.cuCtxDestroy_v2(other)
    d.cuCtxPopCurrent_v2(KNOWN)
    d.cuCtxGetCurrent(KNOWN)
    d.alloc(16)
    d.cuCtxGetDevice(INT)
    d.cuCtxPopCurrent_v2(KNOWN)
    d.cuCtxGetCurrent(KNOWN)
    d.cuCtxDestroy_v2(None)


def ask_current_context(d):
    d.cuCtxGetCurrent(KNOWN)
    d.cuCtxGetDevice(INT)
    d.cuCtxGetDevice_v2(INT, None)
    d.cuCtxGetFlags(INT)
    d.cuCtxSetFlags(0)
    d.cuCtxGetId(None, NONZERO)
    d.cuCtxGetApiVersion(None, INT)
    d.cuCtxGetLimit(SIZE, 0)
    d.cuCtxGetStreamPriorityRange(INT, INT)
    d.cuCtxSynchronize()
    d.cuCtxSynchronize_v2(None)
    d.cuMemGetInfo_v2(NONZERO, NONZERO)
    d.cuStreamQuery(None)
    d.cuStreamSynchronize(PER_THREAD)
    d.cuStreamGetCtx(None, KNOWN)
    d.stream()
    d.event()
    d.pinned(16)
    d.cuMemFree_v2(0)
    d.cuMemcpy(0, 0, 0)


@case
def context_absent(d):
    d.cuCtxSetCurrent(None)
    ask_current_context(d)
    d.cuCtxGetDevice_v2(INT, d.ctx)
    d.cuCtxSynchronize_v2(d.ctx)
    d.cuCtxGetApiVersion(d.ctx, INT)


@case
def context_destroyed_by_another_thread(d):
    other = d.context()
    d.in_thread(lambda: d.cuCtxDestroy_v2(other))
    ask_current_context(d)
    d.cuCtxPopCurrent_v2(KNOWN)
    d.alloc(16)


@case
def primary_context_reset(d):
    p, pinned, registered = d.alloc(64), d.pinned(64), d.registered(4096)
    d.cuCtxSetLimit(0, 2048)
    d.cuDevicePrimaryCtxSetFlags_v2(0, 4)
    d.cuDevicePrimaryCtxReset_v2(0)
    d.cuDevicePrimaryCtxGetState(0, INT, INT)
    ask_current_context(d)
    d.cuCtxSetCurrent(d.ctx)
    d.cuDevicePrimaryCtxRetain(KNOWN, 0)
    for pointer in (p, pinned, registered):
        d.cuPointerGetAttribute(INT, 2, pointer)
    d.cuCtxGetLimit(SIZE, 0)
    d.cuCtxGetFlags(INT)
    for _ in range(3):
        d.cuDevicePrimaryCtxRelease_v2(0)
        d.cuDevicePrimaryCtxGetState(0, INT, INT)


@case
def context_takes_only_its_own_memory_along(d):
    other = d.context()
    kinds = [
        d.alloc(64),
        d.pinned(64),
        d.cuMemHostAlloc(new("host"), 64, 1),
        d.registered(4096),
        d.mapped(G),
        d.cuMemAllocAsync(new("dev"), 64, None),
    ]
    d.cuCtxSynchronize()
    d.cuCtxDestroy_v2(other)
    d.cuCtxGetCurrent(KNOWN)
    for p in kinds:
        d.cuPointerGetAttribute(INT, 2, p)
    d.cuMemFreeAsync(kinds[-1], None)


@case
def context_ids(d):
    def identify(ctx):
        value = u64()
        d.lib.cuCtxGetId(d.marshal(ctx), C.byref(value))
        return value.value

    first = identify(d.ctx)
    d.note("current is the same", identify(None) == first)
    other = d.context()
    second = identify(other)
    d.note("later is greater", second > first)
    d.cuCtxDestroy_v2(other)
    d.cuDevicePrimaryCtxReset_v2(0)
    d.cuDevicePrimaryCtxRetain(KNOWN, 0)
    d.note("reset gives a new id", identify(d.ctx) > second)


@case
def contexts_on_one_device(d):
    s, event, p, pinned = d.stream(), d.event(0), d.alloc(64), d.pinned(64)
    other = d.context()
    t, later, q = d.stream(), d.event(0), d.alloc(64)
    d.cuStreamGetCtx(s, KNOWN)
    d.cuStreamGetCtx(None, KNOWN)
    d.cuEventRecord(event, t)
    d.cuEventRecord(event, None)
    d.cuEventRecord(event, s)
    d.cuStreamWaitEvent(t, event, 0)
    d.cuEventRecord(later, t)
    d.cuEventSynchronize(later)
    d.cuEventElapsedTime_v2(IGNORED, event, later)
    d.cuMemsetD8Async(p, 1, 64, s)
    d.cuMemcpyAsync(q, p, 64, s)
    d.cuStreamSynchronize(s)
    d.checksum(q, 64)
    d.cuMemGetAddressRange_v2(KNOWN, SIZE, p)
    d.cuMemHostGetDevicePointer_v2(KNOWN, pinned, 0)
    for flags in (1, 0, 0):
        d.cuCtxEnablePeerAccess(d.ctx, flags)
    d.cuCtxDisablePeerAccess(d.ctx)
    d.cuCtxEnablePeerAccess(None, 0)
    d.cuCtxDisablePeerAccess(None)
    d.cuCtxRecordEvent(other, event)
    d.cuCtxWaitEvent(other, event)
    d.cuMemFree_v2(p)
    d.cuMemFreeHost(pinned)
    d.cuStreamDestroy_v2(s)
    d.cuEventDestroy_v2(event)


@case
def handles_without_a_current_context(d):
    s, event, p, pinned = d.stream(), d.event(0), d.alloc(64), d.pinned(64)
    d.cuCtxSetCurrent(None)
    d.cuMemsetD8Async(p, 1, 64, s)
    d.cuMemcpyAsync(pinned, p, 64, s)
    d.cuMemcpyDtoHAsync_v2(pinned, p, 64, s)
    d.cuMemcpy(pinned, p, 64)
    d.cuEventRecord(event, s)
    d.cuEventRecord(event, None)
    d.cuStreamWaitEvent(s, event, 0)
    d.cuStreamSynchronize(s)
    d.cuStreamQuery(s)
    d.cuStreamGetFlags(s, INT)
    d.cuStreamGetCtx(s, KNOWN)
    d.cuEventQuery(event)
    d.cuEventElapsedTime_v2(IGNORED, event, event)
    d.cuMemGetAddressRange_v2(KNOWN, SIZE, p)
    d.cuPointerGetAttribute(KNOWN, 3, p)
    d.cuMemHostGetFlags(INT, pinned)
    d.cuMemHostGetDevicePointer_v2(KNOWN, pinned, 0)
    d.cuMemFreeAsync(d.cuMemAllocAsync(new("dev"), 64, s), s)
    d.cuMemFreeHost(pinned)
    d.cuEventDestroy_v2(event)
    d.cuStreamDestroy_v2(s)


@case
def context_events(d):
    s, t, p, event = d.stream(), d.stream(), d.alloc(64), d.event()
    d.cuMemsetD8Async(p, 0, 64, t)
    d.cuCtxSynchronize()
    gate = d.hold(s)
    d.cuCtxRecordEvent(d.ctx, event)
    d.settled([t], [event])
    d.cuCtxWaitEvent(d.ctx, event)
    d.cuMemsetD8Async(p, 0, 64, t)
    d.settled([t], [event])
    gate.set()
    d.cuCtxSynchronize()
    d.cuCtxRecordEvent(None, event)
    d.cuCtxWaitEvent(None, event)
    d.cuCtxRecordEvent(d.ctx, None)
    d.cuCtxWaitEvent(d.ctx, None)


@case
def context_null_outputs(d):
    d.cuCtxGetStreamPriorityRange(None, None)
    d.cuMemGetInfo_v2(None, NONZERO)
    d.cuMemGetInfo_v2(None, None)
    d.cuCtxGetDevice(None)
    d.cuCtxGetFlags(None)
    d.cuCtxGetCurrent(None)
    d.cuCtxGetLimit(None, 0)
    d.cuCtxGetId(d.ctx, None)
    d.cuDevicePrimaryCtxRetain(None, 0)
    d.cuDevicePrimaryCtxGetState(0, None, INT)
    d.cuDevicePrimaryCtxGetState(0, INT, None)
    d.cuCtxGetApiVersion(d.ctx, None)


@case
def raw_primary_context_flags_and_reset(d):
    d.cuInit(0)
    d.cuDevicePrimaryCtxReset_v2(0)
    for flags in (1, 3, 4, 8, 0x10, 0x80, 0x100, 2):
        d.cuDevicePrimaryCtxSetFlags_v2(0, flags)
        d.cuDevicePrimaryCtxGetState(0, INT, INT)
    ctx = d.cuDevicePrimaryCtxRetain(new("ctx"), 0)
    d.cuDevicePrimaryCtxRetain(KNOWN, 0)
    d.cuCtxSetCurrent(ctx)
    d.cuCtxGetFlags(INT)
    d.cuDevicePrimaryCtxSetFlags_v2(0, 4)
    d.cuDevicePrimaryCtxSetFlags(0, 1)
    d.cuCtxGetFlags(INT)
    d.cuCtxSetFlags(1)
    d.cuDevicePrimaryCtxGetState(0, INT, INT)
    d.cuDevicePrimaryCtxReset_v2(0)
    d.cuDevicePrimaryCtxGetState(0, INT, INT)
    d.cuCtxGetCurrent(KNOWN)
    d.cuCtxGetDevice(INT)
    d.cuCtxGetFlags(INT)
    d.cuCtxGetApiVersion(ctx, INT)
    d.cuCtxSynchronize()
    d.cuStreamSynchronize(None)
    d.cuMemFree_v2(0)
    d.alloc(16)
    d.cuCtxPopCurrent_v2(KNOWN)
    d.cuCtxSetCurrent(ctx)
    d.cuCtxPushCurrent_v2(ctx)
    d.alloc(16)
    for _ in range(3):
        d.cuDevicePrimaryCtxRelease_v2(0)
    d.cuDevicePrimaryCtxRelease(0)
    d.cuDevicePrimaryCtxRetain(KNOWN, 0)
    d.cuDevicePrimaryCtxGetState(0, INT, INT)
    d.cuDevicePrimaryCtxRetain(None, 0)
    d.cuDevicePrimaryCtxGetState(0, None, INT)
    d.cuDevicePrimaryCtxGetState(0, INT, None)


@case
def context_stack_corners(d):
    d.cuCtxPushCurrent_v2(None)
    d.cuCtxDestroy_v2(None)
    d.cuCtxGetCurrent(None)
    d.cuCtxCreate_v2(None, 0, 0)
    d.cuCtxCreate_v2(new("ctx"), 0, 9)
    first, second = d.cuCtxCreate_v2(new("ctx"), 4, 0), d.cuCtxCreate_v3(new("ctx"), None, 0, 0x18, 0)
    d.cuCtxGetFlags(INT)
    d.cuCtxSetCurrent(first)
    d.cuCtxGetFlags(INT)
    d.cuCtxSetCurrent(None)
    d.cuCtxGetCurrent(KNOWN)
    d.cuCtxPushCurrent_v2(first)
    d.cuCtxPushCurrent_v2(second)
    d.cuCtxEnablePeerAccess(first, 0)
    d.cuCtxEnablePeerAccess(first, 1)
    d.cuCtxEnablePeerAccess(None, 0)
    d.cuCtxDisablePeerAccess(None)
    d.cuCtxGetDevice_v2(INT, first)
    d.cuCtxGetDevice_v2(INT, None)
    d.cuCtxSynchronize_v2(first)
    d.cuCtxSynchronize_v2(None)
    d.cuCtxGetId(None, NONZERO)
    d.cuCtxGetApiVersion(None, INT)
    d.cuCtxGetStreamPriorityRange(None, None)
    d.cuCtxDestroy_v2(second)
    for _ in range(5):
        d.cuCtxGetCurrent(KNOWN)
        d.cuCtxPopCurrent_v2(None)
    d.cuCtxSetCurrent(None)
    d.cuCtxGetApiVersion(None, INT)
    d.cuCtxGetId(None, NONZERO)
    d.cuCtxGetStreamPriorityRange(INT, INT)


@case
def context_settings(d):
    for limit in range(11):
        d.cuCtxGetLimit(SIZE, limit)
    for limit, value in (
        (0, 2000),
        (0, 0),
        (0, 1 << 30),
        (1, 3 * MiB + 1),
        (1, 1),
        (2, 20 * MiB + 1),
        (2, 1),
        (3, 4),
        (4, 100),
        (5, 32),
        (5, 33),
        (5, 0),
        (5, 128),
        (5, 129),
        (7, 1),
        (8, 1),
        (9, 1),
        (10, 1),
    ):
        d.cuCtxSetLimit(limit, value)
        d.cuCtxGetLimit(SIZE, limit)
    d.cuCtxGetLimit(None, 0)
    for value in (2, 4):
        d.cuCtxSetCacheConfig(value)
        d.cuCtxGetCacheConfig(INT)
        d.cuCtxSetSharedMemConfig(value)
        d.cuCtxGetSharedMemConfig(INT)
    for flags in (4, 3, 8, 0x10, 0x80, 0x100, 0):
        d.cuCtxSetFlags(flags)
        d.cuCtxGetFlags(INT)
    d.cuModuleGetLoadingMode(INT)
    d.cuProfilerStart()
    d.cuProfilerStop()


@case
def objects_work_without_a_current_context(d):
    s, e, p, host = d.stream(), d.event(0), d.alloc(64), d.pageable(64)
    pinned = d.cuMemAllocHost_v2(new("host"), 64)
    d.cuCtxSetCurrent(None)
    d.cuMemsetD8Async(p, 1, 64, s)
    d.cuMemcpyHtoDAsync_v2(p, host, 64, s)
    d.cuMemcpyDtoHAsync_v2(pinned, p, 64, s)
    d.cuMemcpyAsync(p, pinned, 64, s)
    d.cuMemcpy(p, pinned, 64)
    d.cuMemcpyPeer(p, d.ctx, p + 32, d.ctx, 32)
    d.cuStreamWriteValue32_v2(s, p, 1, 0)
    d.hold(s).set()
    d.cuEventRecord(e, s)
    d.cuEventRecord(e, None)
    d.cuStreamWaitEvent(s, e, 0)
    d.cuStreamSynchronize(s)
    d.cuStreamQuery(s)
    d.cuStreamQuery(None)
    d.cuStreamGetFlags(s, INT)
    d.cuStreamGetFlags(None, INT)
    d.cuStreamGetCtx(s, KNOWN)
    d.cuStreamGetDevice(s, INT)
    d.cuEventSynchronize(e)
    d.cuEventQuery(e)
    d.cuEventElapsedTime_v2(IGNORED, e, e)
    d.cuMemGetAddressRange_v2(KNOWN, SIZE, p)
    d.cuMemHostGetFlags(INT, pinned)
    d.cuMemHostGetDevicePointer_v2(KNOWN, pinned, 0)
    for attribute in (1, 3, 4, 16):
        d.cuPointerGetAttribute(KNOWN if attribute < 16 else INT, attribute, pinned)
        d.cuPointerGetAttribute(KNOWN if attribute < 16 else INT, attribute, p)
    d.cuPointerSetAttribute(i32(1), 6, p)
    d.cuMemFreeHost(pinned)
    d.cuEventDestroy_v2(e)
    d.cuStreamDestroy_v2(s)


@case
def objects_of_another_context(d):
    s, e, p = d.stream(), d.event(0), d.alloc(64)
    other = d.cuCtxCreate_v2(new("ctx"), 0, 0)
    t, f, q = d.stream(), d.event(0), d.alloc(64)
    d.cuEventRecord(e, t)
    d.cuEventRecord(e, None)
    d.cuEventRecord(e, s)
    d.cuEventRecord(f, t)
    d.cuStreamWaitEvent(t, e, 0)
    d.cuMemsetD8Async(p, 1, 64, s)
    d.cuStreamSynchronize(s)
    d.cuMemsetD8Async(p, 1, 64, t)
    d.cuStreamSynchronize(t)
    d.cuMemsetD8_v2(p, 2, 64)
    d.cuCtxSynchronize()
    d.cuEventElapsedTime_v2(IGNORED, e, f)
    d.cuPointerGetAttribute(KNOWN, 3, p)
    d.cuPointerGetAttribute(INT, 16, p)
    d.cuMemGetAddressRange_v2(KNOWN, SIZE, p)
    d.cuMemcpyPeer(q, other, p, d.ctx, 64)
    d.cuMemcpyPeer(q, d.ctx, p, other, 64)
    d.cuMemcpyPeer(q, None, p, None, 64)
    d.cuMemcpyPeer(q, other, p, d.ctx, 65)
    d.cuMemcpyPeerAsync(q, other, p, d.ctx, 64, t)
    d.cuCtxSynchronize()
    d.checksum(q, 64)
    d.cuCtxRecordEvent(other, f)
    d.cuCtxRecordEvent(other, e)
    d.cuCtxRecordEvent(None, f)
    d.cuCtxWaitEvent(other, e)
    d.cuCtxWaitEvent(None, e)
    d.cuStreamCopyAttributes(s, t)
    d.cuMemFree_v2(p)
