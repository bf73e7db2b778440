"""Who keeps host functions alive, where their exceptions go, and what becomes of them at exit.

The core knows a function only by a token, so one that has gone is skipped and cannot crash.
"""

import atexit
import itertools
import os
import sys
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import NamedTuple
from weakref import WeakValueDictionary

from . import _core

_EXIT_GRACE_SECONDS = 1.0


class Failure(NamedTuple):
    device: int
    stream: int
    error: BaseException


# Oldest first. Nearly always empty, which is all that a wait has to test.
failures: list[Failure] = []


_tokens = itertools.count(1)
_pending: dict[int, Callable[[], object]] = {}
_repeatable: "WeakValueDictionary[int, Repeatable]" = WeakValueDictionary()


def _dispatch(token: int) -> None:
    function = _pending.pop(token, None) or _repeatable.get(token)
    if function is not None:
        function()


_core.host_functions_set_dispatcher(_dispatch)


def hand_over(call: Callable[[int], object], function: Callable[[], object]) -> None:
    """Gives `call` a token for the core to call once, and keeps the function until then."""
    token = next(_tokens)
    _pending[token] = function
    try:
        call(token)
    except Exception:
        del _pending[token]
        raise


def run(device: int, stream: int, function: Callable[..., object], arguments: tuple[object, ...]) -> None:
    try:
        function(*arguments)
    except BaseException as error:
        error.add_note("Raised in a host function on an emdev stream.")
        failures.append(Failure(device, stream, error))


class Repeatable:
    """A graph's host function. Graphs, executables and unfinished launches hold it, and the core does not: the function
    often refers to its own graph, and the collector has to see that cycle."""

    def __init__(self, function: Callable[..., object], arguments: tuple[object, ...]) -> None:
        self.function, self.arguments = function, arguments
        self.errors: list[BaseException] = []
        self.token = next(_tokens)
        _repeatable[self.token] = self

    def __call__(self) -> None:
        try:
            self.function(*self.arguments)
        except BaseException as error:
            error.add_note("Raised in a host function of an emdev graph.")
            self.errors.append(error)


def end_launch(device: int, stream: int, functions: Iterable[Repeatable]) -> None:
    """Queued after a launch, to hold its functions until then and to give their exceptions to its stream."""
    for function in functions:
        errors, function.errors = function.errors, []
        failures.extend(Failure(device, stream, error) for error in errors)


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
