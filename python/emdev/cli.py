"""The `emdev` command."""

import argparse
from collections.abc import Sequence

from . import Error, __version__, _run, create_devices, settings

_DEVICES_HELP = "such as 4xh100 (default: EMDEV_DEVICES, or else generic)"


def _size(nbytes: int) -> str:
    power = min(max(nbytes.bit_length() - 1, 0) // 10, 5)
    return f"{nbytes / 1024**power:.4g} {('B', 'KiB', 'MiB', 'GiB', 'TiB', 'PiB')[power]}"


def _info(arguments: argparse.Namespace) -> None:
    lines = [
        f"emdev {__version__}",
        f"instruction set: {settings.get('isa')}",
        f"threads: {settings.get('threads')}",
        f"schedule: {settings.get('schedule')}",
    ]
    for number, device in enumerate(create_devices(arguments.devices)):
        info = device.info
        lines += [
            f"device {number}: {info.name} ({info.profile})",
            f"  memory: {_size(info.total_bytes)}",
            f"  address space: {_size(info.address_space_bytes)}, in granules of {_size(info.granularity)}",
            f"  L2: {_size(info.l2_bytes)}, {info.l2_line_bytes}-byte lines, {info.l2_sector_bytes}-byte sectors",
            f"  cached loads: {'yes' if info.cached_loads else 'no'}",
        ]
    print("\n".join(lines))


def _run_program(arguments: argparse.Namespace) -> None:
    command = arguments.command[1:] if arguments.command[:1] == ["--"] else arguments.command
    if not command:
        raise _run.LaunchError("there is no command to run; write emdev run -- CMD...", 127)
    _run.become(command, _run.variables(arguments.devices, arguments.schedule))


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="emdev", description="An emulator of accelerator memory.")
    parser.add_argument("--version", action="version", version=f"emdev {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    info = commands.add_parser("info", help="show the devices, the instruction set and the threads")
    info.add_argument("--devices", metavar="SPEC", help=_DEVICES_HELP)
    info.set_defaults(run=_info)

    run = commands.add_parser(
        "run", help="run a program on emulated GPUs", usage="%(prog)s [options] -- CMD...", allow_abbrev=False
    )
    run.add_argument("--devices", metavar="SPEC", help=_DEVICES_HELP)
    run.add_argument(
        "--schedule", metavar="S", help="eager, late or random:SEED (default: EMDEV_SCHEDULE, or else eager)"
    )
    run.add_argument("command", nargs=argparse.REMAINDER, metavar="CMD...", help="the program and its arguments")
    run.set_defaults(run=_run_program)
    return parser


def main(argv: Sequence[str] | None = None) -> None:
    parser = _parser()
    arguments = parser.parse_args(argv)
    try:
        arguments.run(arguments)
    except Error as error:
        parser.exit(1, f"emdev: error: {error}\n")
    except _run.LaunchError as error:
        parser.exit(error.status, f"emdev: error: {error}\n")
