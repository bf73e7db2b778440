"""Streams and events."""

import ctypes as C

from driver import IGNORED, INT, KNOWN, new

from cases import case


@case
def stream_properties(d):
    d.stream(2)
    for flags, priority in ((0, 0), (1, -2), (1, -100), (0, 100)):
        s = d.cuStreamCreateWithPriority(new("stream"), flags, priority)
        d.cuStreamGetFlags(s, INT)
        d.cuStreamGetPriority(s, INT)
    d.cuStreamGetCtx(s, KNOWN)
    for special in (0, 1, 2):
        d.cuStreamGetFlags(special, INT)
        d.cuStreamQuery(special)
        d.cuStreamSynchronize(special)
    d.cuStreamDestroy_v2(None)
    d.cuStreamDestroy_v2(s)


@case
def event_rules(d):
    for flags in (4, 6, 8):
        d.event(flags)
    s, timed, later, untimed = d.stream(), d.event(0), d.event(0), d.event(2)
    d.cuEventQuery(timed)
    d.cuEventSynchronize(timed)
    d.cuStreamWaitEvent(s, timed, 0)
    d.cuStreamWaitEvent(s, timed, 4)
    d.cuEventElapsedTime_v2(IGNORED, timed, later)
    for event in (timed, later, untimed):
        d.cuEventRecord(event, s)
    d.cuStreamSynchronize(s)
    d.cuEventElapsedTime_v2(IGNORED, timed, later)
    d.cuEventElapsedTime_v2(IGNORED, timed, untimed)
    d.cuEventRecord(None, s)
    d.cuEventDestroy_v2(None)


@case
def streams_are_asynchronous(d):
    held, waiting, free, blocking = d.stream(), d.stream(), d.stream(), d.stream(0)
    p, pinned, done = d.alloc(64), d.cuMemAllocHost_v2(new("host"), 64), d.event()
    C.memset(int(pinned), 0, 64)
    d.cuMemsetD8Async(p, 1, 64, held)
    d.cuStreamSynchronize(held)
    gate = d.hold(held)
    d.cuMemsetD8Async(p, 9, 64, held)
    d.cuEventRecord(done, held)
    d.cuStreamWaitEvent(waiting, done, 0)
    d.cuMemcpyDtoHAsync_v2(pinned, p, 64, waiting)
    for stream in (held, waiting, free, blocking, None):
        d.cuStreamQuery(stream)
    d.cuEventQuery(done)
    d.note("first byte", C.string_at(int(pinned), 1)[0])
    gate.set()
    d.cuStreamSynchronize(waiting)
    d.note("first byte", C.string_at(int(pinned), 1)[0])


@case
def legacy_stream_orders_blocking_streams(d):
    first, second, apart, p = d.stream(0), d.stream(0), d.stream(1), d.alloc(64)
    d.cuMemsetD8Async(p, 0, 64, None)
    d.cuCtxSynchronize()
    gate = d.hold(first)
    d.cuStreamQuery(second)
    d.cuStreamQuery(None)
    d.cuMemsetD8Async(p, 1, 64, None)
    d.cuMemsetD8Async(p, 2, 32, second)
    d.cuStreamQuery(second)
    d.cuStreamQuery(apart)
    gate.set()
    d.checksum(p, 64)


@case
def pageable_source_is_staged(d):
    s, p, host = d.stream(), d.alloc(4096), d.pageable(4096)
    gate = d.hold(s)
    d.cuMemcpyHtoDAsync_v2(p, host, 4096, s)
    C.memset(int(host), 0, 4096)
    gate.set()
    d.cuStreamSynchronize(s)
    d.checksum(p, 4096)
