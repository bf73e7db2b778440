"""Devices, which make everything else."""

from __future__ import annotations

import math
import operator
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _core
from ._array import Allocation, Array, PinnedArray, ShapeLike, shape_of
from ._core import device_synchronize
from ._elements import element_of
from ._host_functions import failures, print_failures, raise_failure
from ._mapping import Access, Block, Reservation
from ._profile import Profile
from ._resource import Resource, wrong_type
from ._shortcuts import with_shortcut
from ._stream import DefaultStream, Event, Stream, finish
from ._waiting import wait
from .errors import InvalidHandleError

devices_by_handle: WeakValueDictionary[int, Device] = WeakValueDictionary()


class DeviceInfo(NamedTuple):
    profile: str
    name: str
    total_bytes: int
    free_bytes: int
    address_space_bytes: int
    granularity: int  # of reservations, blocks and mappings
    l2_bytes: int
    l2_line_bytes: int
    l2_sector_bytes: int
    max_block_threads: int
    cached_loads: bool  # runs asc_ldcg and its kin, and so the built-in kernels


class Device(Resource):
    """One emulated accelerator, from a spec such as "atlas-350" or "h100,memory=8GiB".

    None stands for the variable EMDEV_DEVICES, or else "generic". Closing a device closes all that it made.
    """

    __slots__ = ("_handle", "_profile", "_result_cells", "_stream")

    def __init__(self, spec: str | None = None) -> None:
        self._adopt(_core.device_create(spec))

    def _adopt(self, handle: int) -> Device:
        info = _core.device_get_info(handle)
        self._handle = handle
        self._stream = info.stream
        self._profile = info.profile
        self._result_cells: list[tuple[int, memoryview]] = []  # pinned, and reused by kernels.sum
        self._open = True
        devices_by_handle[handle] = self
        return self

    def _release(self) -> None:
        _core.device_destroy(self._handle)
        if failures:
            print_failures(self._handle)

    @property
    def handle(self) -> int:
        """The `emd_device`, for C code in this process."""
        return self._handle

    @property
    def info(self) -> DeviceInfo:
        """The device's figures as they are now."""
        info = _core.device_get_info(self._handle)
        return DeviceInfo._make(getattr(info, field) for field in DeviceInfo._fields)

    @with_shortcut
    def synchronize(self, timeout: float | None = None) -> bool:
        """Waits for the work on all its streams; False after `timeout` seconds. Raises what that work raised."""
        done = wait(device_synchronize, self._handle, timeout)
        if failures:
            raise_failure(self._handle)
        return done

    # Arrays

    def empty(self, shape: ShapeLike, dtype: DTypeLike = np.float32) -> Array:
        """An array with undefined contents."""
        lengths, element = shape_of(shape), element_of(dtype)
        address = _core.alloc(self._handle, math.prod(lengths) * element.itemsize or 1)
        return Array._over(self, Allocation(self, address), address, lengths, element, False)

    def pinned(self, shape: ShapeLike, dtype: DTypeLike = np.float32) -> PinnedArray:
        """An array in host memory, with undefined contents, that NumPy and every device can use in place."""
        lengths, element = shape_of(shape), element_of(dtype)
        address = _core.alloc_pinned(self._handle, math.prod(lengths) * element.itemsize or 1)
        return PinnedArray._over(self, Allocation(self, address), address, lengths, element, False)

    def zeros(self, shape: ShapeLike, dtype: DTypeLike = np.float32, stream: Stream | None = None) -> Array:
        """An array of zeros: ready for any stream on return, or, given `stream`, for later work on that one."""
        array = self.empty(shape, dtype)
        array._fill(np.zeros((), array.dtype), stream)
        if stream is None:
            finish(self._stream)
        return array

    def array(self, data: ArrayLike, dtype: DTypeLike | None = None, stream: Stream | None = None) -> Array:
        """A copy of host data: ready for any stream on return, or, given `stream`, for later work on that one."""
        host: NDArray[Any] = np.asarray(data, dtype)
        array = self.empty(host.shape, host.dtype)
        array.write(host, stream)
        if stream is None:
            finish(self._stream)
        return array

    def array_at(self, address: int, shape: ShapeLike, dtype: DTypeLike) -> Array:
        """A view of memory that something else owns, such as C code in this process. Each use checks the address."""
        if not self._open:
            raise InvalidHandleError("the device is closed")
        return Array._over(self, self, operator.index(address), shape_of(shape), element_of(dtype), True)

    # Addresses

    def reserve(self, nbytes: int, alignment: int = 0, at: int = 0) -> Reservation:
        """Addresses with no memory behind them: exactly at `at`, or anywhere if that is 0."""
        return Reservation(self, nbytes, alignment, at)

    def block(self, nbytes: int) -> Block:
        """Physical memory, for mapping into reservations."""
        return Block(self, nbytes)

    def access(self, address: int) -> Access:
        """What this device's kernels may do at an address."""
        return Access(_core.access_get(address, self._handle))

    def set_access(self, array: Array, access: Access) -> None:
        """Sets this device's access to an array that is a whole allocation, or whole mappings, of any device."""
        if not isinstance(array, Array):
            raise wrong_type("array", "an emdev.Array", array)
        array._check_open()
        _core.access_set(array.address, array.nbytes or 1, self._handle, access)

    # Execution

    @property
    def default_stream(self) -> Stream:
        """Where work goes when no stream is given. Other streams do not wait for it."""
        return DefaultStream(self)

    def stream(self) -> Stream:
        """A new stream."""
        return Stream(self)

    def event(self) -> Event:
        """A new event."""
        return Event(self)

    def profile(self) -> Profile:
        """Starts counting the L2 traffic of this device's kernels, with an empty cache."""
        return Profile(self)

    def __repr__(self) -> str:
        return f"<{'closed ' * self.closed}emdev.Device {self._profile}>"


def create_devices(spec: str | None = None) -> list[Device]:
    """All the devices of a spec such as "4xh100" or "h100+atlas-350"."""
    return [Device.__new__(Device)._adopt(handle) for handle in _core.devices_create(spec)]
