"""Looks up an embedding row for each word of a text, and shows why the table's layout matters to the L2 cache.

Usage: embedding.py [TEXT_FILE]
"""

import re
import sys
import time
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import emdev

ROW = 64
LOOKUPS = 1 << 20
PROFILED_LOOKUPS = 1 << 16


def read_words(path: Path) -> NDArray[np.int32]:
    """Numbers the words by first appearance."""
    numbers: dict[bytes, int] = {}
    words = re.findall(rb"[a-z]+", path.read_bytes().lower())
    return np.array([numbers.setdefault(word, len(numbers)) for word in words], np.int32)


def check(result: emdev.Array, expected: NDArray[np.float32]) -> None:
    if not np.array_equal(result.numpy(), expected):
        sys.exit("the look-up gave wrong values")


def time_lookup(device: emdev.Device, table: NDArray[np.float32], words: NDArray[np.int32]) -> None:
    device_table, index, rows = device.array(table), device.array(words), device.empty((len(words), ROW))
    seconds = []
    for _ in range(3):
        start = time.perf_counter()
        emdev.kernels.gather(rows, device_table, index)
        device.synchronize()
        seconds.append(time.perf_counter() - start)
    check(rows, table[words])
    speed = (2 * rows.nbytes + index.nbytes) / min(seconds) / 1e9
    print(f"{len(words)} rows of {ROW} floats, all correct: {speed:.1f} GB/s with {emdev.settings.get('isa')}\n")


def compare_layouts(device: emdev.Device, table: NDArray[np.float32], words: NDArray[np.int32]) -> None:
    """Both launches take an index per element, so that only the layout differs."""
    word, column = words[:, None], np.arange(ROW)
    by_row, by_column = device.empty((len(words), ROW)), device.empty((len(words), ROW))
    with device.profile() as profile:
        emdev.kernels.gather(by_row, device.array(table.ravel()), device.array(word * ROW + column, np.int32))
        emdev.kernels.gather(
            by_column, device.array(table.T.ravel()), device.array(column * len(table) + word, np.int32)
        )
    check(by_row, table[words])
    check(by_column, table[words])

    print("pattern         requests  load sectors  sectors/request  hit rate  DRAM read sectors")
    for pattern, (_, l2) in zip(["row-major", "column-major"], profile.kernels, strict=True):
        print(
            f"{pattern:14}{l2.requests:10}{l2.load_sectors:14}{l2.sectors_per_request:17.2f}"
            f"{l2.hit_rate:10.1%}{l2.dram_read_sectors:19}"
        )
    row_major, column_major = (kernel.l2.load_sectors for kernel in profile.kernels)
    print(
        f"\nColumn-major loads {column_major / row_major:.1f}x the sectors: "
        "a warp's 32 floats are in 32 different sectors, not side by side in one.\n"
        "Its higher hit rate is no gain: it only asks for the same data more often."
    )


def main() -> None:
    path = Path(sys.argv[1] if len(sys.argv) > 1 else "/usr/share/common-licenses/GPL-3")
    try:
        words = read_words(path)
    except OSError as error:
        sys.exit(f"cannot read {path}: {error.strerror}")
    if not words.size:
        sys.exit(f"{path} has no words")
    vocabulary = int(words.max()) + 1
    print(f"{path}: {len(words)} words, {vocabulary} distinct")
    table = (np.arange(vocabulary)[:, None] + np.arange(ROW) / ROW).astype(np.float32)
    words = np.resize(words, LOOKUPS)
    with emdev.Device("atlas-350") as device:
        time_lookup(device, table, words)
        compare_layouts(device, table, words[:PROFILED_LOOKUPS])


if __name__ == "__main__":
    main()
