"""Stream capture."""

from driver import INT, NONZERO, G, new

from cases import case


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
