"""Profiled kernels, from Python, beside pycachesim on the same accesses. Prints one JSON object per line.

Times are per simulated access: every thread's index load, data load and store. emdev's time is all that a user waits
for, from starting the profile to reading the counters, so it includes running the kernel. pycachesim's is its C loop
alone, over lists that are already made, with one cache of the same size, ways and line.
"""

import json
import time
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import cachesim
import numpy as np
from numpy.typing import NDArray

import emdev

MIB = 1 << 20
THREADS = 1 << 22
WARP, WAYS = 32, 16
GEOMETRIES = {"h100": (50 * MIB, 128), "atlas-350": (112 * MIB, 512)}

# Where pycachesim sees the arrays.
SRC, INDEX, DST = 0, 1 << 30, 3 << 29


class Case(NamedTuple):
    label: str
    launch: Callable[[], None]
    loads: list[NDArray[np.int64]]  # for each load instruction, every thread's address
    target: int
    is_contiguous: bool = False


def best_seconds(action: Callable[[], object], rounds: int) -> float:
    def once() -> float:
        start = time.perf_counter()
        action()
        return time.perf_counter() - start

    return min(once() for _ in range(rounds))


def gather(device: emdev.Device, table_mib: int) -> Case:
    table = device.array(np.ones(table_mib * MIB // 4, np.float32))
    rows = np.random.default_rng(0).integers(0, table.size, THREADS)
    index, dst = device.array(rows.astype(np.int32)), device.empty(THREADS, np.float32)
    loads = [INDEX + 4 * np.arange(THREADS), SRC + 4 * rows]
    return Case(f"random gather from {table_mib} MiB", lambda: emdev.kernels.gather(dst, table, index), loads, 20)


def stream(device: emdev.Device, step: int) -> Case:
    src, dst = device.array(np.ones(THREADS * step // 4, np.float32)), device.empty(THREADS, np.float32)
    loads = [SRC + step * np.arange(THREADS)]
    return Case(f"{step}-byte steps", lambda: emdev.kernels.strided(dst, src, step // 4), loads, 5, step == 4)


def peer_seconds(profile: str, feed: Callable[[Any], object]) -> float:
    def once() -> float:
        nbytes, line = GEOMETRIES[profile]
        memory, cache = cachesim.MainMemory(), cachesim.Cache("L2", nbytes // line // WAYS, WAYS, line, "LRU")
        memory.load_to(cache)
        memory.store_from(cache)
        simulator = cachesim.CacheSimulator(cache, memory)
        return best_seconds(lambda: feed(simulator), 1)

    return min(once() for _ in range(3))


def as_warps(case: Case) -> Callable[[Any], object]:
    loads = np.hstack([addresses.reshape(-1, WARP) for addresses in case.loads])
    stores = (DST + 4 * np.arange(THREADS)).reshape(-1, WARP)
    warps = list(zip(loads.tolist(), stores.tolist(), strict=True))
    return lambda simulator: simulator.loadstore(warps)


def as_ranges(simulator: Any) -> None:
    simulator.load(SRC, length=4 * THREADS)
    simulator.store(DST, length=4 * THREADS)


def measure(device: emdev.Device, profile: str, case: Case) -> Iterator[dict[str, Any]]:
    def plain() -> None:
        case.launch()
        device.synchronize()

    def profiled() -> None:
        with device.profile() as running:
            case.launch()
        assert running.kernels[0].l2.requests == len(case.loads) * THREADS // WARP
        running.close()

    accesses = (len(case.loads) + 1) * THREADS
    kernel, ours = best_seconds(plain, 15), best_seconds(profiled, 15)
    peers = {"pycachesim": as_warps(case)}
    if case.is_contiguous:
        peers["pycachesim, given two whole ranges"] = as_ranges
    for name, feed in peers.items():
        peer = peer_seconds(profile, feed)
        yield {
            "work": f"L2 model, {profile}, {case.label}, per access",
            "via": "Python",
            "unit": "ns",
            "emdev": 1e9 * ours / accesses,
            "peer": name,
            "peer_value": 1e9 * peer / accesses,
            "target": f"{case.target}x",
            "met": peer >= case.target * ours,
            "note": f"{peer / (ours - kernel):.1f}x without the time of the kernel itself",
        }


def main() -> None:
    for profile in GEOMETRIES:
        for make, size in [(gather, 32), (gather, 256), (stream, 4), (stream, 64)]:
            with emdev.Device(profile) as device:
                for row in measure(device, profile, make(device, size)):
                    print(json.dumps(row), flush=True)


if __name__ == "__main__":
    main()
