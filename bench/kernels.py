"""Each built-in kernel, launched and waited for from Python, beside the same NumPy operation.

Prints one JSON object per line. With arguments, such as `copy gather`, runs only those kernels.
"""

import argparse
import json
import math
import timeit
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import emdev
from emdev import types

KIB, MIB = 1 << 10, 1 << 20
LARGE = 256 * MIB
SMALL = [64 * KIB, 200 * KIB, 300 * KIB, MIB, 4 * MIB, 24 * MIB]
CACHE_LINE = 64

device = emdev.Device("generic")
random = np.random.default_rng(0)


class Case(NamedTuple):
    """Statements over `names`, in which NumPy's arrays are d, s and i, and the device's are dst, src and index."""

    label: str
    ours: str
    peers: dict[str, str]  # the fastest counts
    names: dict[str, Any]
    nbytes: int  # that memory must deliver and take
    is_sum: bool = False


def values(count: int, dtype: np.dtype[Any]) -> NDArray[Any]:
    sample = random.uniform(0, 100, min(count, 100_003)).astype(np.float32)
    return np.resize(sample.astype(dtype), count)


def place(data: NDArray[Any], offset: int) -> tuple[NDArray[Any], emdev.Array]:
    """The data for NumPy and on the device, both starting `offset` elements past a page boundary."""
    raw = np.empty(data.nbytes + offset * data.itemsize + 4096, np.uint8)
    start = -raw.ctypes.data % 4096 + offset * data.itemsize
    host = raw[start : start + data.nbytes].view(data.dtype).reshape(data.shape)
    host[...] = data
    array = device.empty(data.size + offset, data.dtype)[offset:].reshape(data.shape)
    array.write(host)
    return host, array


def operands(dst: NDArray[Any], src: NDArray[Any], odd: bool) -> dict[str, Any]:
    names: dict[str, Any] = {"np": np, "emdev": emdev, "device": device}
    names["d"], names["dst"] = place(dst, 3 * odd)
    names["s"], names["src"] = place(src, 1 * odd)
    return names


def length(nbytes: int, itemsize: int, odd: bool) -> int:
    return nbytes // itemsize + 13 * odd


ASSIGN = {"numpy.copyto": "np.copyto(d, s, 'unsafe')", "numpy assignment": "d[...] = s"}


def copy(dtype: np.dtype[Any], nbytes: int, odd: bool) -> Case:
    src = values(length(nbytes, dtype.itemsize, odd), dtype)
    names = operands(np.zeros_like(src), src, odd)
    return Case(f"copy {dtype}", "emdev.kernels.copy(dst, src)", ASSIGN, names, 2 * src.nbytes)


def strided(dtype: np.dtype[Any], stride: int, nbytes: int, odd: bool) -> Case:
    src = values(length(nbytes, dtype.itemsize, odd), dtype)
    dst = np.zeros_like(src[::stride])
    names = operands(dst, src, odd)
    names["s"] = names["s"][::stride]
    moved = dst.nbytes + dst.size * min(stride * dtype.itemsize, CACHE_LINE)
    return Case(f"strided {dtype} by {stride}", f"emdev.kernels.strided(dst, src, {stride})", ASSIGN, names, moved)


def gather(dtype: np.dtype[Any], row: int, index_type: np.dtype[Any], nbytes: int, odd: bool) -> Case:
    rows = length(nbytes, dtype.itemsize * row, odd)
    table = values(rows * row, dtype).reshape((rows, row) if row > 1 else rows)
    index = random.integers(0, rows, rows, index_type)
    names = operands(np.zeros_like(table), table, odd)
    names["i"], names["index"] = place(index, odd)
    names["i"] = names["i"].astype(np.intp, copy=False)  # which take would otherwise do on each call
    peers = {f"numpy.take, mode={mode}": f"s.take(i, 0, d, '{mode}')" for mode in ("wrap", "clip")}
    label = f"gather {dtype}, rows of {row}, {index_type} indices"
    return Case(label, "emdev.kernels.gather(dst, src, index)", peers, names, 2 * table.nbytes + index.nbytes)


def convert(src_type: np.dtype[Any], dst_type: np.dtype[Any], nbytes: int, odd: bool) -> Case:
    src = values(length(nbytes, max(src_type.itemsize, dst_type.itemsize), odd), src_type)
    dst = np.zeros(src.size, dst_type)
    label = f"convert {src_type} to {dst_type}"
    return Case(label, "emdev.kernels.convert(dst, src)", ASSIGN, operands(dst, src, odd), src.nbytes + dst.nbytes)


def total(dtype: np.dtype[Any], nbytes: int, odd: bool) -> Case:
    src = values(length(nbytes, dtype.itemsize, odd), dtype)
    names = operands(np.zeros((), np.int64 if dtype.kind in "iu" else dtype), src, odd)
    peers = {"numpy.add.reduce": "np.add.reduce(s, 0, None, d)"}
    return Case(f"sum {dtype}", "emdev.kernels.sum(src)", peers, names, src.nbytes, is_sum=True)


Maker = Callable[[int, bool], Case]

# For each kernel, the cases that run at every size, and then those that run only at the small ones.
CASES: dict[str, tuple[list[Maker], list[Maker]]] = {
    "copy": ([partial(copy, types.float)], [partial(copy, types.uchar), partial(copy, np.dtype(np.complex128))]),
    "strided": (
        [partial(strided, types.float, 2), partial(strided, types.float, 8)],
        [partial(strided, types.uchar, 3), partial(strided, types.half, 4), partial(strided, types.long, 5)],
    ),
    "gather": (
        [partial(gather, types.float, 1, types.int), partial(gather, types.float, 64, types.long)],
        [partial(gather, types.long, 1, types.long), partial(gather, types.half, 7, types.int)],
    ),
    "convert": (
        [
            partial(convert, types.float, types.half),
            partial(convert, types.half, types.float),
            partial(convert, types.float, types.bfloat16),
            partial(convert, types.bfloat16, types.float),
        ],
        [partial(convert, types.int, types.float), partial(convert, types.float, types.int)],
    ),
    "sum": (
        [partial(total, types.float), partial(total, types.long)],
        [partial(total, types.uchar), partial(total, types.int), partial(total, types.half)],
    ),
}


def best_times(statements: list[str], names: dict[str, Any], rounds: int) -> list[float]:
    """Nanoseconds for each statement. They take turns, so that a slow moment of the machine spares none."""
    timers = [timeit.Timer(statement, globals=names) for statement in statements]
    repeats = [math.ceil(0.002 / timer.timeit(1)) for timer in timers]
    turns = [[timer.timeit(n) / n for timer, n in zip(timers, repeats, strict=True)] for _ in range(rounds)]
    return [1e9 * min(times) for times in zip(*turns, strict=True)]


def statements_of(case: Case) -> list[str]:
    return [case.ours if case.is_sum else f"{case.ours}; device.synchronize()", *case.peers.values()]


def checked_row(case: Case, size: str, our_time: float, *peer_times: float) -> dict[str, Any]:
    if case.is_sum:
        assert math.isclose(emdev.kernels.sum(case.names["src"]), case.names["s"].sum(dtype=float)), case.label
    else:
        assert np.array_equal(case.names["dst"].numpy(), case.names["d"]), case.label
    peer_time, peer = min(zip(peer_times, case.peers, strict=True))
    row = {"work": f"{case.label}, {size}", "via": "Python", "unit": "ns", "emdev": our_time, "bytes": case.nbytes}
    return row | {"peer": peer, "peer_value": peer_time}


def size_name(nbytes: int) -> str:
    return f"{nbytes // MIB} MiB" if nbytes >= MIB else f"{nbytes // KIB} KiB"


def speedup(row: dict[str, Any]) -> float:
    return float(row["peer_value"] / row["emdev"])


def large_rows(kernel: str, pool: ThreadPoolExecutor) -> Iterator[dict[str, Any]]:
    """The bandwidth is that of two NumPy threads that copy, or for a sum only read. On a virtual machine it changes
    from one second to the next, so it takes turns with each case."""
    probe = {"pool": pool, "here": np.ones((2, LARGE // 8), np.int64), "there": np.ones((2, LARGE // 8), np.int64)}
    for make in CASES[kernel][0]:
        case = make(LARGE, False)
        statement = "list(pool.map(np.max, here))" if case.is_sum else "list(pool.map(np.copyto, there, here))"
        probe_time, *times = best_times([statement, *statements_of(case)], case.names | probe, 4)
        bandwidth = (2 if case.is_sum else 4) * LARGE / probe_time
        row = checked_row(case, size_name(LARGE), *times)
        share = case.nbytes / row["emdev"] / bandwidth
        note = f"{share:.0%} of two threads' {bandwidth:.1f} GB/s"
        yield row | {"target": "2x or 90% of bandwidth", "met": speedup(row) >= 2 or share >= 0.9, "note": note}


def small_rows(kernel: str) -> Iterator[dict[str, Any]]:
    for make in [*CASES[kernel][0], *CASES[kernel][1]]:
        for nbytes in SMALL:
            for odd in (False, True):
                case = make(nbytes, odd)
                times = best_times(statements_of(case), case.names, 7)
                row = checked_row(case, size_name(nbytes) + ", odd length and offsets" * odd, *times)
                yield row | {"target": "0.9x", "met": speedup(row) >= 0.9}


def worst(rows: list[dict[str, Any]]) -> dict[str, Any]:
    missed = sum(not row["met"] for row in rows)
    note = f"worst of {len(rows)} cases from {size_name(SMALL[0])} to {size_name(SMALL[-1])}; {missed} below 0.9x"
    return min(rows, key=speedup) | {"note": note}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kernels", nargs="*", metavar="KERNEL", help=", ".join(CASES))
    parser.add_argument("--sizes", choices=["large", "small"], help="only these sizes")
    parser.add_argument("--all", action="store_true", help="print every small case, not just each kernel's worst")
    options = parser.parse_args()
    kernels = options.kernels or list(CASES)
    if unknown := set(kernels) - set(CASES):
        parser.error(f"no such kernel: {', '.join(unknown)}")
    np.seterr(over="ignore")  # NumPy adds float16 in float16
    if options.sizes != "small":
        with ThreadPoolExecutor(2) as pool:
            for kernel in kernels:
                for row in large_rows(kernel, pool):
                    print(json.dumps(row), flush=True)
    if options.sizes != "large":
        for kernel in kernels:
            rows = list(small_rows(kernel))
            for row in rows if options.all else [worst(rows)]:
                print(json.dumps(row), flush=True)


if __name__ == "__main__":
    main()
