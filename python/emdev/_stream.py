"""Streams and events."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Self, TypeVarTuple

from . import _core, _host_functions
from ._core import stream_synchronize
from ._host_functions import failures, raise_failure
from ._resource import DeviceResource, wrong_type
from ._shortcuts import with_shortcut
from ._waiting import wait

if TYPE_CHECKING:
    from ._device import Device

_Arguments = TypeVarTuple("_Arguments")


class Stream(DeviceResource):
    """Work on one stream runs in order. Made by `Device.stream`."""

    __slots__ = ("_handle",)

    def __init__(self, device: Device) -> None:
        self._device = device
        self._handle = _core.stream_create(device._handle)
        self._open = True

    def _release(self) -> None:
        _core.stream_destroy(self._handle)

    @property
    def handle(self) -> int:
        """The `emd_stream`, for C code in this process."""
        return self._handle

    def query(self) -> bool:
        """Whether the work queued so far has finished."""
        done = stream_synchronize(self._handle, 0)
        if failures:
            raise_failure(self._handle)
        return done

    @with_shortcut
    def synchronize(self, timeout: float | None = None) -> bool:
        """Waits for the work queued so far; False after `timeout` seconds. Raises what that work raised."""
        done = wait(stream_synchronize, self._handle, timeout)
        if failures:
            raise_failure(self._handle)
        return done

    def call(self, function: Callable[[*_Arguments], object], *arguments: *_Arguments) -> None:
        """Queues `function(*arguments)`, for one of emdev's threads. If it raises, so does the stream's next wait."""
        if not callable(function):
            raise wrong_type("function", "callable", function)
        call = partial(_host_functions.run, self._device._handle, self._handle, function, arguments)
        _core.stream_call(self._handle, call)

    def record(self) -> Event:
        """A new event, recorded here."""
        return Event(self._device).record(self)

    def wait(self, event: Event) -> None:
        """Makes later work on this stream wait for the event's latest record."""
        _core.stream_wait_event(self._handle, _event_handle(event))

    def follows(self, event: Event) -> bool:
        """Whether the next work here is certain to run after the event's latest record, whatever the timing."""
        return _core.stream_follows(self._handle, _event_handle(event))

    def __eq__(self, other: object) -> bool:
        return self._handle == other._handle if isinstance(other, Stream) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._handle)

    def __repr__(self) -> str:
        return "<closed emdev.Stream>" if self.closed else f"<emdev.Stream {self._handle:#x}>"


class DefaultStream(Stream):
    """Lives as long as its device, so closing it does nothing."""

    __slots__ = ()

    def __init__(self, device: Device) -> None:
        self._device = device
        self._handle = device._stream
        self._open = True

    def close(self) -> None:
        pass


class Event(DeviceResource):
    """A place in a stream. One that was never recorded counts as complete. Made by `Device.event`."""

    __slots__ = ("_handle", "_stream")

    def __init__(self, device: Device) -> None:
        self._device = device
        self._stream = 0
        self._handle = _core.event_create(device._handle)
        self._open = True

    def _release(self) -> None:
        _core.event_destroy(self._handle)

    def record(self, stream: Stream | None = None) -> Self:
        queue = stream_handle(stream, self._device)
        _core.event_record(self._handle, queue)
        self._stream = queue
        return self

    def query(self) -> bool:
        """Whether the work before the latest record has finished."""
        return self.synchronize(0)

    def synchronize(self, timeout: float | None = None) -> bool:
        """Waits for the work before the latest record; False after `timeout` seconds."""
        done = wait(_core.event_synchronize, self._handle, timeout)
        if failures:
            raise_failure(self._stream)
        return done

    def seconds_since(self, start: Event) -> float:
        """Host time between two completed records. It says nothing of how long hardware would take."""
        return _core.event_elapsed(_event_handle(start), self._handle) / 1e9

    def __repr__(self) -> str:
        return "<closed emdev.Event>" if self.closed else f"<emdev.Event {self._handle:#x}>"


def _event_handle(event: Event) -> int:
    if not isinstance(event, Event):
        raise wrong_type("event", "an emdev.Event", event)
    return event._handle


def stream_handle(stream: Stream | None, device: Device) -> int:
    """What a `stream=` argument stands for."""
    if stream is None:
        return device._stream
    if not isinstance(stream, Stream):
        raise wrong_type("stream", "an emdev.Stream or None", stream)
    return stream._handle


def finish(stream: int) -> None:
    """`Stream.synchronize` by handle."""
    if not stream_synchronize(stream, 0):
        wait(stream_synchronize, stream)
    if failures:
        raise_failure(stream)
