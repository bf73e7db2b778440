"""Structures and steps that the cases on graphs share."""

import ctypes as C
import threading

from driver import INT, SIZE, Array, Copy3D, MemsetNode, MiB, new, struct, u64

HostNode = struct("fn userData")
BatchNode = struct("ctx count:i paramArray flags:i")
UpdateInfo = struct("result:i errorNode errorFromNode")
InstantiateParams = struct("flags uploadStream errorNode result:i")
EdgeData = struct("fromPort:b toPort:b type:b reserved:5")
AnyNodeV2 = struct("nodeType:i pad0:i pad1:i pad2:i first second rest:216 reserved2")
MemsetNodeV2 = struct("nodeType:i pad:12 dst pitch value:i elementSize:i width height ctx rest:192")
CopyNodeV2 = struct(
    "nodeType:i pad:12 flags:i reserved:i ctx srcX srcY srcZ srcLOD srcType:i srcHost srcDevice srcArray r0 srcPitch "
    "srcHeight dstX dstY dstZ dstLOD dstType:i dstHost dstDevice dstArray r1 dstPitch dstHeight width height depth "
    "rest:24"
)


def empty(d, g, after=()):
    return d.cuGraphAddEmptyNode(new("node"), g, list(after), len(after))


def callback(d, function):
    pointer = C.CFUNCTYPE(None, C.c_void_p)(function)
    d.keep.append(pointer)
    return d.name("function", C.cast(pointer, C.c_void_p).value)


def elsewhere(d, function):
    thread = threading.Thread(target=lambda: (d.cuCtxSetCurrent(d.ctx), function()))
    thread.start()
    thread.join()


def known(d, values):
    return [v if v in (0, 7) else d.refs.get(v, "unknown") for v in values]


def listed(d, function, subject, room, arrays=1, tail=()):
    """Calls a function that lists nodes. Slots that it leaves alone show as 7."""
    slots, count = [Array(u64, [7] * max(room, 1)) for _ in range(arrays)], u64(room)
    d.call(function, (subject, *slots, *tail, count))
    d.note("listed", [known(d, s.array) for s in slots])


def nodes_of(d, g):
    slots, count = (u64 * 64)(), u64(64)
    d.lib.cuGraphGetNodes(u64(int(g)), slots, C.byref(count))
    return [d.name("node", v) for v in slots[: count.value]]


def outline(d, g):
    nodes = nodes_of(d, g)
    for node in nodes:
        d.cuGraphNodeGetType(node, INT)
    count = d.cuGraphGetEdges_v2(g, None, None, None, SIZE)
    if count:
        listed(d, "cuGraphGetEdges_v2", g, count, 2, (None,))
    return nodes


def fields(d, params):
    values = {k: getattr(params, k) for k, _ in params._fields_}
    shown = {k: v if v < 1 << 32 else d.refs.get(v, "address") for k, v in values.items() if isinstance(v, int) and v}
    d.note("fields", shown)


def memory(d):
    values = [u64() for _ in range(4)]
    for attribute, value in enumerate(values):
        d.lib.cuDeviceGetGraphMemAttribute(0, attribute, C.byref(value))
    d.note("used, peak, reserved, peak in MiB", [v.value / MiB for v in values])


def run_once(d, run, s):
    d.cuGraphLaunch(run, s)
    d.cuStreamSynchronize(s)


def update(d, run, g):
    info = UpdateInfo(result=77)
    d.cuGraphExecUpdate_v2(run, g, info)
    d.note("update", [info.result, *known(d, (info.errorNode, info.errorFromNode))])


def fill(p, size=64, value=1, **changes):
    return MemsetNode(**{"dst": p, "value": value, "elementSize": 1, "width": size, "height": 1, **changes})


def copy(dst, src, size=64, **changes):
    line = {"srcType": 2, "srcDevice": src, "dstType": 2, "dstDevice": dst, "width": size, "height": 1, "depth": 1}
    return Copy3D(**{**line, **changes})


def add_fill(d, g, params, after=()):
    return d.cuGraphAddMemsetNode(new("node"), g, list(after), len(after), params, d.ctx)


def add_copy(d, g, params, after=()):
    return d.cuGraphAddMemcpyNode(new("node"), g, list(after), len(after), params, d.ctx)


def zeroed(d, size):
    p = d.alloc(size)
    d.cuMemsetD8_v2(p, 0, size)
    d.cuCtxSynchronize()
    return p


def allocating(d, *sizes, freed=True, chained=False, flags=0):
    """Returns an executable, its addresses and its graph."""
    g, after, pointers = d.graph(), [], []
    for size in sizes:
        node, p = d.alloc_node(g, size, after)
        pointers.append(p)
        node = d.free_node(g, p, [node]) if freed else node
        after = [node] if chained else []
    return d.instantiate(g, flags), pointers, g
