"""Allocation and free nodes."""

import ctypes as C
import random

from driver import (
    DEVICE,
    HOST,
    HOST_NUMA,
    INT,
    KNOWN,
    PINNED,
    POSIX_FD,
    SIZE,
    Access,
    AllocNode,
    AllocNodeV2,
    Array,
    ChildNodeV2,
    FreeNodeV2,
    GiB,
    MiB,
    new,
    raw,
    u64,
)

from cases import CASES, case
from cases.graph_steps import allocating, memory, run_once


@case
def alloc_node_arguments(d):
    g = d.graph()
    d.alloc_node(g, 0)
    for props in (
        {"allocType": 0},
        {"handleTypes": POSIX_FD},
        {"locationType": 0},
        {"locationType": HOST},
        {"locationType": HOST_NUMA},
        {"locationId": 3},
        {"maxSize": 16},
        {"dptr": 1234},
    ):
        d.alloc_node(g, 4096, **props)
    for accesses in ([(1, 0, 3)], [(1, 0, 1)], [(1, 0, 0)], [(1, 1, 3)], [(2, 0, 3)], [(1, 0, 3), (1, 0, 3)]):
        descs = Array(Access, [Access(locationType=t, locationId=i, flags=f) for t, i, f in accesses])
        d.alloc_node(g, 4096, accessDescs=descs, accessDescCount=len(accesses))
    d.cuGraphAddMemAllocNode(new("node"), g, None, 0, None)
    d.alloc_node(None, 4096)
    node, _ = d.alloc_node(g, 1)
    d.alloc_node(g, 1, [node, node])
    d.alloc_node(d.graph(), 1, [node])
    d.shape(g)


@case
def alloc_node_parameters_read_back(d):
    g = d.graph()
    descs = Array(Access, [Access(locationType=DEVICE, flags=3)])
    node, p = d.alloc_node(g, 1000, accessDescs=descs, accessDescCount=1)
    free = d.free_node(g, p, [node])
    params = AllocNode()
    d.cuGraphMemAllocNodeGetParams(node, params)
    d.note(
        "parameters",
        (
            params.allocType,
            params.handleTypes,
            params.locationType,
            params.bytesize,
            params.dptr == int(p),
            params.accessDescCount,
            params.accessDescs not in (0, raw(descs)),
        ),
    )
    d.cuGraphMemFreeNodeGetParams(free, KNOWN)
    d.cuGraphMemAllocNodeGetParams(free, params)
    d.cuGraphMemFreeNodeGetParams(node, KNOWN)
    d.cuGraphNodeGetType(node, INT)
    d.cuGraphNodeGetType(free, INT)


@case
def alloc_node_v2_through_add_node(d):
    g, s, out = d.graph(), d.stream(), d.alloc(4096)
    params = AllocNodeV2(nodeType=10, allocType=PINNED, locationType=DEVICE, bytesize=4096)
    node = d.cuGraphAddNode_v2(new("node"), g, None, None, 0, params)
    p = d.name("gmem", params.dptr)
    copy = d.copy_node(g, out, p, 4096, [d.memset_node(g, p, 4096, 7, [node])])
    d.cuGraphAddNode_v2(new("node"), g, [copy], None, 1, FreeNodeV2(nodeType=11, dptr=p))
    d.cuGraphNodeSetParams(node, params)
    for props in ({"handleTypes": POSIX_FD}, {"bytesize": 0}, {"nodeType": 99}):
        fields = {"nodeType": 10, "allocType": PINNED, "locationType": DEVICE, "bytesize": 16, **props}
        d.cuGraphAddNode_v2(new("node"), g, None, None, 0, AllocNodeV2(**fields))
    run = d.instantiate(g)
    for _ in range(2):
        d.cuGraphLaunch(run, s)
    d.cuStreamSynchronize(s)
    d.checksum(out, 4096)


@case
def free_node_rules(d):
    g, other, third = d.graph(), d.graph(), d.graph()
    node, p = d.alloc_node(g, 4096)
    for pointer in (0, p + 256, d.alloc(64), d.cuMemAllocAsync(new("dev"), 64, None)):
        d.free_node(g, pointer, [node])
    d.free_node(g, p, [node])
    d.free_node(g, p, [node])
    d.free_node(other, p)
    node, p = d.alloc_node(g, 4096)
    d.free_node(other, p)
    d.free_node(other, p)
    d.free_node(third, p)
    d.free_node(g, p, [node])
    g = d.graph()
    d.free_node(g, d.alloc_node(g, 4096)[1])
    d.instantiate(g)


@case
def graph_with_allocations_is_restricted(d):
    g = d.graph()
    empty = d.cuGraphAddEmptyNode(new("node"), g, None, 0)
    spare = d.cuGraphAddEmptyNode(new("node"), g, [empty], 1)
    node, p = d.alloc_node(g, 4096, [empty])
    d.free_node(g, p, [node])
    d.cuGraphClone(new("graph"), g)
    d.cuGraphDestroyNode(spare)
    d.cuGraphDestroyNode(node)
    d.cuGraphRemoveDependencies_v2(g, [empty], [spare], None, 1)
    d.cuGraphAddDependencies_v2(g, [spare], [node], None, 1)
    d.cuGraphAddChildGraphNode(new("node"), d.graph(), None, 0, g)
    run = d.instantiate(g)
    d.instantiate(g)
    d.cuGraphAddEmptyNode(new("node"), g, None, 0)
    d.cuGraphExecDestroy(run)
    run = d.instantiate(g)
    d.cuGraphExecDestroy(run)
    parent = d.graph()
    d.cuGraphAddNode_v2(new("node"), parent, None, None, 0, ChildNodeV2(nodeType=4, graph=g, ownership=1))
    d.instantiate(g)
    d.cuGraphLaunch(d.instantiate(parent), None)
    d.cuCtxSynchronize()


@case
def unfreed_graph_allocation(d):
    g, s = d.graph(), d.stream()
    node, p = d.alloc_node(g, 4096)
    d.memset_node(g, p, 4096, 9, [node])
    d.cuMemFreeAsync(p, s)
    run = d.instantiate(g)
    d.cuGraphLaunch(run, s)
    d.cuGraphLaunch(run, s)
    d.cuStreamSynchronize(s)
    d.checksum(p, 4096)
    d.describe(p + 8, p, 4096)
    d.cuMemFreeAsync(p, s)
    d.cuMemFreeAsync(p, s)
    d.cuGraphLaunch(run, s)
    d.cuStreamSynchronize(s)
    d.cuGraphExecDestroy(run)
    d.cuGraphDestroy(g)
    d.checksum(p, 4096)
    d.cuMemFree_v2(p)


@case
def auto_free_on_launch(d):
    g, s = d.graph(), d.stream()
    node, p = d.alloc_node(g, 4096)
    d.memset_node(g, p, 4096, 9, [node])
    d.instantiate(g, 64)
    run = d.instantiate(g, 1)
    for _ in range(3):
        d.cuGraphLaunch(run, s)
    d.cuMemFreeAsync(p, s)
    d.cuGraphLaunch(run, s)
    d.cuStreamSynchronize(s)
    d.checksum(p, 4096)


@case
def allocation_freed_by_another_graph(d):
    producer, consumer, s = d.graph(), d.graph(), d.stream()
    _, p = d.alloc_node(producer, 4096)
    d.free_node(consumer, p)
    produce, consume = d.instantiate(producer), d.instantiate(consumer)
    for run in (consume, produce, consume, consume, produce, produce, consume):
        d.cuGraphLaunch(run, s)
    d.cuStreamSynchronize(s)


@case
def graph_addresses_are_reused_when_ordered(d):
    g = d.graph()
    node, first = d.alloc_node(g, 8 * MiB)
    free = d.free_node(g, first, [node])
    d.note("unordered reuses", int(d.alloc_node(g, 8 * MiB)[1]) == int(first))
    d.note("ordered reuses", int(d.alloc_node(g, 8 * MiB, [free])[1]) == int(first))
    d.note("other graph reuses", int(d.alloc_node(d.graph(), 8 * MiB)[1]) == int(first))


@case
def graph_memory_accounting(d):
    s = d.stream()

    def scratch_graph(size):
        g = d.graph()
        node, p = d.alloc_node(g, size)
        d.free_node(g, p, [node])
        return d.instantiate(g)

    first, second = scratch_graph(64 * MiB), scratch_graph(64 * MiB)
    d.graph_memory()
    for run in (first, second, scratch_graph(100 * MiB)):
        d.cuGraphLaunch(run, s)
        d.cuStreamSynchronize(s)
        d.graph_memory()
    d.cuDeviceGraphMemTrim(0)
    d.graph_memory()
    for attribute, value in ((0, 0), (1, 5), (1, 0), (2, 0), (3, 0)):
        d.cuDeviceSetGraphMemAttribute(0, attribute, u64(value))
    d.graph_memory()
    d.cuGraphUpload(first, s)
    d.cuStreamSynchronize(s)
    d.graph_memory()


@case
def solo_graph_out_of_memory(d):
    g = d.graph()
    d.alloc_node(g, 1 << 50)
    node, p = d.alloc_node(g, 200 * GiB)
    if node:
        d.free_node(g, p, [node])
        run = d.instantiate(g)
        if run:
            d.cuGraphLaunch(run, None)
    d.cuCtxSynchronize()


@case
def graph_memory_rounding(d):
    s = d.stream()
    shapes = [
        (1,),
        (2 * MiB,),
        (32 * MiB,),
        (32 * MiB + 1,),
        (1, 1, 1),
        (20 * MiB,) * 3,
        (MiB,) * 33,
        (4096,) * 40,
        (17 * MiB, 15 * MiB),
        (8 * MiB, 40 * MiB, 100 * MiB),
        (100 * MiB, 40 * MiB, 8 * MiB),
    ]
    d.quiet = True
    for sizes in shapes:
        for chained in (False, True):
            d.note("sizes, chained", (sizes[:3], len(sizes), chained))
            run_once(d, allocating(d, *sizes, chained=chained)[0], s)
            memory(d)
            d.cuDeviceGraphMemTrim(0)


@case
def graph_memory_unfreed(d):
    s = d.stream()
    (first, (p,), _), (second, (q,), _) = (allocating(d, 40 * MiB, freed=False) for _ in range(2))
    scratch = allocating(d, 8 * MiB)[0]
    steps = (
        lambda: d.cuGraphLaunch(first, s),
        lambda: d.cuGraphLaunch(second, s),
        lambda: d.cuDeviceGraphMemTrim(0),
        lambda: d.cuGraphLaunch(scratch, s),
        lambda: d.cuMemFreeAsync(p, s),
        lambda: d.cuDeviceGraphMemTrim(0),
        lambda: d.cuMemFree_v2(q),
        lambda: d.cuGraphLaunch(first, s),
        lambda: d.cuGraphLaunch(scratch, s),
        lambda: d.cuDeviceGraphMemTrim(0),
        lambda: d.cuGraphExecDestroy(first),
        lambda: d.cuMemFree_v2(p),
        lambda: d.cuDeviceGraphMemTrim(0),
    )
    for step in steps:
        step()
        d.cuStreamSynchronize(s)
        memory(d)


@case
def graph_memory_partly_freed(d):
    s = d.stream()
    for kept_first in (True, False):
        g = d.graph()
        made = [d.alloc_node(g, size) for size in ((4096, 100 * MiB) if kept_first else (100 * MiB, 4096))]
        kept, (node, p) = made if kept_first else made[::-1]
        d.free_node(g, p, [node])
        run_once(d, d.instantiate(g), s)
        memory(d)
        run_once(d, allocating(d, 64 * MiB)[0], s)
        memory(d)
        d.cuDeviceGraphMemTrim(0)
        memory(d)
        d.cuMemFree_v2(kept[1])
        memory(d)
        d.cuDeviceGraphMemTrim(0)
        memory(d)


@case
def graph_memory_on_two_streams(d):
    a, b = d.stream(), d.stream()
    first, second, third = (allocating(d, 64 * MiB)[0] for _ in range(3))
    for run, s in ((first, a), (second, b), (third, a), (first, b), (second, a), (third, d.stream())):
        run_once(d, run, s)
        memory(d)
    d.cuDeviceGraphMemTrim(0)
    memory(d)


@case
def graph_memory_while_running(d):
    a, b = d.stream(), d.stream()
    first, second, third = (allocating(d, 64 * MiB)[0] for _ in range(3))
    gate = d.hold(a)
    for run, s in ((first, a), (second, a), (third, b)):
        d.cuGraphLaunch(run, s)
        memory(d)
    d.cuStreamSynchronize(b)
    d.cuDeviceGraphMemTrim(0)
    memory(d)
    gate.set()
    d.cuCtxSynchronize()
    memory(d)
    d.cuDeviceGraphMemTrim(0)
    memory(d)


@case
def graph_memory_after_destroy(d):
    s = d.stream()
    run, _, g = allocating(d, 64 * MiB)
    run_once(d, run, s)
    d.cuGraphExecDestroy(run)
    memory(d)
    d.cuGraphDestroy(g)
    memory(d)
    d.cuCtxSynchronize()
    memory(d)
    run_once(d, allocating(d, 8 * MiB)[0], s)
    memory(d)
    for attribute in (1, 3):
        d.cuDeviceSetGraphMemAttribute(0, attribute, u64(0))
        memory(d)
    run_once(d, allocating(d, 8 * MiB)[0], s)
    memory(d)
    d.cuDeviceGraphMemTrim(0)
    memory(d)
    d.cuDeviceGraphMemTrim(3)
    d.cuDeviceGetGraphMemAttribute(3, 0, SIZE)
    d.cuDeviceGetGraphMemAttribute(0, 4, SIZE)
    d.cuDeviceGetGraphMemAttribute(0, 0, None)
    d.cuDeviceSetGraphMemAttribute(0, 1, None)
    d.cuDeviceSetGraphMemAttribute(3, 1, u64(0))


@case
def graph_memory_upload_and_auto_free(d):
    s = d.stream()
    run, (p,), _ = allocating(d, 40 * MiB, freed=False, flags=1)
    other = allocating(d, 40 * MiB, freed=False)[0]
    for function, subject in (
        ("cuGraphUpload", run),
        ("cuGraphUpload", other),
        ("cuMemFreeAsync", p),
        ("cuGraphLaunch", run),
        ("cuGraphLaunch", run),
        ("cuGraphUpload", run),
        ("cuGraphLaunch", other),
        ("cuGraphUpload", other),
        ("cuGraphLaunch", run),
    ):
        d.call(function, (subject, s))
        d.cuStreamSynchronize(s)
        memory(d)


@case
def solo_graph_memory_is_device_memory(d):
    def free():
        value = u64()
        d.lib.cuMemGetInfo_v2(C.byref(value), C.byref(u64()))
        return value.value

    s = d.stream()
    run_once(d, allocating(d, 1)[0], s)
    d.cuDeviceGraphMemTrim(0)
    start = free()
    run = allocating(d, 100 * MiB)[0]
    d.note("in use", start - free())
    run_once(d, run, s)
    d.note("in use", start - free())
    d.cuDeviceGraphMemTrim(0)
    d.note("in use", start - free())
    run_once(d, allocating(d, 50 * GiB)[0], s)
    d.alloc(50 * GiB)
    memory(d)


@case
def graph_auto_free_rules(d):
    s, producer, consumer = d.stream(), d.graph(), d.graph()
    (_, p), (_, q) = d.alloc_node(producer, 4096), d.alloc_node(producer, 4096)
    d.free_node(consumer, p)
    plain, consume = d.instantiate(producer), d.instantiate(consumer, 1)
    for run in (plain, consume, plain, consume):
        d.cuGraphLaunch(run, s)
    d.cuGraphExecDestroy(plain)
    again = d.instantiate(producer)
    d.cuGraphLaunch(again, s)
    d.cuGraphExecDestroy(again)
    d.cuGraphLaunch(d.instantiate(producer, 1), s)
    d.cuMemFreeAsync(q, s)
    d.cuMemFreeAsync(p, s)
    d.cuStreamSynchronize(s)
    d.instantiate(consumer)
    d.cuGraphClone(new("graph"), consumer)


def statistics(seed):
    def play(d):
        rng, runs, live = random.Random(seed), [], []
        streams = [d.stream() for _ in range(1 + seed % 2)]
        for _ in range(4):
            g, after, kept = d.graph(), [], []
            for _ in range(rng.choice((1, 1, 2, 3))):
                node, p = d.alloc_node(g, rng.choice((4096, 3 * MiB, 20 * MiB, 40 * MiB, 64 * MiB)), after)
                if rng.random() < 0.7:
                    node = d.free_node(g, p, [node])
                else:
                    kept.append(p)
                after = [node] if rng.random() < 0.5 else []
            runs.append((d.instantiate(g, 1), kept))
        for _ in range(20):
            step, s = rng.choice(["launch", "launch", "launch", "free", "trim"]), rng.choice(streams)
            if step == "launch":
                run, kept = rng.choice(runs)
                d.cuGraphLaunch(run, s)
                live += [p for p in kept if p not in live]
            elif step == "free" and live:
                d.cuMemFreeAsync(live.pop(rng.randrange(len(live))), s)
            else:
                d.cuDeviceGraphMemTrim(0)
            d.cuStreamSynchronize(s)
            memory(d)

    return play


CASES.update({f"graph_memory_random_{seed}": statistics(seed) for seed in range(8)})
