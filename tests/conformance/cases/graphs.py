"""Graphs and their executables."""

from driver import NONZERO, SIZE, new, struct

from cases import case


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
