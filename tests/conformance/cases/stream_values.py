"""Stream memory operations: writing a value, and waiting for one."""

import ctypes as C

from driver import NONZERO, Array, G, Ref, new, raw, struct, u64

from cases import case

WAIT_32, WRITE_32, FLUSH, WAIT_64, WRITE_64, BARRIER = range(1, 7)
GEQ, EQ, AND, NOR = range(4)
Operation = struct("operation:i address value flags:i alias pad")


@case
def write_values(d):
    s = d.stream()
    for p in (d.alloc(64), d.pinned(64), d.registered(4096), d.mapped(G), d.cuMemAllocAsync(new("dev"), 64, s)):
        d.cuMemsetD8Async(p, 0, 64, s)
        d.cuStreamWriteValue32_v2(s, p + 4, 0xAABBCCDD, 0)
        if d.cuStreamWriteValue64_v2(s, p + 8, 0x1122334455667788, 1):
            d.cuStreamWaitValue32_v2(s, p + 12, 0x11223344, EQ)
        d.cuStreamSynchronize(s)
        d.checksum(p, 64)


@case
def first_generation_of_values(d):
    s, p = d.stream(), d.pinned(64)
    C.memset(int(p), 0, 64)
    for function in ("cuStreamWriteValue32", "cuStreamWriteValue64", "cuStreamWaitValue32", "cuStreamWaitValue64"):
        d.call(function, (s, p, 0, 0))
    d.cuStreamBatchMemOp(s, 1, Operation(operation=WRITE_32, address=p), 0)
    d.cuStreamSynchronize(s)


@case
def wait_conditions(d):
    s, p = d.stream(), d.pinned(64)
    cell = u64.from_address(int(p))
    for bits, condition, value, start, release in (
        (32, GEQ, 5, 4, 6),
        (32, GEQ, 0xFFFFFFFE, 1, 0xFFFFFFFE),
        (32, GEQ, 1, 0x90000000, 1),
        (32, EQ, 5, 6, 5),
        (32, AND, 6, 9, 4),
        (32, NOR, 0xFFFFFFF0, 0xF, 7),
        (64, GEQ, 1 << 32, 5, 1 << 33),
        (64, GEQ, 1, 3 << 62, 1),
        (64, EQ, 5, 5 + (1 << 32), 5),
    ):
        cell.value = start
        d.note("memory", start)
        try:
            d.call(f"cuStreamWaitValue{bits}_v2", (s, p, value, condition))
            d.settled([s])
        finally:
            cell.value = release
        d.cuStreamSynchronize(s)


@case
def batched_values(d):
    s, p = d.stream(), d.alloc(64)
    d.cuMemsetD8Async(p, 0, 64, s)
    batch = [
        Operation(operation=WRITE_32, address=p, value=7),
        Operation(operation=WAIT_32, address=p, value=7),
        Operation(operation=BARRIER),
        Operation(operation=WRITE_64, address=p + 8, value=1 << 40),
        Operation(operation=WAIT_64, address=p + 8, value=1 << 40, flags=EQ),
    ]
    d.cuStreamBatchMemOp_v2(s, 5, Array(Operation, batch), 0)
    d.cuStreamBatchMemOp_v2(s, 1, batch[0], 1)
    d.cuStreamBatchMemOp_v2(s, 0, batch[0], 0)
    d.cuStreamBatchMemOp_v2(s, 0, None, 0)
    for operation in (0, FLUSH, 99):
        pair = [Operation(operation=WRITE_32, address=p + 32, value=operation + 1), Operation(operation=operation)]
        d.cuStreamBatchMemOp_v2(s, 2, Array(Operation, pair), 0)
    many = Array(Operation, [batch[0]] * 300)
    for count in (255, 256, 257):
        d.cuStreamBatchMemOp_v2(s, count, Ref("writes", raw(many)), 0)
    d.cuStreamSynchronize(s)
    d.checksum(p, 64)
    d.cuStreamBatchMemOp_v2(s, 1, None, 0)


@case
def value_arguments(d):
    """Under a capture that is never launched, where a bad address cannot reach the device."""
    s, p, host = d.stream(), d.alloc(1000), d.pageable(64)
    for function in (
        "cuStreamWriteValue32_v2",
        "cuStreamWriteValue64_v2",
        "cuStreamWaitValue32_v2",
        "cuStreamWaitValue64_v2",
    ):
        for address, flags in (
            (p, 0),
            (p + 2, 0),
            (p + 4, 0),
            (p + 1000, 0),
            (0, 0),
            (host, 0),
            (p, 2),
            (p, 4),
            (p, 1 << 30),
        ):
            assert d.cuStreamBeginCapture_v2(s, 2)
            d.call(function, (s, address, 0, flags))
            d.cuStreamEndCapture(s, NONZERO)


@case
def stream_memory_operations(d):
    s, p, _host = d.stream(), d.alloc(64), d.pageable(64)
    d.cuMemsetD8Async(p, 0, 64, s)
    for at, flags in ((p, 0), (p + 4, 1), (p + 48, 2)):
        d.cuStreamWriteValue32_v2(s, at, 7, flags)
    d.cuStreamWriteValue64_v2(s, p + 8, 1 << 40, 0)
    for at, value, flags in ((p, 7, 0), (p, 7, 1), (p, 1, 2), (p, 0, 3), (p, 7, 4), (p, 7, 1 << 30)):
        d.cuStreamWaitValue32_v2(s, at, value, flags)
    d.cuStreamWaitValue64_v2(s, p + 8, 1 << 40, 1)
    write = Operation(operation=2, address=p + 32, value=9)
    for operations in (
        [write, Operation(operation=1, address=p + 32, value=9, flags=1)],
        [Operation(operation=3)],
        [Operation(operation=6)],
        [Operation(operation=6, address=0)],
        [Operation(operation=0)],
        [Operation(operation=2, address=p + 40, value=5), Operation(operation=99)],
    ):
        d.cuStreamBatchMemOp_v2(s, len(operations), Array(Operation, operations), 0)
    d.cuStreamBatchMemOp_v2(s, 0, write, 0)
    d.cuStreamBatchMemOp_v2(s, 1, None, 0)
    d.cuStreamBatchMemOp_v2(s, 1, write, 1)
    many = Array(Operation, [write] * 257)
    for count in (255, 256, 257):
        d.cuStreamBatchMemOp_v2(s, count, Ref("operations", C.addressof(many.array)), 0)
    d.cuStreamSynchronize(s)
    d.checksum(p, 64)
    d.cuStreamWriteValue32(s, p, 7, 0)
    d.cuStreamWaitValue32(s, p, 7, 0)
