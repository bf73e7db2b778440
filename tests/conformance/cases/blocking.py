"""Which calls make the host wait for a stream that is held up."""

import itertools

from driver import LEGACY, PER_THREAD, Copy2D, G, MiB, i32, new

from cases import case


def warm(d, stream, step):
    """The driver waits while it sets things up on first use, which is no rule of the call."""
    d.quiet = True
    step()
    d.cuCtxSynchronize()
    d.quiet = False
    d.waits(stream, step)


def copy_each_way(d, stream, copy, size=4096):
    kinds = [d.alloc(2 * size), d.pinned(2 * size), d.pageable(2 * size)]
    for dst, src in itertools.product(kinds, repeat=2):
        warm(d, stream, lambda dst=dst, src=src: copy(dst, src + size, size))


@case
def blocking_of_copies(d):
    copy_each_way(d, d.stream(0), d.cuMemcpy)


@case
def blocking_of_copies_beside_a_non_blocking_stream(d):
    copy_each_way(d, d.stream(1), d.cuMemcpy)


@case
def blocking_of_async_copies(d):
    s = d.stream()
    copy_each_way(d, s, lambda *args: d.cuMemcpyAsync(*args, s))


@case
def blocking_of_2d_copies(d):
    def shape(dst, src, size):
        return Copy2D(
            srcType=4, srcDevice=src, srcPitch=64, dstType=4, dstDevice=dst, dstPitch=64, width=32, height=size // 64
        )

    s = d.stream(0)
    copy_each_way(d, s, lambda *args: d.cuMemcpy2D_v2(shape(*args)))
    copy_each_way(d, s, lambda *args: d.cuMemcpy2DAsync_v2(shape(*args), s))


@case
def blocking_of_typed_copies(d):
    s, a, b, pinned, host = d.stream(0), d.alloc(64), d.alloc(64), d.pinned(64), d.pageable(64)
    for step in (
        lambda: d.cuMemcpyHtoD_v2(a, host, 64),
        lambda: d.cuMemcpyHtoD_v2(a, pinned, 64),
        lambda: d.cuMemcpyDtoD_v2(a, b, 64),
        lambda: d.cuMemcpyDtoD_v2(a, pinned, 64),
        lambda: d.cuMemcpyDtoH_v2(host, a, 0),
        lambda: d.cuMemcpyPeer(a, d.ctx, b, d.ctx, 64),
        lambda: d.cuMemcpyDtoH_v2_ptds(host, a, 64),
    ):
        warm(d, s, step)


@case
def blocking_of_fills(d):
    s, synchronous = d.stream(0), d.alloc(G)
    d.cuPointerSetAttribute(i32(1), 6, synchronous)
    for p in (d.alloc(4096), d.pinned(4096), synchronous):
        warm(d, s, lambda p=p: d.cuMemsetD8_v2(p, 1, 4096))
        warm(d, s, lambda p=p: d.cuMemsetD2D8_v2(p, 64, 1, 32, 4))
        warm(d, s, lambda p=p: d.cuMemsetD8Async(p, 1, 4096, s))
    warm(d, s, lambda: d.cuMemcpyDtoD_v2(synchronous, synchronous + 64, 64))


@case
def blocking_of_allocation_and_release(d):
    s, spare, event = d.stream(), d.stream(), d.event()
    p, pinned, registered, pooled = (
        d.alloc(64),
        d.pinned(64),
        d.registered(4096),
        d.cuMemAllocAsync(new("dev"), 64, spare),
    )
    d.cuCtxSynchronize()
    for step in (
        lambda: d.alloc(64),
        lambda: d.cuMemFree_v2(p),
        lambda: d.cuMemFree_v2(0),
        lambda: d.pinned(64),
        lambda: d.cuMemFreeHost(pinned),
        lambda: d.cuMemHostUnregister(registered),
        lambda: d.cuMemFree_v2(pooled),
        lambda: d.cuStreamDestroy_v2(spare),
        lambda: d.cuEventDestroy_v2(event),
    ):
        d.waits(s, step)


@case
def blocking_of_synchronisation(d):
    for held in (d.stream(0), d.stream(1), PER_THREAD, LEGACY):
        for step in (
            lambda: d.cuStreamSynchronize(None),
            lambda: d.cuStreamSynchronize(PER_THREAD),
            d.cuCtxSynchronize,
        ):
            d.waits(held, step)


@case
def blocking_across_contexts(d):
    s = d.stream(0)
    d.context()
    p, host = d.alloc(64), d.pageable(64)
    for step in (d.cuCtxSynchronize, lambda: d.cuMemcpyDtoH_v2(host, p, 64), lambda: d.cuCtxSynchronize_v2(d.ctx)):
        warm(d, s, step)


@case
def calls_that_wait_for_the_stream(d):
    a, b, host, other = d.alloc(4 * MiB), d.alloc(4 * MiB), d.pageable(4 * MiB), d.pageable(64)
    pinned, s = d.cuMemAllocHost_v2(new("host"), 4096), d.stream()
    spare, spare_host = d.alloc(64), d.cuMemAllocHost_v2(new("host"), 64)
    pooled = d.cuMemAllocAsync(new("dev"), 64, s)
    d.cuMemsetD8_v2(a, 0, 64)
    d.cuCtxSynchronize()
    steps = (
        (None, lambda: d.cuMemsetD8_v2(a, 0, 64)),
        (None, lambda: d.cuMemsetD8_v2(pinned, 0, 64)),
        (None, lambda: d.cuMemcpyDtoD_v2(a, b, 64)),
        (None, lambda: d.cuMemcpyDtoD_v2(a, pinned, 64)),
        (None, lambda: d.cuMemcpyDtoD_v2(pinned, a, 64)),
        (None, lambda: d.cuMemcpy(a, b, 64)),
        (None, lambda: d.cuMemcpyHtoD_v2(a, host, 64)),
        (None, lambda: d.cuMemcpyHtoD_v2(a, pinned, 64)),
        (None, lambda: d.cuMemcpyHtoD_v2(a, host, 0)),
        (None, lambda: d.cuMemcpy(other, host, 64)),
        (None, lambda: d.cuMemcpyPeer(a, d.ctx, b, d.ctx, 64)),
        (s, lambda: d.cuMemcpyAsync(other, host, 64, s)),
        (s, lambda: d.cuMemcpyAsync(pinned, host, 64, s)),
        (s, lambda: d.cuMemcpyAsync(pinned, pinned + 64, 64, s)),
        (s, lambda: d.cuMemcpyDtoHAsync_v2(host, a, 64, s)),
        (s, lambda: d.cuMemFree_v2(spare)),
        (s, lambda: d.cuMemFreeHost(spare_host)),
        (s, lambda: d.cuMemFree_v2(pooled)),
        (s, lambda: d.cuMemFree_v2(0)),
        (s, lambda: d.cuMemFree_v2(a + 8)),
        (s, lambda: d.alloc(64)),
    )
    for stream, step in steps:
        d.waits(stream, step)
        d.cuCtxSynchronize()
