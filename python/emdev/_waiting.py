"""Waits that Ctrl-C can end."""

import threading
import time
from collections.abc import Callable

from . import _core
from .errors import InvalidValueError

_SLICE_NS = 50_000_000
_FOREVER_SECONDS = 1e9


def wait(attempt: Callable[[int, int], bool], handle: int, timeout: float | None = None) -> bool:
    """Repeats `attempt(handle, timeout_ns)` until it is true or `timeout` seconds have passed."""
    if timeout is not None and not timeout >= 0:
        raise InvalidValueError(f"timeout must be None or at least 0, not {timeout}")
    if timeout is None or timeout >= _FOREVER_SECONDS:
        # Only the main thread handles signals, and a thread with no timeout may run native kernels itself.
        step = _SLICE_NS if threading.get_ident() == threading.main_thread().ident else _core.FOREVER
        while not attempt(handle, step):
            pass
        return True
    deadline = time.monotonic_ns() + int(timeout * 1e9)
    while (left := deadline - time.monotonic_ns()) > _SLICE_NS:
        if attempt(handle, _SLICE_NS):
            return True
    return attempt(handle, max(left, 0))
