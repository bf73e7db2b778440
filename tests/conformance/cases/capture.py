"""Stream capture."""

import ctypes as C

from driver import (
    HOST_NUMA,
    IGNORED,
    INT,
    KNOWN,
    NONZERO,
    POSIX_FD,
    SIZE,
    AllocNode,
    Copy2D,
    Copy3D,
    G,
    MemsetNode,
    MiB,
    i32,
    new,
    u64,
)

from cases import CASES, case
from cases.graph_steps import (
    HostNode,
    allocating,
    callback,
    copy,
    elsewhere,
    empty,
    fields,
    nodes_of,
    outline,
    run_once,
    update,
    zeroed,
)


@case
def capture_turns_async_allocation_into_nodes(d):
    s, out = d.stream(), d.alloc(4096)
    d.cuStreamBeginCapture_v2(s, 0)
    d.cuStreamIsCapturing(s, INT)
    p = d.cuMemAllocAsync(new("gmem"), 4096, s)
    d.cuMemsetD8Async(p, 6, 4096, s)
    d.cuMemcpyDtoDAsync_v2(out, p, 4096, s)
    d.cuMemFreeAsync(p, s)
    g = d.cuStreamEndCapture(s, new("graph"))
    d.shape(g)
    d.pool_memory(d.cuDeviceGetDefaultMemPool(new("pool"), 0))
    d.cuGraphLaunch(d.instantiate(g), s)
    d.cuStreamSynchronize(s)
    d.checksum(out, 4096)


@case
def capture_forbids_unsafe_calls(d):
    s, p, host = d.stream(0), d.alloc(64), d.pageable(64)
    before = d.cuMemAllocAsync(new("dev"), 64, s)
    unsafe = (
        lambda: d.alloc(64),
        lambda: d.cuMemFree_v2(d.spare),
        lambda: d.cuMemAllocHost_v2(new("host"), 64),
        lambda: d.cuStreamSynchronize(s),
        lambda: d.cuStreamQuery(s),
        d.cuCtxSynchronize,
        lambda: d.cuMemcpyHtoD_v2(p, host, 64),
        lambda: d.cuMemsetD8Async(p, 0, 64, None),
        lambda: d.cuMemFreeAsync(before, s),
        lambda: d.cuStreamBeginCapture_v2(s, 0),
        lambda: d.cuMemsetD8Async(p, 0, 65, s),
        lambda: d.physical(G),
    )
    for mode in (0, 2):
        for step in unsafe:
            d.spare = d.alloc(64)
            d.cuStreamBeginCapture_v2(s, mode)
            step()
            d.cuStreamIsCapturing(s, INT)
            d.cuMemsetD8Async(p, 0, 64, s)
            d.cuStreamEndCapture(s, NONZERO)


@case
def capture_forks_and_joins(d):
    a, b, fork, join, p = d.stream(), d.stream(), d.event(), d.event(), d.alloc(128)
    d.cuStreamBeginCapture_v2(None, 0)
    d.cuStreamBeginCapture_v2(a, 9)
    d.cuStreamEndCapture(a, NONZERO)
    for joined in (True, False):
        d.cuStreamBeginCapture_v2(a, 0)
        d.cuMemsetD8Async(p, 0, 128, a)
        d.cuEventRecord(fork, a)
        d.cuStreamWaitEvent(b, fork, 0)
        d.cuStreamIsCapturing(b, INT)
        d.cuMemsetD8Async(p, 1, 64, a)
        d.cuMemsetD8Async(p + 64, 2, 64, b)
        if joined:
            d.cuEventRecord(join, b)
            d.cuStreamWaitEvent(a, join, 0)
            d.cuMemsetD8Async(p + 60, 3, 8, a)
        g = d.cuStreamEndCapture(a, new("graph"))
        d.cuStreamIsCapturing(b, INT)
        d.cuEventQuery(fork)
        if g:
            d.shape(g)
            d.cuGraphLaunch(d.instantiate(g), a)
            d.cuStreamSynchronize(a)
            d.checksum(p, 128)


def finish(d, s):
    d.cuStreamIsCapturing(s, INT)
    return d.cuStreamEndCapture(s, new("graph"))


def frontier(d, s):
    status, nodes, count, g = i32(), C.POINTER(u64)(), u64(77), u64()
    result = d.lib.cuStreamGetCaptureInfo_v3(
        u64(int(s)), C.byref(status), None, C.byref(g), C.byref(nodes), None, C.byref(count)
    )
    if result or status.value != 1:
        d.note("frontier", (d.status_name(result), status.value, bool(g.value), count.value))
        return None, []
    found = [d.refs.get(v) or d.name("node", v) for v in nodes[: count.value]]
    d.note("frontier", found)
    return d.refs.get(g.value) or d.name("graph", g.value), found


@case
def capture_modes_and_threads(d):
    s = d.stream()
    for mode in range(3):
        for own in range(3):
            for is_other_thread in (False, True):

                def attempt(own=own):
                    previous = i32(own)
                    d.cuThreadExchangeStreamCaptureMode(previous)
                    d.alloc(64)
                    d.cuThreadExchangeStreamCaptureMode(previous)

                d.cuStreamBeginCapture_v2(s, mode)
                elsewhere(d, attempt) if is_other_thread else attempt()
                finish(d, s)
    d.cuThreadExchangeStreamCaptureMode(i32(3))
    d.cuThreadExchangeStreamCaptureMode(None)


@case
def capture_ended_by_another_thread(d):
    s, p = d.stream(), d.alloc(64)
    for mode in range(3):
        d.cuStreamBeginCapture_v2(s, mode)
        elsewhere(d, lambda: (d.cuMemsetD8Async(p, 1, 64, s), finish(d, s)))
        finish(d, s)
        d.alloc(64)


@case
def capture_spoils_which_captures(d):
    streams = [d.stream() for _ in range(6)]
    for mode in range(3):
        d.cuStreamBeginCapture_v2(streams[mode], mode)
    elsewhere(d, lambda: d.alloc(64))
    for s in streams[:3]:
        d.cuStreamIsCapturing(s, INT)
    d.alloc(64)
    d.alloc(64)
    for s in streams[:3]:
        finish(d, s)
    for mode in range(3):
        d.cuStreamBeginCapture_v2(streams[mode], mode)
    elsewhere(d, d.cuCtxSynchronize)
    d.cuCtxSynchronize()
    for s in streams[:3]:
        finish(d, s)


def other_calls(d, s):
    other, event, p, host, pool = d.stream(), d.event(0), d.alloc(64), d.pageable(8192), d.pool()
    g, fresh, va, handle = d.graph(), d.event(), d.reserve(2 * MiB), d.physical(2 * MiB)
    d.memset_node(g, p, 64, 1)
    run, scratch = d.instantiate(g), allocating(d, 64)[0]
    pinned, pooled = d.cuMemAllocHost_v2(new("host"), 64), [d.cuMemAllocAsync(new("dev"), 64, other) for _ in range(2)]
    d.cuEventRecord(event, other)
    d.cuMemHostRegister_v2(host + 4096, 4096, 0)
    d.cuCtxSynchronize()
    return (
        lambda: d.cuStreamSynchronize(other),
        lambda: d.cuStreamQuery(other),
        lambda: d.cuStreamSynchronize(None),
        lambda: d.cuStreamQuery(None),
        lambda: d.cuEventSynchronize(event),
        lambda: d.cuEventQuery(event),
        lambda: d.cuEventQuery(fresh),
        lambda: d.cuEventElapsedTime_v2(IGNORED, event, event),
        lambda: d.cuMemcpyHtoD_v2(p, host, 64),
        lambda: d.cuMemcpyDtoH_v2(host, p, 64),
        lambda: d.cuMemcpyDtoD_v2(p, p + 32, 32),
        lambda: d.cuMemsetD8_v2(p, 1, 64),
        lambda: d.cuMemcpyDtoHAsync_v2(host, p, 64, other),
        lambda: d.cuMemcpyHtoDAsync_v2(p, host, 64, other),
        lambda: d.cuMemAllocAsync(new("dev"), 64, other),
        lambda: d.cuMemFreeAsync(pooled[0], other),
        lambda: d.cuMemAllocFromPoolAsync(new("dev"), 64, pool, other),
        lambda: d.cuMemFree_v2(pooled[1]),
        lambda: d.cuMemFree_v2(0),
        lambda: d.cuMemFree_v2(p + 8),
        lambda: d.alloc(0),
        lambda: d.cuMemFreeHost(pinned),
        lambda: d.cuMemAllocPitch_v2(new("dev"), SIZE, 64, 2, 4),
        lambda: d.cuMemHostRegister_v2(host, 4096, 0),
        lambda: d.cuMemHostUnregister(host + 4096),
        d.pool,
        lambda: d.cuMemPoolTrimTo(pool, 0),
        lambda: d.cuMemPoolSetAttribute(pool, 4, u64(0)),
        lambda: d.cuMemPoolGetAttribute(pool, 4, SIZE),
        lambda: d.cuMemPoolDestroy(d.spare),
        lambda: d.cuMemGetInfo_v2(NONZERO, NONZERO),
        lambda: d.reserve(2 * MiB),
        lambda: d.cuMemMap(va, 2 * MiB, 0, handle, 0),
        lambda: d.set_access(va, 2 * MiB),
        lambda: d.cuMemUnmap(va, 2 * MiB),
        lambda: d.cuStreamDestroy_v2(d.stream()),
        lambda: d.cuEventDestroy_v2(d.event()),
        lambda: d.instantiate(g),
        lambda: d.cuGraphLaunch(run, other),
        lambda: d.cuGraphLaunch(scratch, other),
        lambda: d.cuGraphUpload(run, other),
        lambda: update(d, run, g),
        lambda: d.alloc_node(d.graph(), 64),
        lambda: d.cuDeviceGraphMemTrim(0),
        lambda: d.cuDeviceGetGraphMemAttribute(0, 0, NONZERO),
        lambda: d.cuGraphLaunch(run, s),
        lambda: d.cuGraphUpload(run, s),
        lambda: d.cuGraphExecDestroy(run),
        lambda: d.cuStreamGetFlags(s, INT),
        lambda: d.cuStreamGetPriority(s, INT),
        lambda: d.cuStreamGetCtx(s, KNOWN),
        lambda: d.cuStreamGetId(s, NONZERO),
        lambda: d.cuStreamAddCallback(s, callback(d, lambda _: None), None, 0),
        lambda: d.cuIpcGetMemHandle(IGNORED, p),
    )


def calls_during_capture(mode):
    def play(d):
        s = d.stream()
        d.spare = d.pool()
        for step in other_calls(d, s):
            d.cuStreamBeginCapture_v2(s, mode)
            step()
            d.cuStreamEndCapture(s, NONZERO)

    return play


CASES.update(
    capture_global_and_other_calls=calls_during_capture(0), capture_relaxed_and_other_calls=calls_during_capture(2)
)


@case
def capture_joining_errors(d):
    a, b, c, p = d.stream(), d.stream(), d.stream(), d.alloc(64)
    first, second, outside = d.event(), d.event(), d.event()

    def begin():
        d.cuStreamBeginCapture_v2(a, 2)
        d.cuMemsetD8Async(p, 1, 64, a)
        d.cuEventRecord(first, a)

    begin()
    d.cuStreamBeginCapture_v2(b, 2)
    d.cuStreamWaitEvent(b, first, 0)
    finish(d, a), finish(d, b)
    begin()
    d.cuStreamWaitEvent(b, first, 0)
    d.cuStreamBeginCapture_v2(b, 2)
    finish(d, b), finish(d, b), finish(d, a)
    for is_complete in (False, True):
        d.cuEventRecord(outside, c)
        if is_complete:
            d.cuEventSynchronize(outside)
        begin()
        d.cuStreamWaitEvent(a, outside, 0)
        finish(d, a)
    begin()
    d.cuStreamWaitEvent(b, first, 0)
    finish(d, a), finish(d, b)
    begin()
    d.cuStreamWaitEvent(None, first, 0)
    d.cuStreamIsCapturing(None, INT)
    finish(d, a)
    begin()
    d.cuStreamWaitEvent(b, first, 0)
    d.cuMemsetD8Async(p, 1, 64, b)
    d.cuEventRecord(second, b)
    d.cuStreamWaitEvent(a, second, 0)
    d.cuMemsetD8Async(p, 1, 64, b)
    finish(d, a)
    begin()
    d.cuStreamQuery(a)
    d.cuStreamWaitEvent(b, first, 0)
    d.cuStreamIsCapturing(b, INT)
    d.cuStreamBeginCapture_v2(a, 2)
    d.cuEventQuery(first)
    d.cuStreamSynchronize(a)
    frontier(d, a)
    finish(d, a), finish(d, b)
    begin()
    d.cuStreamEndCapture(a, None)
    finish(d, a)


@case
def capture_and_the_default_streams(d):
    blocking, apart, event, p = d.stream(0), d.stream(), d.event(), d.alloc(64)
    steps = (
        lambda: d.cuStreamIsCapturing(None, INT),
        lambda: frontier(d, 1),
        lambda: d.cuEventRecord(event, None),
        lambda: d.cuStreamWaitEvent(None, d.event(), 0),
        lambda: d.cuStreamSynchronize(None),
        lambda: d.cuStreamQuery(None),
        lambda: d.cuMemAllocAsync(new("dev"), 64, None),
        lambda: d.cuMemsetD8Async(p, 1, 0, None),
        lambda: d.cuStreamEndCapture(None, NONZERO),
        lambda: d.cuStreamBeginCapture_v2(1, 2),
        lambda: d.cuMemsetD8Async(p, 1, 64, 2),
        lambda: d.cuMemsetD8Async(p, 1, 64, None),
    )
    for s in (blocking, 2):
        for step in steps:
            d.cuStreamBeginCapture_v2(s, 2)
            step()
            d.cuStreamEndCapture(s, NONZERO)
    d.cuStreamBeginCapture_v2(apart, 2)
    d.cuEventRecord(event, apart)
    d.cuStreamWaitEvent(blocking, event, 0)
    for _ in range(2):
        d.cuMemsetD8Async(p, 1, 64, None)
    finish(d, apart)
    d.cuStreamBeginCapture(apart)
    d.alloc(64)
    finish(d, apart)


@case
def capture_events(d):
    s, other, event, p = d.stream(), d.stream(), d.event(0), d.alloc(64)
    uses = (
        lambda: d.cuEventQuery(event),
        lambda: d.cuEventSynchronize(event),
        lambda: d.cuEventElapsedTime_v2(IGNORED, event, event),
        lambda: d.cuStreamWaitEvent(other, event, 0),
        lambda: d.cuStreamWaitEvent(s, event, 1),
        lambda: d.cuGraphAddEventWaitNode(new("node"), d.graph(), None, 0, event),
        lambda: (d.cuEventRecord(event, other), d.cuEventSynchronize(event)),
    )
    for use in uses:
        d.cuStreamBeginCapture_v2(s, 2)
        d.cuMemsetD8Async(p, 1, 64, s)
        d.cuEventRecord(event, s)
        use()
        finish(d, s)
        use()
    d.cuStreamBeginCapture_v2(s, 2)
    d.cuEventRecord(event, s)
    finish(d, s)
    d.cuStreamBeginCapture_v2(s, 2)
    d.cuStreamWaitEvent(s, event, 0)
    finish(d, s)


@case
def capture_external_events(d):
    s, other, first, second, p = d.stream(), d.stream(), d.event(), d.event(), d.alloc(64)
    d.cuEventRecordWithFlags(first, s, 1)
    d.cuStreamWaitEvent(s, first, 1)
    d.cuEventRecord(first, other)
    d.cuStreamBeginCapture_v2(s, 2)
    d.cuStreamWaitEvent(s, first, 1)
    d.cuMemsetD8Async(p, 1, 64, s)
    d.cuEventRecordWithFlags(second, s, 1)
    d.cuEventQuery(second)
    d.cuStreamWaitEvent(other, second, 0)
    d.cuStreamIsCapturing(other, INT)
    g = finish(d, s)
    d.cuEventQuery(second)
    if g:
        outline(d, g)
        run_once(d, d.instantiate(g), s)
        d.cuEventQuery(second)


@case
def capture_frontier(d):
    a, b, event, p = d.stream(), d.stream(), d.event(), d.alloc(64)
    frontier(d, a)
    d.cuStreamUpdateCaptureDependencies_v2(a, None, None, 0, 1)
    d.cuStreamBeginCapture_v2(a, 0)
    g, _ = frontier(d, a)
    d.cuMemsetD8Async(p, 1, 64, a)
    (first,) = frontier(d, a)[1]
    d.cuEventRecord(event, a)
    d.cuStreamWaitEvent(b, event, 0)
    d.cuStreamWaitEvent(a, event, 0)
    frontier(d, a)
    d.cuMemsetD8Async(p, 1, 64, a)
    d.cuStreamWaitEvent(a, event, 0)
    frontier(d, a)
    d.cuMemsetD8Async(p, 1, 64, b)
    d.cuEventRecord(event, b)
    d.cuStreamWaitEvent(a, event, 0)
    frontier(d, a)
    d.cuMemsetD8Async(p, 1, 64, a)
    (last,) = frontier(d, a)[1]
    manual, foreign = empty(d, g, [last]), empty(d, d.graph())
    for nodes, flags in (
        ([manual], 0),
        ([manual], 0),
        ([first, first], 1),
        ([foreign], 0),
        ([first], 2),
        ([], 1),
        ([manual], 1),
    ):
        d.cuStreamUpdateCaptureDependencies(a, nodes, len(nodes), flags)
        frontier(d, a)
    d.cuStreamUpdateCaptureDependencies(a, None, 1, 0)
    d.cuStreamGetCaptureInfo(a, INT, NONZERO)
    d.cuStreamGetCaptureInfo(a, None, NONZERO)
    d.cuStreamGetCaptureInfo_v2(a, INT, None, None, NONZERO, None)
    d.cuStreamGetCaptureInfo_v2(a, INT, None, None, None, SIZE)
    d.cuStreamGetCaptureInfo_v3(a, INT, None, None, None, NONZERO, SIZE)
    d.cuStreamIsCapturing(a, None)
    if d.cuStreamEndCapture(a, KNOWN):
        outline(d, g)


@case
def capture_leaves_left_behind(d):
    a, b, event, p = d.stream(), d.stream(), d.event(), d.alloc(64)
    for variant in ("cleared", "manual", "fork cleared", "fork of manual"):
        d.note("variant", variant)
        d.cuStreamBeginCapture_v2(a, 0)
        d.cuEventRecord(event, a)
        d.cuStreamWaitEvent(b, event, 0)
        d.cuMemsetD8Async(p, 1, 64, b if variant == "fork cleared" else a)
        g = frontier(d, a)[0]
        if variant.endswith("cleared"):
            d.cuStreamUpdateCaptureDependencies(b if variant == "fork cleared" else a, None, 0, 1)
        else:
            node = empty(d, g)
            if variant == "fork of manual":
                d.cuStreamUpdateCaptureDependencies(b, [node], 1, 1)
        finish(d, a)


def use_of_capturing_graph(use):
    def play(d):
        s, p = d.stream(), d.alloc(64)
        d.cuStreamBeginCapture_v2(s, 2)
        d.cuMemsetD8Async(p, 1, 64, s)
        g, (node,) = frontier(d, s)
        use(d, g, node)
        frontier(d, s)
        finish(d, s)

    return play


CASES.update(
    capture_graph_destroyed=use_of_capturing_graph(lambda d, g, _: d.cuGraphDestroy(g)),
    capture_graph_node_destroyed=use_of_capturing_graph(lambda d, _, node: d.cuGraphDestroyNode(node)),
    capture_graph_instantiated=use_of_capturing_graph(lambda d, g, _: d.instantiate(g)),
    capture_graph_cloned=use_of_capturing_graph(lambda d, g, _: d.cuGraphClone(new("graph"), g)),
    capture_graph_as_child=use_of_capturing_graph(
        lambda d, g, _: d.cuGraphAddChildGraphNode(new("node"), d.graph(), None, 0, g)
    ),
    capture_graph_captured_twice=use_of_capturing_graph(
        lambda d, g, _: d.cuStreamBeginCaptureToGraph(d.stream(), g, None, None, 0, 2)
    ),
)


@case
def capture_into_a_graph(d):
    s, g, p = d.stream(), d.graph(), d.alloc(64)
    first, _, foreign = empty(d, g), empty(d, g), empty(d, d.graph())
    for graph, after, count in (
        (None, None, 0),
        (g, None, 1),
        (g, [foreign], 1),
        (g, [first, first], 2),
        (g, [first], 1),
        (g, None, 0),
    ):
        if d.cuStreamBeginCaptureToGraph(s, graph, after, None, count, 0):
            frontier(d, s)
            d.cuMemsetD8Async(p, 1, 64, s)
            d.cuStreamEndCapture(s, KNOWN)
    outline(d, g)
    d.cuStreamBeginCaptureToGraph(s, g, None, None, 0, 0)
    d.cuStreamEndCapture(s, None)
    finish(d, s)


@case
def capture_into_a_graph_spoiled(d):
    s, g, p = d.stream(), d.graph(), d.alloc(64)
    empty(d, g)
    d.cuStreamBeginCaptureToGraph(s, g, None, None, 0, 0)
    d.cuMemsetD8Async(p, 1, 64, s)
    d.cuStreamQuery(s)
    finish(d, s)
    d.shape(g)


def stream_destroyed_in_capture(index):
    def play(d):
        streams, event, p = (d.stream(), d.stream()), d.event(), d.alloc(64)
        d.cuStreamBeginCapture_v2(streams[0], 0)
        d.cuEventRecord(event, streams[0])
        d.cuStreamWaitEvent(streams[1], event, 0)
        if index == 2:
            d.cuMemsetD8Async(p, 1, 64, streams[1])
        d.cuStreamDestroy_v2(streams[min(index, 1)])
        finish(d, streams[1 - min(index, 1)])
        d.cuEventQuery(event)
        d.alloc(64)

    return play


CASES.update(
    capture_origin_destroyed=stream_destroyed_in_capture(0),
    capture_fork_destroyed=stream_destroyed_in_capture(1),
    capture_busy_fork_destroyed=stream_destroyed_in_capture(2),
)


@case
def capture_pageable_copies(d):
    s, p, source, target = d.stream(), zeroed(d, 64), d.pageable(64), d.pageable(64)
    d.cuStreamBeginCapture_v2(s, 0)
    d.cuMemcpyHtoDAsync_v2(p, source, 64, s)
    d.cuMemcpyDtoHAsync_v2(target, p, 32, s)
    d.cuMemcpyAsync(target + 32, source, 16, s)
    g = finish(d, s)
    if g:
        outline(d, g)
        C.memset(int(source), 3, 64)
        run = d.instantiate(g)
        C.memset(int(source), 4, 64)
        run_once(d, run, s)
        d.note("target", list(C.string_at(int(target), 64)[::16]))


@case
def capture_node_parameters(d):
    s, p, q, pinned = d.stream(), d.alloc(4096), d.alloc(4096), d.cuMemAllocHost_v2(new("host"), 4096)
    rows = Copy2D(
        srcType=2, srcDevice=p, srcPitch=128, srcX=4, srcY=1, dstType=1, dstHost=pinned, dstPitch=64, width=32, height=3
    )
    d.cuStreamBeginCapture_v2(s, 0)
    d.cuMemsetD8Async(p, 1, 64, s)
    d.cuMemsetD32Async(p, 0x01020304, 16, s)
    d.cuMemsetD32Async(p, 0, 16, s)
    d.cuMemsetD2D16Async(p, 128, 7, 8, 3, s)
    d.cuMemsetD2D8Async(p, 64, 7, 64, 3, s)
    d.cuMemsetD8Async(p, 1, 0, s)
    d.cuMemcpyDtoDAsync_v2(p, q, 0, s)
    d.cuMemcpyDtoDAsync_v2(p, q, 64, s)
    d.cuMemcpyHtoDAsync_v2(p, pinned, 64, s)
    d.cuMemcpyDtoHAsync_v2(pinned, p, 64, s)
    d.cuMemcpyAsync(pinned, p, 64, s)
    d.cuMemcpy2DAsync_v2(rows, s)
    d.cuMemcpy3DAsync_v2(copy(p, q, height=2, depth=2, srcPitch=64, dstPitch=128, srcHeight=2, dstHeight=3), s)
    d.cuLaunchHostFunc(s, callback(d, lambda _: None), 5)
    d.cuMemFreeAsync(d.cuMemAllocAsync(new("gmem"), 100, s), s)
    getters = {1: ("Memcpy", Copy3D), 2: ("Memset", MemsetNode), 3: ("Host", HostNode), 10: ("MemAlloc", AllocNode)}
    for node in nodes_of(d, finish(d, s)):
        kind = d.cuGraphNodeGetType(node, INT)
        if kind in getters:
            params = getters[kind][1]()
            d.call(f"cuGraph{getters[kind][0]}NodeGetParams", (node, params))
            fields(d, params)


@case
def capture_bad_arguments(d):
    s, p, host = d.stream(), d.alloc(64), d.pageable(256)
    for step in (
        lambda: d.cuMemsetD8Async(p, 1, 65, s),
        lambda: d.cuMemsetD8Async(0, 1, 64, s),
        lambda: d.cuMemsetD8Async(host, 1, 64, s),
        lambda: d.cuMemsetD32Async(p + 1, 1, 4, s),
        lambda: d.cuMemsetD2D8Async(p, 4, 1, 8, 2, s),
        lambda: d.cuMemcpyDtoDAsync_v2(p, p + 32, 33, s),
        lambda: d.cuMemcpyDtoDAsync_v2(p, 0, 8, s),
        lambda: d.cuMemcpyHtoDAsync_v2(p, host, 65, s),
        lambda: d.cuMemcpyHtoDAsync_v2(p, None, 8, s),
        lambda: d.cuMemcpyAsync(p, host, 65, s),
        lambda: d.cuMemAllocAsync(new("gmem"), 0, s),
        lambda: d.cuMemAllocAsync(new("gmem"), 1 << 50, s),
        lambda: d.cuMemFreeAsync(0, s),
        lambda: d.cuMemFreeAsync(p, s),
        lambda: d.cuLaunchHostFunc(s, None, 0),
        lambda: d.cuStreamWriteValue32_v2(s, 0, 1, 0),
    ):
        d.cuStreamBeginCapture_v2(s, 0)
        step()
        g = finish(d, s)
        if g and d.cuGraphGetNodes(g, None, SIZE):
            d.instantiate(g)


@case
def capture_allocations(d):
    s, other = d.stream(), d.stream()
    for props in ({}, {"handleTypes": POSIX_FD}, {"locationType": HOST_NUMA}, {"maxSize": 32 * MiB}):
        pool = d.pool(**props)
        d.cuStreamBeginCapture_v2(s, 0)
        p = d.cuMemAllocFromPoolAsync(new("gmem"), 64 * MiB, pool, s)
        g = finish(d, s)
        if p and g:
            params = AllocNode()
            d.cuGraphMemAllocNodeGetParams(nodes_of(d, g)[0], params)
            fields(d, params)
    d.cuStreamBeginCapture_v2(s, 2)
    first = d.cuMemAllocAsync(new("gmem"), 4096, s)
    d.cuMemFreeAsync(first, other)
    d.cuMemFreeAsync(first, s)
    d.cuMemFreeAsync(first, s)
    kept = d.cuMemAllocAsync(new("gmem"), 4096, s)
    d.note("reused", int(kept) == int(first))
    produce = d.instantiate(finish(d, s))
    d.cuStreamBeginCapture_v2(s, 2)
    d.cuMemFreeAsync(kept, s)
    consume = d.instantiate(finish(d, s))
    for run in (consume, produce, consume):
        run_once(d, run, s)
