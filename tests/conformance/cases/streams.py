"""Streams and events."""

import ctypes as C

from driver import IGNORED, INT, KNOWN, LEGACY, NONZERO, PER_THREAD, Out, Ref, i32, new, struct, u64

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


@case
def default_stream_properties(d):
    for stream in (0, LEGACY, PER_THREAD, d.stream()):
        d.cuStreamGetPriority(stream, INT)
        d.cuStreamGetCtx(stream, KNOWN)
        d.cuStreamGetCtx_v2(stream, KNOWN, KNOWN)
        d.cuStreamGetDevice(stream, INT)
        d.cuStreamGetFlags_ptsz(stream, INT)
        d.cuStreamIsCapturing(stream, INT)
    d.cuStreamDestroy_v2(LEGACY)
    d.cuStreamDestroy_v2(PER_THREAD)


@case
def stream_ids(d):
    ids = []

    def identify(stream, function="cuStreamGetId"):
        value = u64()
        d.note(f"{function}({stream})", getattr(d.lib, function)(d.marshal(stream), C.byref(value)))
        ids.append(value.value)

    for stream in (0, LEGACY, PER_THREAD, d.stream(), last := d.stream()):
        identify(stream)
    identify(0, "cuStreamGetId_ptsz")
    d.cuStreamDestroy_v2(last)
    identify(d.stream())
    d.in_thread(lambda: (d.cuCtxSetCurrent(d.ctx), identify(0), identify(PER_THREAD)))
    d.note("first with the same id", [ids.index(value) for value in ids])


@case
def stream_null_arguments(d):
    s = d.stream()
    d.cuStreamCreate(None, 0)
    d.cuEventCreate(None, 0)
    d.cuStreamCreateWithPriority(new("stream"), 2, 0)
    for function in ("cuStreamGetFlags", "cuStreamGetPriority", "cuStreamGetCtx", "cuStreamGetId", "cuStreamGetDevice"):
        d.call(function, (s, None))
    d.cuStreamWaitEvent(s, None, 0)
    d.cuEventQuery(None)
    d.cuEventSynchronize(None)
    d.cuEventElapsedTime_v2(IGNORED, None, None)
    d.cuEventElapsedTime_v2(None, d.event(0), d.event(0))
    d.cuStreamAddCallback(s, None, None, 0)
    d.cuLaunchHostFunc(s, None, None)


@case
def stream_attributes(d):
    s, t = d.cuStreamCreateWithPriority(new("stream"), 1, -2), d.stream()
    first_word = Out(i32 * 16, lambda _, cell: cell[0])
    for attribute in (0, 2, 3, 8, 10, 99):
        d.cuStreamGetAttribute(s, attribute, first_word)
    for attribute, value in ((3, 2), (3, 9), (8, -1), (8, -100), (10, 1), (2, 1), (99, 0)):
        d.cuStreamSetAttribute(s, attribute, struct("value:i rest:60")(value=value))
        d.cuStreamGetAttribute(s, attribute, first_word)
    d.cuStreamGetPriority(s, INT)
    d.cuStreamCopyAttributes(t, s)
    d.cuStreamGetAttribute(t, 3, first_word)
    d.cuStreamGetPriority(t, INT)


@case
def event_flags(d):
    s = d.stream()
    for flags in (1, 3, 5, 7, 16):
        d.event(flags)
    event = d.event()
    for flags in (0, 1, 2):
        d.cuEventRecordWithFlags(event, s, flags)
        d.cuStreamWaitEvent(s, event, flags)


@case
def elapsed_time(d):
    s, first, second, never, untimed = d.stream(), d.event(0), d.event(1), d.event(0), d.event(2)
    sign = Out(C.c_float, lambda _, cell: (cell.value > 0) - (cell.value < 0))
    d.cuEventRecord(first, s)
    d.cuEventSynchronize(first)
    gate = d.hold(s)
    d.cuEventRecord(second, s)
    d.cuEventRecord(untimed, s)
    for _ in range(2):
        for start, end in ((first, second), (second, first), (first, first), (second, never), (second, untimed)):
            d.cuEventElapsedTime(sign, start, end)
            d.cuEventElapsedTime_v2(sign, start, end)
        gate.set()
        d.cuStreamSynchronize(s)


@case
def wait_takes_the_record_of_its_moment(d):
    held, waiting, free, event = d.stream(), d.stream(), d.stream(), d.event()
    gate = d.hold(held)
    d.cuEventRecord(event, held)
    d.cuStreamWaitEvent(waiting, event, 0)
    d.cuEventRecord(event, free)
    d.settled([held, waiting, free], [event])
    d.cuEventDestroy_v2(event)
    d.settled([waiting])
    gate.set()
    d.settled([held, waiting])


@case
def destroyed_stream_finishes_its_work(d):
    s, p, done = d.stream(), d.alloc(64), d.event()
    d.cuMemsetD8Async(p, 0, 64, s)
    gate = d.hold(s)
    d.cuMemsetD8Async(p, 5, 64, s)
    d.cuEventRecord(done, s)
    d.cuStreamDestroy_v2(s)
    d.cuEventQuery(done)
    gate.set()
    d.cuCtxSynchronize()
    d.cuEventQuery(done)
    d.checksum(p, 64)


@case
def per_thread_streams(d):
    blocking, p = d.stream(0), d.alloc(64)
    d.cuMemsetD8_v2_ptds(p, 0, 64)
    d.cuCtxSynchronize()
    gate = d.hold(PER_THREAD)
    d.cuStreamQuery_ptsz(None)
    d.cuStreamQuery_ptsz(LEGACY)
    d.cuMemsetD8Async(p, 1, 32, blocking)
    d.settled([blocking, LEGACY, PER_THREAD])

    def elsewhere():
        d.cuCtxSetCurrent(d.ctx)
        d.cuMemsetD8Async_ptsz(p + 32, 2, 32, None)
        d.cuStreamSynchronize_ptsz(None)

    d.in_thread(elsewhere)
    gate.set()
    d.checksum(p, 64)


@case
def callbacks(d):
    s, seen = d.stream(), []
    function = C.CFUNCTYPE(None, u64, i32, u64)(
        lambda *given: seen.append((d.refs.get(given[0], given[0]), *given[1:]))
    )
    callback = Ref("callback", C.cast(function, C.c_void_p).value)
    for stream in (s, None, LEGACY, PER_THREAD):
        d.cuStreamAddCallback(stream, callback, 42, 0)
        d.cuStreamSynchronize(stream)
    d.cuStreamAddCallback(s, callback, 42, 1)
    d.note("seen", seen)


@case
def calls_from_a_host_function(d):
    s, idle, event, p, seen = d.stream(), d.stream(), d.event(), d.alloc(64), {}
    calls = {
        "cuDeviceGetCount": [i32()],
        "cuCtxGetCurrent": [u64()],
        "cuStreamQuery": [idle],
        "cuEventQuery": [event],
        "cuPointerGetAttribute": [i32(), 2, p],
        "cuMemAlloc_v2": [u64(), 64],
    }

    def run(_):
        seen.update({name: d.status_name(getattr(d.lib, name)(*map(d.marshal, args))) for name, args in calls.items()})

    function = C.CFUNCTYPE(None, C.c_void_p)(run)
    d.cuLaunchHostFunc(s, Ref("function", C.cast(function, C.c_void_p).value), None)
    d.cuStreamSynchronize(s)
    for name, status in seen.items():
        d.note(name, status)


@case
def stream_corners(d):
    s, t, e = d.cuStreamCreateWithPriority(new("stream"), 0, -1), d.stream(), d.event()
    d.cuStreamCreate(None, 0)
    d.cuEventCreate(None, 0)
    d.cuStreamGetFlags(s, None)
    for special in (0, 1, 2):
        d.cuStreamGetId(special, NONZERO)
        d.cuStreamGetCtx_v2(special, KNOWN, KNOWN)
        d.cuStreamGetPriority(special, INT)
        d.cuStreamDestroy_v2(special)
    for attribute in (0, 2, 3, 8, 10, 99):
        d.cuStreamGetAttribute(s, attribute, Out(i32 * 16, lambda _, cell: cell[0]))
    for attribute, value in ((3, 2), (3, 0), (3, 5), (8, -3), (8, -50), (2, 1)):
        d.cuStreamSetAttribute(s, attribute, struct("value:i rest:60")(value=value))
        d.cuStreamGetAttribute(s, attribute, Out(i32 * 16, lambda _, cell: cell[0]))
    d.cuStreamCopyAttributes(t, s)
    for attribute in (3, 8):
        d.cuStreamGetAttribute(t, attribute, Out(i32 * 16, lambda _, cell: cell[0]))
    d.cuLaunchHostFunc(s, None, None)
    d.cuStreamAddCallback(s, None, None, 0)
    seen = []
    callback = C.CFUNCTYPE(None, C.c_void_p, i32, C.c_void_p)(lambda *arguments: seen.append(arguments))
    for stream, flags in ((s, 1), (s, 0), (None, 0), (1, 0), (2, 0)):
        d.cuStreamAddCallback(stream, Ref("callback", C.cast(callback, C.c_void_p).value), 5, flags)
        d.cuCtxSynchronize()
    d.note("callbacks", [(d.refs.get(stream, stream), status, data) for stream, status, data in seen])
    d.cuStreamWaitEvent(s, None, 0)
    d.cuStreamWaitEvent(s, e, 1)
    for flags in (0, 1, 2):
        d.cuEventRecordWithFlags(e, s, flags)
    d.cuEventQuery(None)
    d.cuEventSynchronize(None)
    timed, late = d.event(0), d.event(1)
    d.cuEventRecord(timed, s)
    gate = d.hold(s)
    d.cuEventRecord(late, s)
    d.cuEventElapsedTime_v2(IGNORED, timed, late)
    d.cuEventElapsedTime_v2(IGNORED, e, late)
    d.cuEventElapsedTime_v2(None, timed, late)
    d.cuEventElapsedTime_v2(IGNORED, None, late)
    gate.set()
    d.cuCtxSynchronize()
