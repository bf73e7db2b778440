"""Where a pool places allocations, when it reuses them, and when it gives memory back."""

import random
import threading
import time

from driver import INT, SIZE, MiB, i32, inside, new, u64

from cases import CASES, case

FOLLOW_EVENTS, OPPORTUNISTIC, INTERNAL, THRESHOLD, RESERVED, USED = 1, 2, 3, 4, 5, 7


class Watched:
    """A new pool whose allocations are logged with their distance from its first, and its reserved bytes."""

    def __init__(self, d, keep=False, rules=(1, 1, 1), **props):
        self.d, self.pool, self.origin = d, d.pool(**props), None
        for attribute, value in enumerate(rules, 1):
            if not value:
                d.cuMemPoolSetAttribute(self.pool, attribute, i32(0))
        if keep:
            d.cuMemPoolSetAttribute(self.pool, THRESHOLD, u64((1 << 64) - 1))

    def reserved(self):
        self.d.quiet = True
        value = self.d.cuMemPoolGetAttribute(self.pool, RESERVED, SIZE)
        self.d.quiet = False
        return value / MiB

    def show(self):
        self.d.note("reserved MiB", self.reserved())

    def take(self, size, stream):
        p = self.d.cuMemAllocFromPoolAsync(new("dev"), size, self.pool, stream)
        if p:
            self.origin = self.origin or int(p)
            self.d.note("offset MiB, bytes; reserved MiB", (*divmod(int(p) - self.origin, MiB), self.reserved()))
        return p


@case
def pool_places_in_order(d):
    s, w = d.stream(), Watched(d)
    for size in (1, 513, 256, 4096, 100000, MiB, 2 * MiB, 1, 3 * MiB + 1, 31 * MiB, 1, 64 * MiB, 512, 20 * MiB):
        w.take(size, s)
    d.note("first address % 32 MiB", w.origin % (32 * MiB))


def holes(d, unit, settle):
    s, w = d.stream(), Watched(d, keep=True)
    blocks = [w.take(n * unit, s) for n in (4, 1, 2, 1, 3, 1, 2, 1, 2, 1)]
    for i in (6, 0, 2, 8, 4):
        d.cuMemFreeAsync(blocks[i], s)
    if settle:
        d.cuStreamSynchronize(s)
    for n in (2, 2, 1, 3, 2, 1, 1, 1):
        w.take(n * unit, s)


@case
def pool_picks_among_pending_holes(d):
    holes(d, MiB, False)


@case
def pool_picks_among_settled_holes(d):
    holes(d, MiB, True)


@case
def pool_picks_among_small_holes(d):
    holes(d, 512, False)
    holes(d, 512, True)


@case
def pool_merges_neighbours(d):
    for settled in ((), (0,), (1,), (0, 2), (0, 1, 2)):
        s, w = d.stream(), Watched(d, keep=True)
        blocks = [w.take(8 * MiB, s) for _ in range(4)]
        for i in settled:
            d.cuMemFreeAsync(blocks[i], s)
        d.cuStreamSynchronize(s)
        for i in {0, 1, 2} - set(settled):
            d.cuMemFreeAsync(blocks[i], s)
        w.take(24 * MiB, s)


@case
def pool_extends_a_pending_free(d):
    for size, again in ((8, 16), (8, 40), (32, 40), (40, 64), (40, 100), (40, 8)):
        s, w = d.stream(), Watched(d)
        d.cuMemFreeAsync(w.take(size * MiB, s), s)
        w.take(again * MiB, s)
        w.take(MiB, s)


@case
def pool_prefers_pending_or_settled(d):
    for pending, settled in ((2, 4), (4, 2), (2, 2)):
        s, w = d.stream(), Watched(d, keep=True)
        blocks = [w.take(n * MiB, s) for n in (settled, 1, pending, 1)]
        d.cuMemFreeAsync(blocks[0], s)
        d.cuStreamSynchronize(s)
        d.cuMemFreeAsync(blocks[2], s)
        w.take(2 * MiB, s)
        w.take(2 * MiB, s)


@case
def pool_streams_share_a_chunk(d):
    a, b, w = d.stream(), d.stream(), Watched(d, rules=(1, 0, 0))
    gate = d.hold(a)
    first = w.take(MiB, a)
    w.take(MiB, b)
    w.take(MiB, a)
    d.cuMemFreeAsync(first, a)
    w.take(MiB, b)
    w.take(512, a)
    w.take(512, b)
    gate.set()
    d.cuCtxSynchronize()


@case
def pool_moves_idle_chunks(d):
    for settle in (False, True):
        s, w = d.stream(), Watched(d, keep=True)
        blocks = [w.take(32 * MiB, s) for _ in range(4)]
        d.cuMemFreeAsync(blocks[0], s)
        d.cuMemFreeAsync(blocks[2], s)
        if settle:
            d.cuStreamSynchronize(s)
        w.take(64 * MiB, s)
        w.take(32 * MiB, s)
        w.take(32 * MiB, s)


@case
def pool_refills_released_chunks(d):
    s, w = d.stream(), Watched(d)
    blocks = [w.take(n * MiB, s) for n in (16, 96, 16, 32, 40)]
    d.cuMemFreeAsync(blocks[1], s)
    d.cuMemFreeAsync(blocks[3], s)
    d.cuStreamSynchronize(s)
    w.show()
    for n in (10, 20, 20, 10, 30, 30):
        w.take(n * MiB, s)


@case
def pool_trims_which_chunks(d):
    s, w = d.stream(), Watched(d, keep=True)
    blocks = [w.take(32 * MiB, s) for _ in range(6)]
    for i in (2, 0, 4):
        d.cuMemFreeAsync(blocks[i], s)
    d.cuStreamSynchronize(s)
    d.cuMemPoolTrimTo(w.pool, 128 * MiB)
    for _ in range(3):
        w.take(32 * MiB, s)
    w = Watched(d, keep=True)
    d.cuMemFreeAsync(w.take(128 * MiB, s), s)
    d.cuStreamSynchronize(s)
    d.cuMemPoolTrimTo(w.pool, 32 * MiB)
    w.take(MiB, s)


def reuse(d, relation, limit):
    for rules in ((0, 0, 0), (1, 0, 0), (0, 1, 0), (0, 0, 1), (1, 1, 1)):
        a, b, event = d.stream(), d.stream(), d.event()
        w = Watched(d, keep=True, rules=rules, maxSize=limit)
        p = w.take(32 * MiB, a)
        d.cuStreamSynchronize(a)
        gate = d.hold(a) if relation in ("held", "event", "chain") else threading.Event()
        d.cuMemFreeAsync(p, a)
        if relation in ("event", "chain"):
            d.cuEventRecord(event, a)
            if relation == "chain":
                between = d.stream()
                d.cuStreamWaitEvent(between, event, 0)
                d.cuEventRecord(event, between)
            d.cuStreamWaitEvent(b, event, 0)
        elif relation == "waited":
            d.cuStreamSynchronize(a)
        elif relation == "queried":
            time.sleep(0.15)
            d.cuStreamQuery(a)
        elif relation == "finished":
            time.sleep(0.15)
        w.take(32 * MiB, b)
        if relation == "held":
            time.sleep(0.15)
            d.cuStreamQuery(b)
        gate.set()
        d.cuCtxSynchronize()


for _relation in ("held", "event", "chain", "waited", "queried", "finished"):
    CASES[f"pool_reuse_when_{_relation}"] = lambda d, r=_relation: reuse(d, r, 0)
    CASES[f"pool_reuse_at_limit_when_{_relation}"] = lambda d, r=_relation: reuse(d, r, 32 * MiB)


@case
def pool_reuse_order_of_preference(d):
    for size in (MiB, 8 * MiB):
        a, b, c, event, w = d.stream(), d.stream(), d.stream(), d.event(), Watched(d, keep=True)
        blocks = [w.take(size, a) for _ in range(8)]
        d.cuMemFreeAsync(blocks[0], a)
        d.cuStreamSynchronize(a)
        d.cuMemFreeAsync(blocks[2], c)
        gate = d.hold(a)
        d.cuMemFreeAsync(blocks[4], a)
        d.cuEventRecord(event, a)
        d.cuStreamWaitEvent(b, event, 0)
        d.cuMemFreeAsync(blocks[6], b)
        time.sleep(0.15)
        for _ in range(5):
            w.take(size, b)
        gate.set()
        d.cuCtxSynchronize()


@case
def pool_reuse_through_the_legacy_stream(d):
    blocking = d.stream(0)
    for first, second in ((blocking, None), (None, blocking)):
        w = Watched(d, rules=(1, 0, 0))
        p = w.take(32 * MiB, first)
        gate = d.hold(first)
        d.cuMemFreeAsync(p, first)
        w.take(32 * MiB, second)
        gate.set()
        d.cuCtxSynchronize()


@case
def pool_release_by_kind_of_wait(d):
    host, plain = d.pageable(64), d.alloc(64)
    waits = (
        lambda s, e: None,
        lambda s, e: d.cuStreamQuery(s),
        lambda s, e: d.cuEventQuery(e),
        lambda s, e: d.cuEventSynchronize(e),
        lambda s, e: d.cuStreamSynchronize(d.stream()),
        lambda s, e: d.cuStreamSynchronize(None),
        lambda s, e: d.cuCtxSynchronize(),
        lambda s, e: d.cuMemcpyDtoH_v2(host, plain, 64),
        lambda s, e: d.cuMemcpyDtoHAsync_v2(host, plain, 64, s),
        lambda s, e: d.cuMemFree_v2(d.alloc(4 * MiB)),
        lambda s, e: d.cuStreamDestroy_v2(s),
    )
    for wait in waits:
        s, event, w = d.stream(0), d.event(), Watched(d)
        d.cuMemFreeAsync(w.take(MiB, s), s)
        d.cuEventRecord(event, s)
        time.sleep(0.15)
        wait(s, event)
        w.show()
        d.cuMemPoolTrimTo(w.pool, 0)
        w.show()
        d.cuCtxSynchronize()
        w.show()


@case
def pool_release_through_another_stream(d):
    a, b, event, w = d.stream(), d.stream(), d.event(), Watched(d)
    first, second = w.take(32 * MiB, a), w.take(32 * MiB, a)
    d.cuMemFreeAsync(first, a)
    d.cuEventRecord(event, a)
    d.cuMemFreeAsync(second, a)
    d.cuStreamWaitEvent(b, event, 0)
    time.sleep(0.15)
    for wait in (
        lambda: d.cuStreamSynchronize(b),
        lambda: d.cuEventSynchronize(event),
        lambda: d.cuStreamSynchronize(a),
    ):
        wait()
        w.show()


@case
def pool_threshold_rounding_and_lowering(d):
    s, other, w = d.stream(), d.stream(), Watched(d, keep=True)
    d.cuMemFreeAsync(w.take(256 * MiB, s), s)
    d.cuStreamSynchronize(s)
    for threshold, wait in (
        (200, lambda: d.cuStreamSynchronize(s)),
        (170, lambda: d.cuStreamSynchronize(other)),
        (140, lambda: d.cuStreamQuery(s)),
        (100, lambda: d.cuEventSynchronize(d.event())),
        (70, lambda: d.cuCtxSynchronize()),
        (1, lambda: d.cuStreamSynchronize(None)),
    ):
        d.cuMemPoolSetAttribute(w.pool, THRESHOLD, u64(threshold * MiB))
        w.show()
        wait()
        w.show()
    d.cuMemFreeAsync(w.take(256 * MiB, s), s)
    d.cuStreamSynchronize(s)
    w.show()


@case
def pool_synchronous_free(d):
    s, w = d.stream(), Watched(d, rules=(0, 0, 0))
    first, second = w.take(32 * MiB, s), w.take(32 * MiB, s)
    d.cuStreamSynchronize(s)
    gate = d.hold(s)
    d.cuMemFree_v2(first)
    d.cuStreamQuery(s)
    d.pool_memory(w.pool)
    w.take(32 * MiB, d.stream())
    gate.set()
    d.cuMemFreeHost(second)
    d.cuMemFree_v2(second)
    w.show()
    d.cuStreamSynchronize(s)
    w.show()


@case
def pool_pointer_after_free(d):
    s, w = d.stream(), Watched(d, keep=True)
    p = w.take(1000, s)
    d.cuMemGetAddressRange_v2(inside(p, 1000), SIZE, p + 10)
    d.cuPointerGetAttribute(INT, 2, p + 1000)
    for attribute in (15, 18):
        d.cuPointerGetAttribute(SIZE, attribute, p)
    gate = d.hold(s)
    d.cuMemFreeAsync(p, s)
    d.cuPointerGetAttribute(INT, 2, p)
    gate.set()
    d.cuStreamSynchronize(s)
    d.cuPointerGetAttribute(INT, 2, p)
    d.cuMemGetAddressRange_v2(inside(p, 1000), SIZE, p)
    d.cuMemFree_v2(p)


@case
def pool_reuse_keeps_bytes(d):
    s, w = d.stream(), Watched(d, keep=True)
    p = w.take(4096, s)
    d.cuMemsetD8Async(p, 7, 4096, s)
    d.cuMemFreeAsync(p, s)
    p = w.take(4096, s)
    d.cuStreamSynchronize(s)
    d.checksum(p, 4096)


def layout(d, seed):
    """Random sizes on one stream, or on two that nothing orders, with every offset logged."""
    rng = random.Random(seed)
    streams, live = [d.stream() for _ in range(1 + seed // 6)], []
    w = Watched(d, keep=seed % 2, rules=(1, 0, 0))
    sizes = (
        (1, 700, 4096, 100000, MiB),
        (MiB, 3 * MiB, 7 * MiB, 12 * MiB, 20 * MiB),
        (4096, 3 * MiB, 20 * MiB, 40 * MiB, 70 * MiB),
    )[seed // 2 % 3]
    for _ in range(70):
        step, s = rng.choices(("alloc", "free", "wait"), (5, 4, 1))[0] if live else "alloc", rng.choice(streams)
        if step == "alloc":
            live.append((w.take(rng.choice(sizes), s), s))
        elif step == "free":
            d.cuMemFreeAsync(*live.pop(rng.randrange(len(live))))
        else:
            d.cuStreamSynchronize(s)
            w.show()


for _seed in range(12):
    CASES[f"pool_layout_{_seed}"] = lambda d, seed=_seed: layout(d, seed)
