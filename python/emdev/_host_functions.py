"""Where the exceptions of host functions go, and what becomes of host functions at exit."""

import atexit
import os
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from . import _core

_EXIT_GRACE_SECONDS = 1.0


class Failure(NamedTuple):
    device: int
    stream: int
    error: BaseException


# Oldest first. Nearly always empty, which is all that a wait has to test.
failures: list[Failure] = []


def run(device: int, stream: int, function: Callable[..., object], arguments: tuple[object, ...]) -> None:
    try:
        function(*arguments)
    except BaseException as error:
        error.add_note("Raised in a host function on an emdev stream.")
        failures.append(Failure(device, stream, error))


def _take(owner: int | None) -> BaseException | None:
    """The oldest exception of a stream or device, or of any. Of several threads, only one gets it."""
    for failure in failures.copy():
        if owner in (None, failure.device, failure.stream):
            with suppress(ValueError):
                failures.remove(failure)
                return failure.error
    return None


def raise_failure(owner: int) -> None:
    if (error := _take(owner)) is not None:
        raise error


def print_failures(owner: int | None) -> None:
    """For when no wait can follow."""
    while (error := _take(owner)) is not None:
        sys.excepthook(type(error), error, error.__traceback__)


@atexit.register
def _stop() -> None:
    """A host function that outlasts the grace ends as a daemon thread does."""
    _core.host_functions_stop()
    deadline = time.monotonic() + _EXIT_GRACE_SECONDS
    while _core.host_functions_running() and time.monotonic() < deadline:
        time.sleep(0.001)
    print_failures(None)


os.register_at_fork(after_in_child=_core.host_functions_forget)
os.register_at_fork(after_in_child=failures.clear)
