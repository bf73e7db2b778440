"""Copies and fills."""

import ctypes as C
import itertools
import zlib

from driver import LEGACY, PER_THREAD, Array, Copy2D, Copy3D, new, struct, u64

from cases import case


@case
def copy_bounds(d):
    a, b, host = d.alloc(1000), d.alloc(1000), d.pageable(4096)
    d.cuMemcpyHtoD_v2(a, host, 1000)
    d.cuMemcpyHtoD_v2(a, host, 1001)
    d.cuMemcpyHtoD_v2(a + 999, host, 2)
    d.cuMemcpyHtoD_v2(a, host, 0)
    d.cuMemcpyHtoD_v2(0, None, 0)
    d.cuMemcpyHtoD_v2(0, host, 4)
    d.cuMemcpyHtoD_v2(a, None, 4)
    d.cuMemcpyDtoH_v2(host, a + 500, 501)
    d.cuMemcpyDtoH_v2(None, a, 4)
    d.cuMemcpyDtoD_v2(b, a, 1000)
    d.cuMemcpyDtoD_v2(b + 1, a, 1000)
    d.cuMemcpyDtoD_v2(a, a, 1000)
    d.checksum(b, 1000)


@case
def copy_directions(d):
    a, b = d.alloc(4096), d.alloc(4096)
    pinned, host, other = d.cuMemAllocHost_v2(new("host"), 4096), d.pageable(8192), d.pageable(4096)
    d.cuMemcpy(a, host + 3, 4096)
    d.cuMemcpy(pinned, a, 4096)
    d.cuMemcpy(other, pinned, 4096)
    d.cuMemcpy(other, host, 100)
    d.cuMemcpy(b, other, 4096)
    d.checksum(b, 4096)
    d.cuMemcpyHtoD_v2(other, host, 16)
    d.cuMemcpyDtoH_v2(other, host, 16)
    d.cuMemcpyDtoD_v2(a, host, 16)
    d.cuMemcpyDtoD_v2(a, pinned, 16)
    d.cuMemcpyHtoD_v2(pinned, host, 16)
    d.cuMemcpyDtoH_v2(pinned, a, 4096)
    d.cuMemcpyHtoD_v2(d.alloc(8192), pinned, 4097)


@case
def memset_widths(d):
    p = d.alloc(1000)
    d.cuMemsetD8_v2(p, 7, 1000)
    d.cuMemsetD8_v2(p, 7, 1001)
    d.cuMemsetD16_v2(p + 2, 0x1234, 10)
    d.cuMemsetD16_v2(p + 1, 0x1234, 10)
    d.cuMemsetD32_v2(p + 100, 0xDEADBEEF, 10)
    d.cuMemsetD32_v2(p + 102, 1, 10)
    d.cuMemsetD32_v2(p, 1, 251)
    d.cuMemsetD32_v2(0, 1, 0)
    d.cuMemsetD8_v2(0, 1, 1)
    d.cuMemsetD8_v2(d.pageable(64), 1, 64)
    d.cuMemsetD8_v2(d.cuMemAllocHost_v2(new("host"), 64), 1, 64)
    d.cuMemsetD2D8_v2(p + 200, 100, 9, 30, 4)
    d.cuMemsetD2D8_v2(p, 10, 9, 30, 4)
    d.cuMemsetD2D8_v2(p, 100, 9, 30, 11)
    d.cuMemsetD2D32_v2(p + 600, 64, 0xA1B2C3D4, 5, 3)
    d.cuMemsetD2D32_v2(p + 600, 62, 1, 5, 3)
    d.checksum(p, 1000)


@case
def copy_2d_and_3d(d):
    p, host = d.alloc(8192), d.pageable(8192)
    d.cuMemsetD8_v2(p, 0, 8192)
    base = {
        "srcType": 1,
        "srcHost": host,
        "srcPitch": 100,
        "dstType": 2,
        "dstDevice": p,
        "dstPitch": 512,
        "width": 80,
        "height": 10,
    }
    for change in (
        {},
        {"srcX": 5, "srcY": 2, "dstX": 100, "dstY": 3},
        {"width": 101},
        {"srcX": 30},
        {"height": 17},
        {"width": 0},
        {"dstType": 0},
        {"dstType": 4, "dstX": 300},
        {"srcPitch": 0, "dstPitch": 0, "height": 1},
    ):
        d.cuMemcpy2D_v2(Copy2D(**{**base, **change}))
    d.checksum(p, 8192)
    base = dict(base, srcHeight=6, dstHeight=4, height=3, depth=3)
    for change in (
        {},
        {"srcZ": 1, "dstZ": 1, "dstY": 1, "dstX": 200},
        {"height": 5},
        {"depth": 5},
        {"depth": 0},
        {"srcLOD": 1},
    ):
        d.cuMemcpy3D_v2(Copy3D(**{**base, **change}))
    d.checksum(p, 8192)


Attributes = struct("order:i srcType:i srcId:i dstType:i dstId:i flags:i")
BatchCopy3D = struct(
    "srcType:i src srcRow srcLayer srcHint dstType:i dst dstRow dstLayer dstHint width height depth order:i flags:i"
)


def each_kind(d, size=1000):
    """Device, pinned, registered and pageable memory, each with a pattern of its own."""
    kinds, pattern = [d.alloc(size), d.pinned(size), d.registered(size), d.pageable(size)], d.pageable(size + 4)
    for shift, p in enumerate(kinds):
        d.cuMemcpy(p, pattern + shift, size)
    d.cuCtxSynchronize()
    return kinds


def copy_between_kinds(d, copy):
    """Each pair of kinds copies bytes that no other pair touches."""
    kinds = each_kind(d)
    for index, (dst, src) in enumerate(itertools.product(kinds, repeat=2)):
        copy(dst + index * 16, src + 500, 16)
    d.cuCtxSynchronize()
    readback = d.pageable(1000)
    for p in kinds:
        d.cuMemcpy(readback, p, 1000)
        d.note("crc32", zlib.crc32(C.string_at(int(readback), 1000)))


@case
def typed_copies_between_kinds(d):
    for function in (d.cuMemcpyHtoD_v2, d.cuMemcpyDtoH_v2, d.cuMemcpyDtoD_v2):
        copy_between_kinds(d, function)


@case
def async_copies_between_kinds(d):
    s = d.stream()
    for function in (d.cuMemcpyAsync, d.cuMemcpyHtoDAsync_v2, d.cuMemcpyDtoHAsync_v2, d.cuMemcpyDtoDAsync_v2):
        copy_between_kinds(d, lambda *args, function=function: function(*args, s))


@case
def memory_types_of_2d_copies(d):
    kinds, other = each_kind(d), d.alloc(1000)
    for p, kind in itertools.product(kinds, (1, 2, 4)):
        field, shape = "Host" if kind == 1 else "Device", {"srcPitch": 16, "dstPitch": 16, "width": 8, "height": 2}
        d.cuMemcpy2D_v2(Copy2D(srcType=kind, **{"src" + field: p}, dstType=2, dstDevice=other, **shape))
        d.cuMemcpy2D_v2(Copy2D(srcType=2, srcDevice=other, dstType=kind, **{"dst" + field: p}, **shape))


@case
def shapes_of_2d_copies(d):
    a, b, s = d.alloc(1000), d.alloc(1000), d.stream(0)
    d.cuMemcpyHtoD_v2(a, d.pageable(1000), 1000)
    base = {
        "srcType": 2,
        "srcDevice": a,
        "srcPitch": 100,
        "dstType": 2,
        "dstDevice": b,
        "dstPitch": 50,
        "width": 30,
        "height": 4,
    }
    for copy in (d.cuMemcpy2D_v2, d.cuMemcpy2DUnaligned_v2, lambda shape: d.cuMemcpy2DAsync_v2(shape, s)):
        d.cuMemsetD8_v2(b, 0, 1000)
        for change in (
            {},
            {"srcPitch": 33, "dstPitch": 31},
            {"srcX": 70, "srcY": 6},
            {"srcX": 71},
            {"srcY": 7},
            {"dstX": 21, "height": 1},
            {"dstPitch": 0},
            {"dstPitch": 10, "height": 1},
            {"height": 0},
            {"dstPitch": 0, "dstY": 1, "height": 1},
            {"srcPitch": 1 << 31, "height": 1},
            {"srcType": 3},
            {"srcType": 5},
            {"srcDevice": 0},
            {"srcDevice": 0, "width": 0},
            {"srcType": 0, "width": 0},
        ):
            copy(Copy2D(**base | change))
        copy(None)
        d.checksum(b, 1000)


@case
def shapes_of_3d_copies(d):
    a, b, s = d.alloc(1000), d.alloc(1000), d.stream(0)
    d.cuMemcpyHtoD_v2(a, d.pageable(1000), 1000)
    base = {
        "srcType": 2,
        "srcDevice": a,
        "srcPitch": 20,
        "srcHeight": 10,
        "dstType": 2,
        "dstDevice": b,
        "dstPitch": 16,
        "dstHeight": 4,
        "width": 10,
        "height": 3,
        "depth": 2,
    }
    for copy in (d.cuMemcpy3D_v2, lambda shape: d.cuMemcpy3DAsync_v2(shape, s)):
        d.cuMemsetD8_v2(b, 0, 1000)
        for change in (
            {},
            {"srcX": 10, "srcY": 7, "srcZ": 3, "dstZ": 4},
            {"srcX": 11},
            {"srcY": 8},
            {"srcZ": 4},
            {"dstHeight": 0},
            {"dstHeight": 0, "depth": 1},
            {"dstHeight": 2, "depth": 1},
            {"dstPitch": 0},
            {"dstHeight": 0, "depth": 1, "dstZ": 1},
            {"dstY": 2, "depth": 1},
            {"dstPitch": 0, "height": 1},
            {"dstPitch": 0, "height": 1, "depth": 1},
            {"height": 0},
            {"dstLOD": 1},
            {"r0": 1},
            {"r1": 1},
            {"dstType": 0, "depth": 0},
        ):
            copy(Copy3D(**base | change))
        copy(None)
        d.checksum(b, 1000)


@case
def peer_copies(d):
    a, pinned, host, s = d.alloc(1000), d.pinned(1000), d.pageable(1000), d.stream(0)
    d.cuMemcpyHtoD_v2(a, host, 1000)
    other, b = d.context(), d.alloc(1000)
    d.cuCtxPopCurrent_v2(None)
    for dst, dst_ctx, src, src_ctx, size in (
        (b, other, a, d.ctx, 1000),
        (b, other, a, d.ctx, 1001),
        (b, other, a, d.ctx, 0),
        (b, d.ctx, a, other, 8),
        (b, None, a, None, 8),
        (b, None, a, None, 0),
        (pinned, d.ctx, a, d.ctx, 8),
        (b, other, host, d.ctx, 8),
        (0, other, a, d.ctx, 8),
    ):
        d.cuMemcpyPeer(dst, dst_ctx, src, src_ctx, size)
        d.cuMemcpyPeerAsync(dst, dst_ctx, src, src_ctx, size, s)
    base = {
        "srcType": 2,
        "srcDevice": a,
        "r0": d.ctx,
        "srcPitch": 20,
        "srcHeight": 10,
        "dstType": 2,
        "dstDevice": b,
        "r1": other,
        "dstPitch": 16,
        "dstHeight": 4,
        "width": 10,
        "height": 3,
        "depth": 2,
    }
    for change in ({}, {"r0": 0, "r1": 0}, {"srcZ": 4}, {"srcType": 1, "srcHost": host}, {"depth": 0}):
        d.cuMemcpy3DPeer(Copy3D(**base | change))
        d.cuMemcpy3DPeerAsync(Copy3D(**base | change), s)
    d.cuCtxSynchronize()
    d.cuCtxSynchronize_v2(other)
    d.checksum(b, 1000)


@case
def batched_copies(d):
    s, out, sources = d.stream(), d.alloc(1000), each_kind(d)
    d.cuMemsetD8Async(out, 0, 1000, s)

    def batch(attributes, starts, sizes=(10, 20, 30, 40), stream=s):
        given = Array(Attributes, [Attributes(**fields) for fields in attributes])
        targets = [out + 100 * i for i in range(4)]
        d.cuMemcpyBatchAsync_v2(targets, sources, list(sizes), len(sizes), given, starts, len(starts), stream)
        d.cuCtxSynchronize()

    for order in range(5):
        batch([{"order": order}], [0])
    for fields in ({"flags": 1}, {"flags": 2}, {"srcType": 1, "srcId": 5}, {"dstType": 9}):
        batch([dict(order=1, **fields)], [0])
    for starts in ([0, 2], [1, 2], [0, 0], [0, 4], [2, 0], []):
        batch([{"order": 1}, {"order": 3}], starts)
    for stream in (None, LEGACY, PER_THREAD):
        batch([{"order": 1}], [0], stream=stream)
    for sizes in ((), (50, 0), (1001,)):
        batch([{"order": 1}], [0], sizes)
    d.checksum(out, 400)


@case
def batched_copies_name_the_failing_one(d):
    s, a, b = d.stream(), d.alloc(1000), d.alloc(1000)
    d.cuMemsetD8Async(a, 1, 1000, s)
    d.cuMemsetD8Async(b, 0, 1000, s)
    for sizes, order in (([10, 501], 1), ([20, 0], 1), ([10, 10], 0), ([5, 5], 1)):
        failed = u64(77)
        d.cuMemcpyBatchAsync([b, b + 500], [a, a], sizes, 2, Attributes(order=order), [0], 1, failed, s)
        d.cuStreamSynchronize(s)
        d.checksum(b, 1000)


@case
def batched_3d_copies(d):
    s, a, b = d.stream(), d.alloc(1000), d.alloc(1000)
    d.cuMemcpyHtoDAsync_v2(a, d.pageable(1000), 1000, s)
    d.cuMemsetD8Async(b, 0, 1000, s)
    base = {
        "srcType": 1,
        "src": a,
        "srcRow": 20,
        "srcLayer": 5,
        "dstType": 1,
        "dst": b,
        "width": 10,
        "height": 3,
        "depth": 2,
        "order": 1,
    }
    for change in (
        {},
        {"dst": b + 100, "dstRow": 16, "dstLayer": 4},
        {"dst": b + 300, "srcRow": 0, "srcLayer": 0},
        {"srcRow": 9},
        {"srcLayer": 2},
        {"width": 0},
        {"depth": 0},
        {"order": 0},
        {"srcType": 0},
        {"flags": 2},
        {"dst": b + 941},
    ):
        d.cuMemcpy3DBatchAsync_v2(1, BatchCopy3D(**base | change), 0, s)
    d.cuMemcpy3DBatchAsync_v2(1, BatchCopy3D(**base), 1, s)
    d.cuMemcpy3DBatchAsync_v2(0, BatchCopy3D(**base), 0, s)
    d.cuMemcpy3DBatchAsync_v2(1, BatchCopy3D(**base), 0, None)
    d.cuCtxSynchronize()
    d.checksum(b, 1000)


@case
def shapes_of_fills(d):
    p, s = d.alloc(1000), d.stream(0)
    for bits, (suffix, *stream) in itertools.product((8, 16, 32), (("_v2",), ("Async", s))):
        size, value = bits // 8, 0xA1B2C3D4 >> (32 - bits)
        d.cuMemsetD8_v2(p, 0, 1000)
        for at, count in ((8, 3), (1, 0), (1, 1), (996, 4 // size), (996, 4 // size + 1), (1000, 0)):
            d.call(f"cuMemsetD{bits}{suffix}", (p + at, value, count, *stream))
        for at, pitch, width, height in (
            (100, 40, 5, 3),
            (301, 40, 5, 3),
            (400, 41, 5, 3),
            (500, 41, 5, 1),
            (600, 0, 5, 1),
            (640, 4, 5, 1),
            (700, 0, 5, 2),
            (1, 3, 0, 3),
            (1, 3, 5, 0),
            (896, 100, 4 // size, 2),
            (896, 100, 4 // size + 1, 2),
        ):
            d.call(f"cuMemsetD2D{bits}{suffix}", (p + at, pitch, value, width, height, *stream))
        d.checksum(p, 1000)


@case
def fills_of_each_kind(d):
    s = d.stream()
    for p in each_kind(d):
        d.cuMemsetD32Async(p, 7, 250, s)
        d.cuMemsetD32Async(p, 7, 251, s)
        d.cuMemsetD2D16Async(p, 100, 9, 10, 3, s)
        d.cuStreamSynchronize(s)
        d.checksum(p, 1000)


@case
def copy_kind_corners(d):
    a, b, host = d.alloc(4096), d.alloc(4096), d.pageable(4096)
    pinned = d.cuMemAllocHost_v2(new("host"), 4096)
    d.cuMemcpyHtoD_v2(a, b, 16)
    d.cuMemcpyDtoH_v2(a, b, 16)
    d.cuMemcpyDtoH_v2(host, pinned, 16)
    d.cuMemcpy(0, host, 4)
    d.cuMemcpy(host, 0, 4)
    d.cuMemcpy(0, 0, 0)
    d.cuMemcpy(host, pinned + 4000, 100)
    d.cuMemsetD16_v2(a + 1, 0, 0)
    d.cuMemsetD2D8_v2(a, 0, 1, 16, 1)
    d.cuMemsetD2D8_v2(a, 0, 1, 16, 2)
    d.cuMemsetD2D8_v2(a, 8, 1, 16, 0)
    d.cuMemsetD2D8_v2(0, 8, 1, 0, 4)
    d.cuMemsetD2D32_v2(a, 7, 1, 16, 1)
    d.cuMemcpy2D_v2(None)
    d.cuMemcpy3D_v2(None)
    base = {
        "srcType": 2,
        "srcDevice": a,
        "srcPitch": 100,
        "dstType": 2,
        "dstDevice": b,
        "dstPitch": 128,
        "width": 80,
        "height": 4,
    }
    changes = (
        {},
        {"srcPitch": 0},
        {"srcPitch": 10, "height": 1},
        {"srcPitch": 0, "srcX": 8, "height": 1},
        {"srcPitch": 0, "srcY": 1, "height": 1},
        {"srcPitch": 100, "srcX": 50, "height": 1},
        {"srcPitch": 1 << 31, "height": 1},
        {"srcType": 1, "srcHost": a},
        {"srcDevice": host},
        {"srcType": 4, "srcDevice": host},
        {"srcDevice": pinned},
        {"srcType": 1, "srcHost": host, "dstType": 1, "dstHost": pinned},
        {"srcType": 0, "width": 0},
        {"srcDevice": 0, "height": 0},
        {"srcType": 5},
        {"srcType": 1},
    )
    for change in changes:
        d.cuMemcpy2D_v2(Copy2D(**{**base, **change}))
    base = dict(base, srcHeight=4, dstHeight=4, depth=2)
    for change in (
        {},
        {"srcHeight": 0},
        {"srcHeight": 0, "depth": 1},
        {"srcHeight": 2, "depth": 1},
        {"srcY": 1},
        {"srcY": 1, "depth": 1},
        {"srcHeight": 0, "srcZ": 1, "depth": 1},
        {"srcHeight": 0, "srcY": 1, "depth": 1},
        {"srcPitch": 0, "height": 1},
        {"srcPitch": 0, "depth": 1},
        {"srcPitch": 0, "height": 1, "depth": 1},
        {"srcPitch": 10, "height": 1, "depth": 1},
        {"r0": 1},
        {"srcType": 0, "depth": 0},
        {"srcType": 1, "srcHost": a},
    ):
        d.cuMemcpy3D_v2(Copy3D(**{**base, **change}))
    for change in ({}, {"r0": d.ctx, "r1": d.ctx}):
        d.cuMemcpy3DPeer(Copy3D(**{**base, **change}))
    d.cuCtxSynchronize()


@case
def batched_copy_arguments(d):
    a, b, host, s = d.alloc(4096), d.alloc(4096), d.pageable(4096), d.stream()
    d.cuMemsetD8_v2(a, 0, 4096)
    d.cuMemsetD8_v2(b, 3, 4096)
    d.cuCtxSynchronize()

    def batch(sizes=(100, 200), orders=(1,), starts=(0,), stream=s, count=2, flags=0):
        attributes = Array(Attributes, [Attributes(order=order, flags=flags) for order in orders])
        d.cuMemcpyBatchAsync_v2(
            [a, a + 1000], [host, b], list(sizes), count, attributes, list(starts), len(orders), stream
        )
        d.cuCtxSynchronize()

    batch(sizes=(100, 4000))
    d.checksum(a, 4096)
    for change in (
        {},
        {"sizes": (0, 5)},
        {"orders": (0,)},
        {"orders": (4,)},
        {"orders": (2, 3), "starts": (0, 1)},
        {"starts": (1,)},
        {"orders": (1, 1), "starts": (0, 0)},
        {"orders": (1, 1), "starts": (0, 2)},
        {"orders": (), "starts": ()},
        {"stream": None},
        {"stream": 2},
        {"count": 0},
        {"flags": 1},
        {"flags": 2},
    ):
        batch(**change)
    d.checksum(a, 4096)
    base = {
        "srcType": 1,
        "src": host,
        "srcRow": 50,
        "dstType": 1,
        "dst": a + 2000,
        "dstRow": 64,
        "dstLayer": 4,
        "width": 40,
        "height": 3,
        "depth": 2,
        "order": 1,
    }
    for change in (
        {},
        {"srcRow": 0},
        {"srcRow": 10},
        {"dstLayer": 2},
        {"width": 0},
        {"order": 0},
        {"srcType": 0},
        {"depth": 20},
    ):
        d.cuMemcpy3DBatchAsync_v2(1, BatchCopy3D(**{**base, **change}), 0, s)
    d.cuMemcpy3DBatchAsync_v2(1, BatchCopy3D(**base), 1, s)
    d.cuMemcpy3DBatchAsync_v2(0, BatchCopy3D(**base), 0, s)
    d.cuMemcpy3DBatchAsync_v2(1, BatchCopy3D(**base), 0, None)
    d.cuCtxSynchronize()
    d.checksum(a, 4096)
