#!/usr/bin/env python3
"""Replays what an H100 answered against a libcuda.so.1, and shows the first difference in each case."""

import argparse
import difflib
import os
import sys
import tomllib
from fnmatch import fnmatch
from pathlib import Path

from player import RECORDINGS, first_difference, is_walk, load, observe

EXCEPTIONS = tomllib.loads((Path(__file__).parent / "differences.toml").read_text())


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", help="path of the libcuda.so.1 to run")
    parser.add_argument("recordings", nargs="*", type=Path, default=sorted(RECORDINGS.glob("*.log.gz")))
    parser.add_argument("--only", default="*", metavar="GLOB", help="cases to run, such as 'vmm*'")
    parser.add_argument("--kind", choices=("directed", "walks"), help="run these alone")
    parser.add_argument("--schedule", default="eager", help="emdev's schedule; others skip what depends on timing")
    parser.add_argument("--diff", action="store_true", help="show every differing line, of known differences too")
    parser.add_argument("--jobs", type=int, default=4)
    return parser.parse_args()


def is_selected(name, args):
    if args.schedule != "eager" and name in EXCEPTIONS["timing"]:
        return False
    return fnmatch(name, args.only) and args.kind in (None, "walks" if is_walk(name) else "directed")


def show(name, want, got, whole):
    if whole:
        print(*difflib.unified_diff(want, got, f"hardware {name}", f"library {name}", n=1, lineterm=""), sep="\n")
    else:
        print("{}, line {}\n  hardware: {}\n  library:  {}".format(name, *first_difference(want, got)))


def main():
    args = parse_arguments()
    os.environ.update(EMDEV_DEVICES="h100", EMDEV_SCHEDULE=args.schedule)
    os.environ.pop("CUDA_VISIBLE_DEVICES", None)
    expected = {name: log for path in args.recordings for name, log in load(path).items() if is_selected(name, args)}
    passed = failed = known = 0
    for name, got in observe(expected, args.library, args.jobs, expected):
        matches, listed = got == expected[name], name in EXCEPTIONS["known"]
        if matches and listed:
            print(f"{name} matches now: take it out of differences.toml")
        elif not matches and (args.diff or not listed):
            show(name, expected[name], got, args.diff)
        passed += matches and not listed
        known += listed and not matches
        failed += matches == listed
    print(f"{passed} passed, {failed} failed, {known} known to differ")
    return 1 if failed or not expected else 0


if __name__ == "__main__":
    sys.exit(main())
