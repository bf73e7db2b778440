#!/usr/bin/env python3
"""Runs cases and walks twice on a real driver, and keeps those whose two runs agree."""

import argparse
import itertools
import os
import time
from fnmatch import fnmatch
from pathlib import Path

from cases import CASES
from player import RECORDINGS, first_difference, is_cut_short, observe, recorded_names, save
from walks import WALKS


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", help="path of the real libcuda.so.1")
    parser.add_argument("--only", nargs="+", default=["*"], metavar="GLOB", help="cases or walks, such as 'vmm*'")
    parser.add_argument("--seeds", nargs=2, type=int, default=(0, 0), metavar=("FROM", "TO"), help="walks to record")
    parser.add_argument("--again", action="store_true", help="record what has a recording too")
    parser.add_argument("--into", type=Path, default=RECORDINGS, metavar="FOLDER")
    parser.add_argument("--seconds", type=float, default=float("inf"), help="start nothing after this long")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    return parser.parse_args()


def select(args):
    done = set() if args.again else recorded_names()
    names = [*CASES, *(f"{kind}-{seed}" for seed in range(*args.seeds) for kind in WALKS)]
    return [name for name in names if name not in done and any(fnmatch(name, glob) for glob in args.only)]


def observe_twice(names, library, jobs, deadline):
    """Yields (name, one log, the other)."""
    in_time = itertools.takewhile(lambda _: time.monotonic() < deadline, names)
    seen = {}
    for name, log in observe((name for name in in_time for _ in range(2)), library, jobs):
        if name in seen:
            yield name, seen.pop(name), log
        else:
            seen[name] = log


def flaw(first, second):
    if first != second:
        return "line {} was `{}`, then `{}`".format(*first_difference(first, second))
    return first[-1] if is_cut_short(first) else None


def main():
    args = parse_arguments()
    args.into.mkdir(parents=True, exist_ok=True)
    names, deadline, kept = select(args), time.monotonic() + args.seconds, {}
    solo = [name for name in names if name.startswith("solo_")]
    for batch, jobs in ((solo, 1), ([name for name in names if name not in solo], args.jobs)):
        for name, first, second in observe_twice(batch, args.library, jobs, deadline):
            if reason := flaw(first, second):
                print(f"## {name} LEFT OUT: {reason}", *first, sep="\n", flush=True)
            else:
                kept[name] = first
    save({name: kept[name] for name in names if name in kept}, args.into)
    print(f"{len(kept)} of {len(names)} recorded")


if __name__ == "__main__":
    main()
