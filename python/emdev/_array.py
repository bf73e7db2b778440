"""Arrays in emulated memory, and views of them."""

from __future__ import annotations

import math
import operator
from collections.abc import Iterable, Iterator
from types import EllipsisType
from typing import TYPE_CHECKING, Any, NoReturn, Self, SupportsIndex

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _core
from ._allocations import Allocation
from ._elements import Element, element_of
from ._resource import Closeable, Resource, ticket_from, wrong_type
from ._stream import Stream, queue_handle
from ._transfers import Region, Shape
from .errors import InvalidValueError, OutOfBoundsError

if TYPE_CHECKING:
    from ._device import Device

ShapeLike = SupportsIndex | Iterable[SupportsIndex]
_AxisKey = SupportsIndex | slice | EllipsisType
Key = _AxisKey | tuple[_AxisKey, ...]

_MAX_DIMENSIONS = 64  # as in NumPy


def _lengths(shape: Any) -> Shape:
    try:
        return (operator.index(shape),)
    except TypeError:
        if not isinstance(shape, tuple | list | np.ndarray):
            raise wrong_type("shape", "an integer or a tuple of integers", shape) from None
    if len(shape) > _MAX_DIMENSIONS:
        raise InvalidValueError(f"an array has at most {_MAX_DIMENSIONS} dimensions, not {len(shape)}")
    return tuple(map(operator.index, shape))


def shape_of(shape: ShapeLike) -> Shape:
    if type(shape) is int and shape >= 0:
        return (shape,)
    lengths = _lengths(shape)
    if lengths and min(lengths) < 0:
        raise InvalidValueError(f"shape {lengths} has a negative length")
    return lengths


# Stands in for the owner of a view that has been closed.
_NOTHING = Resource()
_NOTHING._open = False


class Array(Region, Closeable):
    """A C-contiguous array. Made by `Device.array`, `empty` and `zeros`.

    Closing it frees its memory, and so closes its views. Closing a view closes only that view.
    """

    __slots__ = ("__weakref__", "_is_view")
    _is_view: bool

    def __init__(self, *arguments: NoReturn, **keywords: NoReturn) -> None:
        raise TypeError("arrays are made by a device: use its array, empty, zeros or pinned")

    @classmethod
    def _over(
        cls, device: Device, owner: Resource, address: int, shape: Shape, element: Element, is_view: bool
    ) -> Self:
        """Private because the shortcuts, and NumPy views, trust these values."""
        self = object.__new__(cls)
        self._device = device
        self._owner = owner
        self._address = address
        self._shape = shape
        self._size = math.prod(shape)
        self._element = element
        self._is_view = is_view
        return self

    def close(self) -> None:
        if self._is_view:
            self._owner = _NOTHING
        else:
            self._owner.close()

    def _allocation(self, action: str) -> Allocation:
        self._check_open()
        if self._is_view or not isinstance(self._owner, Allocation):
            raise InvalidValueError(f"cannot {action} a view")
        return self._owner

    def free(self, stream: Stream | None = None) -> None:
        """Frees the memory in stream order. That closes the array, unless a graph's launch can allocate it again."""
        self._allocation("free").free(queue_handle(stream, self._device), stream)

    def export(self) -> bytes:
        """A ticket for `open_array` in another process: that of a device, or of the imported pool if it is from one."""
        address = self._allocation("export").live_address()
        if _core.pointer_get_info(address).is_stream_ordered:
            return ticket_from(_core.pool_export_pointer, address, _core.POOL_TICKET_BYTES)
        return ticket_from(_core.memory_export, address, _core.TICKET_BYTES)

    def _view(self, address: int, shape: Shape, element: Element) -> Self:
        self._check_open()
        return self._over(self._device, self._owner, address, shape, element, True)

    def reshape(self, *shape: ShapeLike) -> Self:
        """A view with another shape, in which one length may be -1."""
        lengths = _lengths(shape[0] if len(shape) == 1 else shape)
        known = math.prod(length for length in lengths if length != -1)
        resolved = tuple(self._size // known if length == -1 and known else length for length in lengths)
        if lengths.count(-1) > 1 or math.prod(resolved) != self._size:
            raise InvalidValueError(f"cannot reshape {self._size} elements to {lengths}")
        return self._view(self._address, shape_of(resolved), self._element)

    def view(self, dtype: DTypeLike) -> Self:
        """The same bytes as another dtype. If its size differs, so does the last axis."""
        element, shape = element_of(dtype), self._shape
        if element.itemsize != self._element.itemsize:
            if not shape or shape[-1] * self._element.itemsize % element.itemsize:
                raise InvalidValueError(f"cannot view {self.dtype} of shape {shape} as {element.dtype}")
            shape = (*shape[:-1], shape[-1] * self._element.itemsize // element.itemsize)
        return self._view(self._address, shape, element)

    @property
    def box(self) -> BoxIndexer:
        """`a.box[1:3, 4:8]` is a part that need not be contiguous, for copies and fills in two or three dimensions."""
        return BoxIndexer(self)

    def __getitem__(self, key: Key) -> Self:
        """A view of a contiguous part."""
        box = Box(self, key)
        if not box._is_contiguous():
            raise IndexError("that part of the array is not contiguous; use array.box[...] to copy or fill it")
        return self._view(box._address, box._shape, self._element)

    def __setitem__(self, key: Key, value: Region | ArrayLike) -> None:
        """Queues a copy, write or fill on the default stream."""
        box = Box(self, key)
        if isinstance(value, Region):
            box.copy_from(value)
        elif np.ndim(value) == 0 or (isinstance(value, tuple) and self.dtype.names):
            box.fill(value)
        else:
            box.write(value)

    def __len__(self) -> int:
        if not self._shape:
            raise TypeError("an array with no dimensions has no length")
        return self._shape[0]

    def __iter__(self) -> Iterator[Self]:
        return (self[i] for i in range(len(self)))

    def __bool__(self) -> NoReturn:
        raise TypeError("an emdev array has no truth value; use its size, or numpy()")

    def __repr__(self) -> str:
        description = f"emdev.{type(self).__name__} {self._shape} {self.dtype}"
        if self.closed:
            return f"<closed {description}>"
        return f"<{description} at {self._address:#x} on {self._device._profile}>"


def open_array(name: str, array: Array) -> Array:
    if not isinstance(array, Array):
        raise wrong_type(name, "an emdev.Array", array)
    array._check_open(name)
    return array


def imported(kind: type[Array], owner: Allocation, shape: Shape, element: Element) -> Array:
    """An array over an allocation whose size another process chose."""
    array = kind._over(owner.device, owner, owner.address, shape, element, False)
    if array.nbytes > (nbytes := _core.pointer_get_info(owner.address).bytes):
        owner.close()
        raise OutOfBoundsError(f"{element.dtype} of shape {shape} does not fit in the {nbytes} bytes that were shared")
    return array


class _HostBytes:
    """The base of a NumPy view of pinned memory, through which the view keeps its owner alive."""

    def __init__(self, owner: object, address: int, nbytes: int) -> None:
        self.owner = owner
        self.__array_interface__ = {"version": 3, "shape": (nbytes,), "typestr": "|u1", "data": (address, False)}


def host_bytes(owner: object, pinned_address: int, nbytes: int) -> NDArray[np.uint8]:
    return np.asarray(_HostBytes(owner, pinned_address, nbytes))


class PinnedArray(Array):
    """An array in host memory that every device can reach. Made by `Device.pinned`, `register` and pinned pools."""

    __slots__ = ()

    @property
    def host(self) -> NDArray[Any]:
        """The memory itself as a NumPy array, without waiting for anything."""
        lease = self._owner._lease()
        self._check_open()
        return np.ndarray(self._shape, self.dtype, host_bytes(lease, self._address, self.nbytes))

    def numpy(self, out: NDArray[Any] | None = None, stream: Stream | None = None) -> NDArray[Any]:
        """`host`, after waiting for `stream`, or with none given for the whole device. Only `out` makes a copy."""
        if out is not None:
            return super().numpy(out, stream)
        self._settle(stream)
        return self.host

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.numpy(), dtype, copy=copy)


def _one_key_per_axis(key: Key, ndim: int) -> tuple[Any, ...]:
    keys = key if isinstance(key, tuple) else (key,)
    gap = next((i for i, each in enumerate(keys) if each is Ellipsis), len(keys))
    before, after = keys[:gap], keys[gap + 1 :]
    if len(before) + len(after) > ndim:
        raise IndexError(f"too many indices for an array with {ndim} dimensions")
    return (*before, *[slice(None)] * (ndim - len(before) - len(after)), *after)


def _position(key: Any, length: int) -> int:
    if isinstance(key, bool) or not isinstance(key, SupportsIndex):
        raise wrong_type("an index", "an integer or a slice", key)
    index = operator.index(key)
    if not -length <= index < length:
        raise OutOfBoundsError(f"index {index} is outside an axis of length {length}")
    return index % length


class Box(Region):
    """A part of an array with gaps between its rows or slices. Made by `Array.box`."""

    __slots__ = ("_strides",)
    _may_have_gaps = True

    def __init__(self, array: Array, key: Key) -> None:
        offset, shape, strides = 0, [], []
        for each, length, stride in zip(_one_key_per_axis(key, array.ndim), array.shape, array.strides, strict=True):
            if not isinstance(each, slice):
                offset += _position(each, length) * stride
                continue
            picked = range(length)[each]
            if picked.step < 0:
                raise IndexError("a slice of an emdev array cannot step backwards")
            offset += picked.start * stride
            shape.append(len(picked))
            strides.append(picked.step * stride)
        self._device, self._owner, self._element = array._device, array._owner, array._element
        self._shape, self._strides, self._size = tuple(shape), tuple(strides), math.prod(shape)
        self._address = array._address + (offset if self._size else 0)

    @property
    def strides(self) -> Shape:
        return self._strides

    def _is_contiguous(self) -> bool:
        axes = zip(self._shape, self._strides, self._packed_strides(), strict=True)
        return not self._size or all(length == 1 or stride == packed for length, stride, packed in axes)

    def __repr__(self) -> str:
        return f"<emdev.Box {self._shape} {self.dtype} with strides {self._strides}>"


class BoxIndexer:
    __slots__ = ("_array",)

    def __init__(self, array: Array) -> None:
        self._array = array

    def __getitem__(self, key: Key) -> Box:
        return Box(self._array, key)
