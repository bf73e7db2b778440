"""Waits that Ctrl-C can end."""

import time
from collections.abc import Callable

from ._core import WAIT_SLICE_NS
from .errors import InvalidValueError

_FOREVER_SECONDS = 1e9


def wait(attempt: Callable[[int, int], bool], handle: int, timeout: float | None = None) -> bool:
    """Repeats `attempt(handle, timeout_ns)` until it is true or `timeout` seconds have passed."""
    if timeout is None or timeout >= _FOREVER_SECONDS:
        while not attempt(handle, WAIT_SLICE_NS):
            pass
        return True
    if not timeout >= 0:
        raise InvalidValueError(f"timeout must be None or at least 0, not {timeout}")
    deadline = time.monotonic_ns() + int(timeout * 1e9)
    while (left := deadline - time.monotonic_ns()) > WAIT_SLICE_NS:
        if attempt(handle, WAIT_SLICE_NS):
            return True
    return attempt(handle, max(left, 0))
