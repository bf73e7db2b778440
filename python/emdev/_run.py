"""`emdev run`: the environment in which a program finds the drop-in libraries, and the step into that program."""

import ctypes
import os
import signal
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NoReturn

from . import create_devices, settings

_RTLD_DI_ORIGIN = 6
_PATH_MAX = 4096


class LaunchError(Exception):
    """The program did not start. `status` is what a shell or `env` would exit with."""

    def __init__(self, sentence: str, status: int) -> None:
        super().__init__(sentence)
        self.status = status


def _drop_ins() -> Path:
    """They lie beside the core library, in a build, an installation and a wheel alike."""
    origin = ctypes.create_string_buffer(_PATH_MAX)
    ctypes.CDLL(None).dlinfo(ctypes.c_void_p(ctypes.CDLL("libemdev.so.0")._handle), _RTLD_DI_ORIGIN, origin)
    folder = Path(os.fsdecode(origin.value)).resolve() / "emdev"
    if not (folder / "libcuda.so.1").exists():
        raise LaunchError(f"{folder} has no libcuda.so.1; build or install emdev in full", 125)
    return folder


def _with_first(variable: str, folder: Path) -> str:
    if os.pathsep in str(folder):
        raise LaunchError(f"{variable} cannot hold {folder}, which has a colon; move emdev", 125)
    # An empty entry means the working folder, so an empty variable must not leave one.
    others = os.environ[variable].split(os.pathsep) if os.environ.get(variable) else []
    return os.pathsep.join([str(folder), *(other for other in others if other != str(folder))])


def variables(devices: str | None, schedule: str | None) -> dict[str, str]:
    """What to add to the environment. The core judges the options, and the variables that stand in for absent ones."""
    if schedule is not None:
        settings.set("schedule", schedule)
    for device in create_devices(devices):
        device.close()
    chosen = {"EMDEV_DEVICES": devices, "EMDEV_SCHEDULE": schedule}
    return {name: value for name, value in chosen.items() if value is not None} | {
        "LD_LIBRARY_PATH": _with_first("LD_LIBRARY_PATH", _drop_ins()),
        "PYTHONPATH": _with_first("PYTHONPATH", Path(__file__).resolve().with_name("_startup")),
    }


def become(command: Sequence[str], added: Mapping[str, str]) -> NoReturn:
    """Replaces this process, so that the exit status and every signal are the program's."""
    if not command[0]:
        raise LaunchError("the command's name is empty", 127)
    # Python ignores these two, and the program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    try:
        os.execvpe(command[0], list(command), {**os.environ, **added})
    except (FileNotFoundError, NotADirectoryError):
        raise LaunchError(f"cannot run {command[0]}: command not found", 127) from None
    except OSError as error:
        raise LaunchError(f"cannot run {command[0]}: {error.strerror}", 126) from None
