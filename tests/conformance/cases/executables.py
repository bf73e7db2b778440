"""Instantiating, launching and updating graphs."""

import ctypes as C
import time

from driver import INT, SIZE, MiB, i32, new, u64

from cases import case
from cases.graph_steps import (
    HostNode,
    InstantiateParams,
    add_copy,
    add_fill,
    allocating,
    callback,
    copy,
    empty,
    fill,
    known,
    memory,
    nodes_of,
    run_once,
    update,
    zeroed,
)


@case
def graph_instantiate_forms(d):
    g, s, cycle = d.graph(), d.stream(), d.graph()
    empty(d, g)
    a, b = empty(d, cycle), empty(d, cycle)
    d.cuGraphAddDependencies_v2(cycle, [a, b], [b, a], None, 2)
    for flags in (0, 1, 2, 3, 5, 8, 9, 16):
        run = d.instantiate(g, flags)
        if run:
            d.cuGraphExecGetFlags(run, SIZE)
    for subject, flags in ((g, 0), (g, 2), (g, 11), (g, 16), (cycle, 0), (allocating(d, 64)[2], 0), (None, 0)):
        params = InstantiateParams(flags=flags, uploadStream=s, errorNode=7, result=77)
        run = d.cuGraphInstantiateWithParams(new("exec"), subject, params)
        d.note("result", [params.result, *known(d, [params.errorNode])])
        if run:
            d.cuGraphExecGetFlags(run, SIZE)
    d.cuGraphInstantiateWithParams(new("exec"), g, None)
    for subject in (g, cycle):
        for function in (d.cuGraphInstantiate, d.cuGraphInstantiate_v2):
            function(new("exec"), subject, None, None, 0)
    d.cuGraphClone(new("graph"), cycle)
    parent = d.graph()
    d.cuGraphAddChildGraphNode(new("node"), parent, None, 0, cycle)
    d.instantiate(parent)
    g = d.graph()
    d.alloc_node(g, 40 * MiB)
    d.cuGraphInstantiateWithParams(new("exec"), g, InstantiateParams(flags=2, uploadStream=s))
    memory(d)


@case
def graph_launches_take_turns(d):
    g, a, b, p = d.graph(), d.stream(), d.stream(), d.alloc(64)
    d.memset_node(g, p, 64, 1)
    run, other = d.instantiate(g), d.instantiate(g)
    gate = d.hold(a)
    d.cuGraphLaunch(run, a)
    run_once(d, other, b)
    d.cuGraphLaunch(run, b)
    time.sleep(0.05)
    d.cuStreamQuery(b)
    gate.set()
    d.cuStreamSynchronize(b)


@case
def graph_update_topology(d):
    p = d.alloc(256)

    def build(*predecessors):
        g, nodes = d.graph(), []
        for after in predecessors:
            nodes.append(d.memset_node(g, p, 64, 1, [nodes[i] for i in after]))
        return g, nodes

    run = d.instantiate(build((), (), (0, 1), (2,))[0])
    for shape in (
        ((), (), (0, 1), (2,)),
        ((), (), (1, 0), (2,)),
        ((), (), (0,), (2,)),
        ((), (), (0, 1), (1,)),
        ((), (0,), (0, 1), (2,)),
        ((), (), (0, 1)),
        ((), (), (0, 1), (2,), ()),
        ((), (), (0, 1), (2, 0)),
        ((), (), (0, 1), ()),
        (),
    ):
        update(d, run, build(*shape)[0])
    g, nodes = build((), (), (), ())
    d.cuGraphAddDependencies_v2(g, [nodes[2], nodes[3], nodes[1]], [nodes[1], nodes[1], nodes[0]], None, 3)
    update(d, run, g)
    run = d.instantiate(build((), (), (0,), (1,))[0])
    update(d, run, build((), (0,), (), (2,))[0])
    update(d, run, build((), (), (1,), (0,))[0])
    g = d.graph()
    empty(d, g)
    run, result = d.instantiate(build(())[0]), i32(77)
    update(d, run, g)
    d.lib.cuGraphExecUpdate(u64(int(run)), u64(int(g)), C.byref(u64()), C.byref(result))
    d.note("result", result.value)


@case
def graph_update_memsets(d):
    p, q, pinned = d.alloc(4096), d.alloc(4096), d.cuMemAllocHost_v2(new("host"), 4096)
    flat, rows = {}, {"height": 2, "pitch": 512}
    for start in (flat, rows):
        for changes in (
            {"value": 2},
            {"dst": q},
            {"dst": pinned},
            {"width": 32},
            {"width": 128},
            {"elementSize": 4},
            {"height": 3, "pitch": 512},
            {"pitch": 1024},
            {"height": 1},
            {"width": 0},
        ):
            g, other, params = d.graph(), d.graph(), fill(p, **{**start, **changes})
            node = add_fill(d, g, fill(p, **start))
            d.cuGraphExecMemsetNodeSetParams(d.instantiate(g), node, params, d.ctx)
            if add_fill(d, other, params):
                update(d, d.instantiate(g), other)
    d.cuGraphExecMemsetNodeSetParams(d.instantiate(g), node, fill(p, **rows), None)


@case
def graph_update_memcpys(d):
    p, q, pinned, host = d.alloc(4096), d.alloc(4096), d.cuMemAllocHost_v2(new("host"), 4096), d.pageable(4096)
    rows = {"height": 2, "srcPitch": 512, "dstPitch": 512}
    from_pinned, from_host = {"srcType": 1, "srcHost": pinned}, {"srcType": 1, "srcHost": host}
    pairs = [
        ({}, c)
        for c in (
            {"width": 128},
            {"srcDevice": p + 512},
            {"srcType": 4},
            {"srcDevice": pinned},
            from_pinned,
            from_host,
            rows,
            {"width": 0},
            {"width": 5000},
            {"srcX": 8},
        )
    ]
    pairs += [
        (rows, rows),
        (rows, {**rows, "srcDevice": q + 64}),
        (rows, {**rows, "width": 32}),
        (rows, {}),
        (from_pinned, from_host),
        (from_host, from_pinned),
        (from_host, {**from_host, "width": 32}),
        (from_pinned, {}),
        (from_pinned, {"srcType": 4, "srcDevice": pinned}),
    ]
    for start, changes in pairs:
        g, other, params = d.graph(), d.graph(), copy(p, q, **changes)
        node = add_copy(d, g, copy(p, q, **start))
        d.cuGraphExecMemcpyNodeSetParams(d.instantiate(g), node, params, d.ctx)
        if add_copy(d, other, params):
            update(d, d.instantiate(g), other)


@case
def graph_update_children_and_contexts(d):
    p = d.alloc(256)

    def parent_of(*kinds):
        parent, child = d.graph(), d.graph()
        for kind in kinds:
            d.memset_node(child, p, 64, 1) if kind == "fill" else empty(d, child)
        node = d.cuGraphAddChildGraphNode(new("node"), parent, None, 0, child)
        nodes_of(d, d.cuGraphChildGraphNodeGetGraph(node, new("graph")))
        return parent, child, node

    first, _, node = parent_of("fill")
    run = d.instantiate(first)
    for kinds in (("fill",), ("empty",), ("fill", "fill")):
        parent, child, _ = parent_of(*kinds)
        update(d, run, parent)
        d.cuGraphExecChildGraphNodeSetParams(run, node, child)
    g, other = d.graph(), d.graph()
    node, run = d.memset_node(g, p, 64, 1), d.instantiate(g)
    second = d.cuCtxCreate_v4(new("ctx"), None, 0, 0)
    q = d.alloc(64)
    d.cuGraphAddMemsetNode(new("node"), other, None, 0, fill(q), second)
    update(d, run, other)
    d.cuGraphExecMemsetNodeSetParams(run, node, fill(p), second)
    d.cuGraphExecMemsetNodeSetParams(run, node, fill(q), d.ctx)


@case
def graph_update_with_allocations(d):
    s = d.stream()

    def build(size, freed):
        g = d.graph()
        node, p = d.alloc_node(g, size)
        node = d.memset_node(g, p, 64, 1, [node])
        if freed:
            d.free_node(g, p, [node])
        return g, p

    for freed in (True, False):
        (first, p), (same, q), (larger, _) = (build(size * MiB, freed) for size in (8, 8, 100))
        run = d.instantiate(first)
        update(d, run, first)
        run_once(d, run, s)
        update(d, run, same)
        run_once(d, run, s)
        memory(d)
        for pointer in (p, q):
            d.cuMemFreeAsync(pointer, s)
        extra = [d.instantiate(g) for g in (first, same)]
        update(d, run, first)
        update(d, run, larger)
        run_once(d, run, s)
        memory(d)
        for each in filter(None, [*extra, run]):
            d.cuGraphExecDestroy(each)
        d.instantiate(same)


@case
def graph_exec_setters_find_nodes(d):
    g, other, p, s = d.graph(), d.graph(), zeroed(d, 256), d.stream()
    node, nothing = d.memset_node(g, p, 64, 1), empty(d, g)
    run = d.instantiate(g)
    twin, _ = d.memset_node(other, p + 64, 64, 2), empty(d, other)
    late = d.memset_node(g, p, 64, 1)
    for subject in (late, twin, nothing, None):
        d.cuGraphExecMemsetNodeSetParams(run, subject, fill(p), d.ctx)
    d.cuGraphExecMemsetNodeSetParams(None, node, fill(p), d.ctx)
    d.cuGraphExecMemsetNodeSetParams(run, node, None, d.ctx)
    update(d, run, other)
    for subject, value in ((node, 3), (twin, 4)):
        d.cuGraphExecMemsetNodeSetParams(run, subject, fill(p + 128, value=value), d.ctx)
    run_once(d, run, s)
    d.checksum(p, 256)


@case
def graph_enabled_nodes(d):
    g, p, s = d.graph(), zeroed(d, 256), d.stream()
    first = d.memset_node(g, p, 64, 1)
    nodes = [
        first,
        d.copy_node(g, p + 64, p, 64, [first]),
        empty(d, g),
        d.cuGraphAddHostNode(new("node"), g, None, 0, HostNode(fn=callback(d, lambda _: None))),
        d.cuGraphAddEventRecordNode(new("node"), g, None, 0, d.event()),
        d.cuGraphAddChildGraphNode(new("node"), g, None, 0, d.graph()),
    ]
    run = d.instantiate(g)
    for node in (*nodes, d.memset_node(d.graph(), p, 64, 1)):
        d.cuGraphNodeGetEnabled(run, node, INT)
        d.cuGraphNodeSetEnabled(run, node, 0)
    d.cuGraphExecMemsetNodeSetParams(run, first, fill(p, value=2), d.ctx)
    d.cuGraphNodeGetEnabled(run, first, INT)
    update(d, run, g)
    d.cuGraphNodeGetEnabled(run, first, INT)
    run_once(d, run, s)
    d.checksum(p, 256)
    d.cuGraphNodeSetEnabled(run, first, 5)
    d.cuGraphNodeGetEnabled(run, first, INT)
    d.cuGraphNodeGetEnabled(run, first, None)
    run_once(d, run, s)
    d.checksum(p, 256)


@case
def graph_instantiate_after_free(d):
    g, p = d.graph(), d.alloc(64)
    d.memset_node(g, p, 64, 1)
    d.cuMemFree_v2(p)
    d.cuGraphClone(new("graph"), g)
    d.instantiate(g)
