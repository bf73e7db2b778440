"""The addresses that allocation nodes get."""

import random

from driver import INT, SIZE, GiB, MiB, inside

from cases import CASES, case
from cases.graph_steps import empty, memory, run_once


class Placer:
    """Adds allocation nodes to a graph, and notes which earlier ones each overlaps."""

    def __init__(self, d):
        self.d, self.g, self.made = d, d.graph(), []

    def alloc(self, size, after=()):
        node, p = self.d.alloc_node(self.g, size, after)
        at = int(p)
        self.d.note(f"{p} overlaps", [(q, at - int(q)) for q, n in self.made if at < int(q) + n and int(q) < at + size])
        self.made.append((p, size))
        return node, p

    def free(self, made, after=()):
        return self.d.free_node(self.g, made[1], [made[0], *after])

    def scratch(self, size, after=()):
        return self.free(self.alloc(size, after))


@case
def graph_reuse_by_size(d):
    sizes = (256, 4096, MiB, 2 * MiB, 3 * MiB, 8 * MiB, 32 * MiB, 40 * MiB)
    d.quiet = True
    for first in sizes:
        for second in sizes:
            d.note("sizes", (first, second))
            g = Placer(d)
            g.alloc(second, [g.scratch(first)])


@case
def graph_reuse_splits(d):
    for unit in (512, 4096, MiB, 2 * MiB, 32 * MiB):
        g = Placer(d)
        free = g.scratch(4 * unit)
        for size in (unit, 2 * unit, 2 * unit, unit, unit):
            g.alloc(size, [free])


@case
def graph_reuse_merges(d):
    for unit in (4096, 2 * MiB, 32 * MiB):
        for follows in ((0, 1), (1, 2), (0, 2), (0,), (0, 1, 2)):
            g = Placer(d)
            made = [g.alloc(unit) for _ in range(4)]
            frees = [g.free(m) for m in made[:3]]
            g.alloc(2 * unit, [frees[i] for i in follows])


@case
def graph_reuse_choice(d):
    for sizes in ((8, 4, 2), (2, 4, 8), (4, 4, 4), (4, 8, 4)):
        for order in ((0, 1, 2), (2, 1, 0)):
            g = Placer(d)
            made = [(g.alloc(size * MiB), g.alloc(2 * MiB))[0] for size in sizes]
            frees = [g.free(made[i]) for i in order]
            for size in (2, 4, 2):
                g.alloc(size * MiB, frees)


@case
def graph_reuse_through_edges(d):
    g = Placer(d)
    free = g.scratch(8 * MiB)
    g.alloc(8 * MiB, [empty(d, g.g, [empty(d, g.g, [free])])])
    g = Placer(d)
    free, late = g.scratch(8 * MiB), empty(d, g.g)
    d.cuGraphAddDependencies_v2(g.g, [free], [late], None, 1)
    g.alloc(8 * MiB, [late])
    g = Placer(d)
    first = g.scratch(8 * MiB)
    second = g.scratch(8 * MiB, [first])
    g.alloc(8 * MiB, [first])
    g.alloc(8 * MiB, [second])
    g = Placer(d)
    _, p = d.alloc_node(d.graph(), 8 * MiB)
    g.made.append((p, 8 * MiB))
    g.alloc(8 * MiB, [d.free_node(g.g, p)])
    g = Placer(d)
    _, p = g.alloc(8 * MiB)
    g.alloc(8 * MiB, [d.free_node(g.g, p)])


@case
def graph_reused_address_frees(d):
    g, s = Placer(d), d.stream()
    first = g.alloc(8 * MiB)
    node, p = g.alloc(4 * MiB, [g.free(first)])
    d.memset_node(g.g, p, 8 * MiB, 1, [node])
    d.memset_node(d.graph(), p, 8 * MiB, 1)
    d.cuMemGetAddressRange_v2(inside(p, 8 * MiB), SIZE, p)
    d.free_node(d.graph(), p)
    d.free_node(g.g, p, [node])
    g = Placer(d)
    node, p = g.alloc(4 * MiB, [g.scratch(8 * MiB)])
    run_once(d, d.instantiate(g.g), s)
    d.cuMemGetAddressRange_v2(inside(p, 8 * MiB), SIZE, p)
    d.cuMemFree_v2(p)


@case
def graph_layout(d):
    d.quiet = True
    base = None
    for _ in range(2):
        g = d.graph()
        for size in (1, 1, 513, 4096, 70000, MiB, 1, 2 * MiB, 3 * MiB, 1, 31 * MiB, 33 * MiB, 1, 100 * MiB, 1):
            p = int(d.alloc_node(g, size)[1])
            base = base or p
            d.note(f"{size} bytes at", p - base)
    d.note("base % 32 MiB", base % (32 * MiB))


def random_placement(seed):
    def play(d):
        rng, g, nodes, live, base = random.Random(seed), d.graph(), [], [], None
        sizes = ((2, 4, 6, 8), (0.25, 0.5, 1, 3), (1, 8, 20, 40, 64))[seed % 3]
        d.quiet = True
        for _ in range(40):
            after = rng.sample(nodes[-4:], min(len(nodes), rng.choice((0, 1, 1, 2, 2))))
            if live and rng.random() < 0.45:
                owner, p = live.pop(rng.randrange(len(live)))
                after = after if owner in after else [owner, *after]
                node = d.free_node(g, p, after)
                d.note(f"{node} after {after} frees", owner)
            else:
                size = rng.choice(sizes)
                node, p = d.alloc_node(g, int(size * MiB), after)
                base = base or int(p)
                live.append((node, p))
                d.note(f"{node} after {after} takes {size} MiB at", (int(p) - base) / MiB)
            nodes.append(node)
        run_once(d, d.instantiate(g), None)
        memory(d)

    return play


CASES.update({f"graph_layout_random_{seed}": random_placement(seed) for seed in range(9)})


@case
def graph_address_before_launch(d):
    g, s = d.graph(), d.stream()
    node, p = d.alloc_node(g, 5000)
    d.describe(p + 8, p, 5000)
    d.cuMemGetAddressRange_v2(inside(p, 5000), SIZE, p + 8)
    d.cuMemFree_v2(p)
    d.free_node(g, p, [node])
    run = d.instantiate(g)
    d.cuPointerGetAttribute(INT, 2, p)
    run_once(d, run, s)
    d.describe(p + 8, p, 5000)
    d.cuMemFree_v2(p)
    d.cuMemFreeAsync(p, s)
    d.memset_node(d.graph(), p, 64, 1)
    d.cuGraphExecDestroy(run)
    d.cuGraphDestroy(g)
    d.cuPointerGetAttribute(INT, 2, p)
    d.memset_node(d.graph(), p, 64, 1)
    d.free_node(d.graph(), p)


@case
def graph_free_after_owner_is_gone(d):
    for launched in (False, True):
        g, s, early = d.graph(), d.stream(), d.graph()
        _, p = d.alloc_node(g, 4096)
        d.free_node(early, p)
        run = d.instantiate(g)
        if launched:
            run_once(d, run, s)
        d.cuGraphDestroy(g)
        d.free_node(d.graph(), p)
        d.cuGraphExecDestroy(run)
        d.free_node(d.graph(), p)
        consume = d.instantiate(early)
        if consume:
            run_once(d, consume, s)
    g, other = d.graph(), d.graph()
    node, p = d.alloc_node(g, 4096)
    d.free_node(other, p)
    d.cuGraphDestroy(other)
    d.free_node(g, p, [node])


@case
def solo_graph_allocation_limits(d):
    for size in (70, 79, 80, 100, 150, 158, 159, 160, 170):
        g = d.graph()
        d.alloc_node(g, size * GiB)
        d.cuGraphDestroy(g)
    g = d.graph()
    for _ in range(6):
        d.alloc_node(g, 50 * GiB)
    d.alloc_node(d.graph(), 50 * GiB)
    run = d.instantiate(g)
    if run:
        d.cuGraphUpload(run, None)
        d.cuGraphLaunch(run, None)
    d.cuCtxSynchronize()
    memory(d)
