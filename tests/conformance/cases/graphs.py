"""Graphs and their executables."""

from driver import INT, KNOWN, NONZERO, SIZE, Array, i32, new, struct, u64

from cases import case
from cases.graph_steps import AnyNodeV2, EdgeData, HostNode, callback, empty, listed, nodes_of, outline, update


@case
def graph_topology(d):
    g = d.graph()
    d.cuGraphCreate(new("graph"), 1)
    d.cuGraphLaunch(d.instantiate(g), None)
    a, b, c = (d.cuGraphAddEmptyNode(new("node"), g, None, 0) for _ in range(3))
    for source, target in ((a, b), (a, b), (a, a), (b, c), (c, a)):
        d.cuGraphAddDependencies_v2(g, [source], [target], None, 1)
    d.instantiate(g)
    d.cuGraphRemoveDependencies_v2(g, [c], [a], None, 1)
    d.cuGraphRemoveDependencies_v2(g, [c], [a], None, 1)
    d.cuGraphGetRootNodes(g, None, SIZE)
    clone = d.cuGraphClone(new("graph"), g)
    d.cuGraphNodeFindInClone(NONZERO, b, clone)
    d.cuGraphDestroyNode(b)
    d.shape(g)
    d.shape(clone)
    p = d.alloc(64)
    d.memset_node(g, p, 65, 0)
    d.memset_node(g, 0, 64, 0)
    d.copy_node(g, p, d.alloc(32), 64)


@case
def exec_update(d):
    p, s = d.alloc(256), d.stream()

    def fill(*values):
        g, after = d.graph(), []
        for value in values:
            after = [d.memset_node(g, p, 256, value, after)]
        return g

    run = d.instantiate(fill(1))
    for g in (fill(2), fill(3, 4)):
        info = struct("result:i errorNode errorFromNode")()
        d.cuGraphExecUpdate_v2(run, g, info)
        d.note("result", info.result)
        d.cuGraphLaunch(run, s)
        d.cuStreamSynchronize(s)
        d.checksum(p, 256)


@case
def graph_lists(d):
    g = d.graph()
    listed(d, "cuGraphGetNodes", g, 2)
    a, b, c = (empty(d, g) for _ in range(3))
    e = empty(d, g, [c, a])
    f = empty(d, g, [b, e, a])
    d.cuGraphAddDependencies_v2(g, [b, a], [e, c], None, 2)
    for room in (0, 1, 3, 5, 8):
        listed(d, "cuGraphGetNodes", g, room)
        listed(d, "cuGraphGetRootNodes", g, room)
        listed(d, "cuGraphGetEdges_v2", g, room, 2, (None,))
        listed(d, "cuGraphGetEdges", g, room, 2)
        listed(d, "cuGraphNodeGetDependencies_v2", e, room, 1, (None,))
        listed(d, "cuGraphNodeGetDependentNodes", a, room)
    d.cuGraphGetNodes(g, None, None)
    d.cuGraphGetNodes(None, None, SIZE)
    d.cuGraphGetNodes(g, None, u64(2))
    d.cuGraphGetEdges_v2(g, [0] * 8, None, None, u64(8))
    d.cuGraphGetEdges_v2(g, None, [0] * 8, None, u64(8))
    d.cuGraphGetEdges_v2(g, None, None, [0] * 8, u64(8))
    d.cuGraphNodeGetDependencies_v2(f, None, [0] * 8, u64(8))
    d.cuGraphNodeGetDependencies_v2(None, None, None, SIZE)
    data = Array(u64, [7] * 5)
    d.cuGraphNodeGetDependencies_v2(f, [0] * 5, data, u64(5))
    d.note("edge data", list(data.array))


@case
def graph_order_after_edits(d):
    g = d.graph()
    roots = [empty(d, g) for _ in range(5)]
    last = empty(d, g, roots)
    leaves = [empty(d, g, [last]) for _ in range(4)]
    for step in (
        lambda: d.cuGraphRemoveDependencies_v2(g, [roots[1], last], [last, leaves[0]], None, 2),
        lambda: d.cuGraphDestroyNode(roots[0]),
        lambda: empty(d, g),
        lambda: d.cuGraphAddDependencies_v2(g, [roots[1], last], [last, leaves[0]], None, 2),
    ):
        step()
        listed(d, "cuGraphGetNodes", g, 10)
        listed(d, "cuGraphGetRootNodes", g, 7)
        listed(d, "cuGraphGetEdges", g, 9, 2)
        listed(d, "cuGraphNodeGetDependencies", last, 5)
        listed(d, "cuGraphNodeGetDependentNodes", last, 4)
    outline(d, d.cuGraphClone(new("graph"), g))


@case
def graph_edge_arguments(d):
    g, other = d.graph(), d.graph()
    a, b, c, foreign = empty(d, g), empty(d, g), empty(d, g), empty(d, other)
    for function in (d.cuGraphAddDependencies_v2, d.cuGraphRemoveDependencies_v2):
        function(g, None, None, None, 0)
        function(None, None, None, None, 0)
        function(g, None, [b], None, 1)
        for sources, targets in (([a], [foreign]), ([0], [b]), ([a, a], [b, b]), ([b, c], [c, c]), ([a], [c])):
            function(g, sources, targets, None, len(sources))
            d.cuGraphGetEdges_v2(g, None, None, None, SIZE)
    for data in ({}, {"type": 1}, {"fromPort": 1}, {"toPort": 1}, {"type": 9}):
        g = d.graph()
        a, b = empty(d, g), empty(d, g)
        d.cuGraphAddDependencies_v2(g, [a], [b], EdgeData(**data), 1)
        d.cuGraphRemoveDependencies_v2(g, [a], [b], EdgeData(**data), 1)
        d.cuGraphAddNode_v2(new("node"), g, [a], EdgeData(**data), 1, AnyNodeV2(nodeType=5))
    d.cuGraphAddEmptyNode(None, g, None, 0)
    d.cuGraphAddEmptyNode(new("node"), g, None, 1)
    d.cuGraphAddEmptyNode(new("node"), g, [0], 1)
    d.cuGraphAddEmptyNode(new("node"), g, [a], 0)


@case
def graph_null_handles(d):
    g = d.graph()
    node, run = empty(d, g), d.instantiate(g)
    d.cuGraphCreate(None, 0)
    d.cuGraphDestroy(None)
    d.cuGraphDestroyNode(None)
    d.cuGraphExecDestroy(None)
    d.cuGraphLaunch(None, None)
    d.cuGraphUpload(None, None)
    d.cuGraphClone(None, g)
    d.cuGraphClone(new("graph"), None)
    d.cuGraphNodeGetType(None, INT)
    d.cuGraphNodeGetType(node, None)
    d.instantiate(None)
    d.cuGraphInstantiateWithFlags(None, g, 0)
    d.cuGraphExecGetFlags(run, None)
    d.cuGraphExecGetFlags(None, SIZE)
    update(d, None, g)
    update(d, run, None)
    d.cuGraphExecUpdate_v2(run, g, None)
    d.cuGraphDebugDotPrint(g, None, 0)
    d.cuGraphDebugDotPrint(g, b"/no/such/folder/graph.dot", 0)
    d.cuGraphDebugDotPrint(None, b"/dev/null", 0)
    d.cuGraphDebugDotPrint(g, b"/dev/null", 1 << 20)


@case
def raw_graph_without_context(d):
    d.cuInit(0)
    g = d.graph()
    node = empty(d, g)
    d.cuGraphAddHostNode(new("node"), g, None, 0, HostNode(fn=callback(d, lambda _: None)))
    d.cuGraphClone(new("graph"), g)
    d.cuGraphNodeGetType(node, INT)
    d.instantiate(g)
    d.cuDeviceGetGraphMemAttribute(0, 0, SIZE)
    d.cuDeviceGraphMemTrim(0)
    d.cuThreadExchangeStreamCaptureMode(i32(0))
    d.cuStreamIsCapturing(None, INT)
    d.cuUserObjectCreate(new("object"), None, callback(d, lambda _: None), 1, 1)
    d.start()
    s, p, run = d.stream(), d.alloc(64), d.instantiate(g)
    d.cuCtxSetCurrent(None)
    d.memset_node(g, p, 64, 1)
    d.copy_node(g, p, p + 32, 32)
    d.cuGraphLaunch(run, s)
    d.cuGraphLaunch(run, None)
    d.cuStreamSynchronize(s)
    d.cuStreamBeginCapture_v2(s, 0)
    d.cuStreamEndCapture(s, NONZERO)
    d.cuGraphExecDestroy(run)
    d.cuGraphDestroy(g)


@case
def graph_clones(d):
    g = d.graph()
    a, b = empty(d, g), empty(d, g)
    clone = d.cuGraphClone(new("graph"), g)
    second, late = d.cuGraphClone(new("graph"), clone), empty(d, g)
    copy_of_a, copy_of_b = nodes_of(d, clone)
    for node, where in ((a, clone), (late, clone), (a, second), (copy_of_a, second), (a, g), (copy_of_a, g)):
        d.cuGraphNodeFindInClone(NONZERO, node, where)
    d.cuGraphNodeFindInClone(KNOWN, b, clone)
    d.cuGraphDestroyNode(copy_of_b)
    d.cuGraphNodeFindInClone(KNOWN, b, clone)
