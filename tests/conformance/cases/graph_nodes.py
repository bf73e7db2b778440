"""Each kind of node and its parameters."""

from driver import (
    DEVICE,
    IGNORED,
    KNOWN,
    NONZERO,
    PINNED,
    AllocNodeV2,
    Array,
    ChildNodeV2,
    Copy3D,
    FreeNodeV2,
    MemsetNode,
    MiB,
    new,
)

from cases import case
from cases.graph_steps import (
    AnyNodeV2,
    BatchNode,
    CopyNodeV2,
    HostNode,
    MemsetNodeV2,
    add_copy,
    add_fill,
    allocating,
    callback,
    copy,
    empty,
    fields,
    fill,
    memory,
    nodes_of,
    outline,
    run_once,
    update,
    zeroed,
)
from cases.stream_values import Operation


@case
def graph_memset_node_arguments(d):
    g, p, pinned = d.graph(), d.alloc(1024), d.cuMemAllocHost_v2(new("host"), 64)
    for changes in (
        {"elementSize": 0},
        {"elementSize": 3},
        {"elementSize": 8},
        {"width": 0},
        {"height": 0},
        {"value": 256},
        {"elementSize": 2, "value": 65536},
        {"elementSize": 4, "dst": p + 2},
        {"elementSize": 4, "width": 257},
        {"height": 2},
        {"height": 2, "pitch": 63},
        {"pitch": 1},
        {"height": 2, "pitch": 65},
        {"height": 2, "pitch": 258, "elementSize": 4},
        {"height": 2, "pitch": 960},
        {"height": 2, "pitch": 961},
        {"dst": pinned},
        {"dst": d.pageable(64)},
        {"dst": d.reserve(2 * MiB)},
        {"dst": 0, "width": 0},
    ):
        node = add_fill(d, g, fill(p, **changes))
        if node:
            params = MemsetNode()
            d.cuGraphMemsetNodeGetParams(node, params)
            fields(d, params)
    d.cuGraphAddMemsetNode(new("node"), g, None, 0, fill(p), None)
    d.cuGraphAddMemsetNode(new("node"), g, None, 0, None, d.ctx)
    node = add_fill(d, g, fill(p))
    d.cuGraphMemsetNodeSetParams(node, fill(p, 2000))
    d.cuGraphMemsetNodeSetParams(node, fill(p, height=2, pitch=128))
    d.cuGraphMemsetNodeSetParams(empty(d, g), fill(p))
    d.cuGraphMemsetNodeGetParams(node, None)
    d.cuGraphMemcpyNodeGetParams(node, Copy3D())


@case
def graph_memcpy_node_arguments(d):
    g, p, q = d.graph(), d.alloc(1024), d.alloc(1024)
    pinned, host = d.cuMemAllocHost_v2(new("host"), 64), d.pageable(1024)
    box = {"height": 2, "srcPitch": 128, "dstPitch": 256}
    for changes in (
        {},
        {"width": 0},
        {"height": 0},
        {"depth": 0},
        {"srcType": 0},
        {"srcType": 4},
        {"srcLOD": 1},
        {"srcDevice": 0},
        {"srcDevice": host},
        {"srcType": 4, "srcDevice": host},
        {"srcDevice": pinned},
        {"srcType": 1, "srcHost": host},
        {"srcType": 1, "srcHost": pinned},
        {"srcType": 1, "srcHost": pinned, "width": 65},
        {"srcType": 1},
        {"srcType": 1, "srcHost": q},
        {"srcType": 1, "srcHost": host, "dstType": 1, "dstHost": pinned},
        {"srcX": 8, "dstX": 16},
        {"srcX": 1000},
        {"height": 2},
        box,
        {**box, "srcY": 1, "dstX": 4},
        {**box, "depth": 2},
        {**box, "depth": 2, "srcHeight": 3, "dstHeight": 2},
        {**box, "srcPitch": 32},
    ):
        node = add_copy(d, g, copy(p, q, **changes))
        if node:
            params = Copy3D()
            d.cuGraphMemcpyNodeGetParams(node, params)
            fields(d, params)
    d.cuGraphAddMemcpyNode(new("node"), g, None, 0, copy(p, q), None)
    node = add_copy(d, g, copy(p, q))
    for changes in ({"width": 2000}, box, {"srcType": 1, "srcHost": host}, {"width": 0}):
        d.cuGraphMemcpyNodeSetParams(node, copy(p, q, **changes))


@case
def graph_generic_nodes(d):
    g, p, event = d.graph(), d.alloc(256), d.event()
    function = callback(d, lambda _: None)
    memset = {"nodeType": 2, "dst": p, "elementSize": 1, "width": 64, "height": 1}
    memcpy = {
        "nodeType": 1,
        "srcType": 2,
        "srcDevice": p,
        "dstType": 2,
        "dstDevice": p + 64,
        "width": 64,
        "height": 1,
        "depth": 1,
    }
    every = [
        AnyNodeV2(nodeType=5),
        AnyNodeV2(nodeType=5, pad1=1),
        AnyNodeV2(nodeType=5, reserved2=1),
        AnyNodeV2(nodeType=5, first=1),
        AnyNodeV2(nodeType=3, first=function),
        AnyNodeV2(nodeType=3),
        AnyNodeV2(nodeType=6, first=event),
        AnyNodeV2(nodeType=7, first=event),
        AnyNodeV2(nodeType=7),
        AnyNodeV2(nodeType=7, first=event, second=1),
        AnyNodeV2(nodeType=0),
        MemsetNodeV2(**memset),
        MemsetNodeV2(**memset, ctx=d.ctx),
        CopyNodeV2(**memcpy),
        CopyNodeV2(**memcpy, ctx=d.ctx),
        CopyNodeV2(**memcpy, ctx=d.ctx, flags=1),
        CopyNodeV2(**memcpy, ctx=d.ctx, reserved=1),
        ChildNodeV2(nodeType=4, graph=d.graph()),
        ChildNodeV2(nodeType=4, graph=d.graph(), ownership=2),
    ]
    made = [(d.cuGraphAddNode(new("node"), g, None, 0, params), params) for params in every]
    run = d.instantiate(g)
    for node, params in made:
        if node:
            d.cuGraphNodeSetParams(node, params)
            d.cuGraphExecNodeSetParams(run, node, params)
    d.cuGraphNodeSetParams(made[0][0], every[4])
    d.cuGraphExecNodeSetParams(run, made[0][0], every[4])
    d.cuGraphNodeSetParams(made[4][0], None)
    d.cuGraphAddNode(new("node"), g, None, 0, None)
    g = d.graph()
    allocation = AllocNodeV2(nodeType=10, allocType=PINNED, locationType=DEVICE, bytesize=64)
    node = d.cuGraphAddNode(new("node"), g, None, 0, allocation)
    release = FreeNodeV2(nodeType=11, dptr=d.name("gmem", allocation.dptr))
    free, run = d.cuGraphAddNode(new("node"), g, [node], 1, release), d.instantiate(g)
    d.cuGraphNodeSetParams(free, release)
    d.cuGraphExecNodeSetParams(run, free, release)
    d.cuGraphExecNodeSetParams(run, node, allocation)


@case
def graph_host_nodes(d):
    g, s, calls = d.graph(), d.stream(), []
    function = callback(d, calls.append)
    d.cuGraphAddHostNode(new("node"), g, None, 0, HostNode())
    first = d.cuGraphAddHostNode(new("node"), g, None, 0, HostNode(fn=function, userData=1))
    second = d.cuGraphAddHostNode(new("node"), g, None, 0, HostNode(fn=function, userData=2))
    d.cuGraphAddDependencies_v2(g, [second], [first], None, 1)
    run = d.instantiate(g)
    d.cuGraphHostNodeSetParams(first, HostNode(fn=function, userData=3))
    d.cuGraphHostNodeSetParams(first, HostNode())
    gate = d.hold(s)
    d.cuGraphLaunch(run, s)
    d.cuGraphExecHostNodeSetParams(run, second, HostNode(fn=function, userData=4))
    d.cuGraphExecHostNodeSetParams(run, second, HostNode())
    d.cuGraphLaunch(run, s)
    d.cuGraphExecDestroy(run)
    gate.set()
    d.cuStreamSynchronize(s)
    d.note("calls", calls)
    params = HostNode()
    d.cuGraphHostNodeGetParams(second, params)
    d.note("user data", params.userData)


@case
def graph_event_nodes(d):
    g, a, b, event, timed = d.graph(), d.stream(), d.stream(), d.event(), d.event(0)
    for add in (d.cuGraphAddEventRecordNode, d.cuGraphAddEventWaitNode):
        add(new("node"), g, None, 0, None)
        add(new("node"), d.graph(), None, 0, d.event(6))
    record = d.cuGraphAddEventRecordNode(new("node"), g, None, 0, event)
    waiting = d.graph()
    wait = d.cuGraphAddEventWaitNode(new("node"), waiting, None, 0, event)
    d.cuGraphEventRecordNodeGetEvent(record, KNOWN)
    d.cuGraphEventRecordNodeGetEvent(wait, KNOWN)
    d.cuGraphEventWaitNodeGetEvent(wait, KNOWN)
    d.cuGraphEventWaitNodeSetEvent(record, event)
    d.cuGraphEventWaitNodeSetEvent(wait, None)
    records, waits = d.instantiate(g), d.instantiate(waiting)
    run_once(d, waits, b)
    gate = d.hold(a)
    d.cuGraphLaunch(records, a)
    d.cuEventQuery(event)
    d.cuGraphLaunch(waits, b)
    d.cuStreamQuery(b)
    gate.set()
    d.cuStreamSynchronize(b)
    d.cuEventQuery(event)
    d.cuGraphExecEventRecordNodeSetEvent(records, record, timed)
    d.cuGraphExecEventWaitNodeSetEvent(records, record, timed)
    d.cuGraphExecEventWaitNodeSetEvent(waits, wait, timed)
    run_once(d, records, a)
    d.cuEventElapsedTime_v2(IGNORED, timed, timed)
    d.cuGraphClone(new("graph"), g)
    d.cuGraphAddChildGraphNode(new("node"), d.graph(), None, 0, g)
    d.instantiate(g)


@case
def graph_event_destroyed(d):
    g, event = d.graph(), d.event()
    d.cuGraphAddEventRecordNode(new("node"), g, None, 0, event)
    run = d.instantiate(g)
    d.cuEventDestroy_v2(event)
    d.cuGraphExecDestroy(run)


@case
def graph_memory_operation_nodes(d):
    g, s, p = d.graph(), d.stream(), zeroed(d, 64)

    def batch(*operations, **changes):
        array = Array(Operation, [Operation(**o) for o in operations])
        return BatchNode(**{"ctx": d.ctx, "count": len(operations), "paramArray": array, **changes})

    write, wait = {"operation": 2, "address": p, "value": 5}, {"operation": 1, "address": p, "value": 5}
    for params in (
        batch(),
        batch(write, ctx=0),
        batch(write, flags=1),
        batch({**write, "operation": 9}),
        batch({**write, "address": p + 2}),
        batch({**write, "address": 0}),
        batch({**wait, "flags": 9}),
        batch({"operation": 6}),
        batch({"operation": 3}),
    ):
        d.cuGraphAddBatchMemOpNode(new("node"), d.graph(), None, 0, params)
    node = d.cuGraphAddBatchMemOpNode(new("node"), g, None, 0, batch(write, wait, {**write, "address": p + 8}))
    outline(d, g)
    params = BatchNode()
    d.cuGraphBatchMemOpNodeGetParams(node, params)
    fields(d, params)
    run = d.instantiate(g)
    run_once(d, run, s)
    d.checksum(p, 64)
    other = {"operation": 5, "address": p + 16, "value": 9}
    for params in (
        batch({**write, "value": 6}, wait, {**write, "address": p + 32}),
        batch(write, wait, other),
        batch(other),
    ):
        d.cuGraphExecBatchMemOpNodeSetParams(run, node, params)
        run_once(d, run, s)
        d.checksum(p, 64)
    d.cuGraphBatchMemOpNodeSetParams(node, batch(other))
    update(d, run, g)
    d.cuGraphNodeSetEnabled(run, node, 0)
    d.cuStreamBeginCapture_v2(s, 0)
    d.cuStreamWriteValue32_v2(s, p, 7, 0)
    d.cuStreamWaitValue32_v2(s, p, 7, 1)
    d.cuStreamBatchMemOp_v2(s, 2, Array(Operation, [Operation(**write), Operation(**wait)]), 0)
    for node in outline(d, d.cuStreamEndCapture(s, new("graph"))):
        params = BatchNode()
        d.cuGraphBatchMemOpNodeGetParams(node, params)
        fields(d, params)


@case
def graph_children(d):
    parent, child, p, s = d.graph(), d.graph(), zeroed(d, 256), d.stream()
    original = d.memset_node(child, p, 64, 1)
    node = d.cuGraphAddChildGraphNode(new("node"), parent, None, 0, child)
    d.cuGraphAddChildGraphNode(new("node"), parent, None, 0, None)
    inner = d.cuGraphChildGraphNodeGetGraph(node, new("graph"))
    d.note("same graph", int(inner) == int(child))
    d.cuGraphChildGraphNodeGetGraph(original, KNOWN)
    d.cuGraphNodeFindInClone(NONZERO, original, inner)
    (inner_fill,) = nodes_of(d, inner)
    d.memset_node(inner, p + 64, 64, 2)
    run = d.instantiate(parent)
    run_once(d, run, s)
    d.checksum(p, 256)
    d.cuGraphExecMemsetNodeSetParams(run, inner_fill, fill(p, value=3), d.ctx)
    d.cuGraphExecMemsetNodeSetParams(run, original, fill(p, value=4), d.ctx)
    d.cuGraphNodeSetEnabled(run, inner_fill, 1)
    run_once(d, run, s)
    d.checksum(p, 256)
    d.cuGraphExecChildGraphNodeSetParams(run, node, child)
    d.memset_node(child, p + 128, 64, 5)
    d.cuGraphExecChildGraphNodeSetParams(run, node, child)
    run_once(d, run, s)
    d.checksum(p, 256)
    d.cuGraphNodeFindInClone(NONZERO, inner_fill, d.cuGraphClone(new("graph"), parent))
    d.cuGraphClone(new("graph"), inner)
    d.instantiate(inner)
    update(d, d.instantiate(child), inner)
    d.alloc_node(inner, 64)
    d.free_node(inner, d.alloc_node(d.graph(), 64)[1])
    d.cuGraphAddChildGraphNode(new("node"), d.graph(), None, 0, inner)
    d.cuGraphDestroy(inner)


@case
def graph_as_its_own_child(d):
    g = d.graph()
    empty(d, g)
    d.cuGraphAddChildGraphNode(new("node"), g, None, 0, g)
    d.shape(g)


@case
def graph_moved_children(d):
    def move(parent, child):
        return d.cuGraphAddNode(new("node"), parent, None, 0, ChildNodeV2(nodeType=4, graph=child, ownership=1))

    s = d.stream()
    for allocates in (False, True):
        parent, child = d.graph(), d.graph()
        p = d.alloc_node(child, 40 * MiB)[1] if allocates else empty(d, child)
        node = move(parent, child)
        d.cuGraphChildGraphNodeGetGraph(node, KNOWN)
        move(d.graph(), child)
        d.cuGraphAddChildGraphNode(new("node"), d.graph(), None, 0, child)
        d.cuGraphClone(new("graph"), child)
        d.cuGraphClone(new("graph"), parent)
        d.instantiate(child)
        empty(d, child)
        d.alloc_node(child, 64)
        d.cuGraphDestroyNode(empty(d, parent))
        if allocates:
            d.free_node(parent, p, [node])
        run = d.instantiate(parent)
        d.instantiate(parent)
        update(d, run, child)
        for _ in range(2):
            run_once(d, run, s)
        memory(d)
        d.cuGraphDestroy(child)
    move(d.graph(), allocating(d, 64)[2])
