"""Copies and fills."""

from driver import Copy2D, Copy3D, new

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
