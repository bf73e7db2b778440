"""Reading, writing, copying and filling the elements of an array, or of a box in one."""

from __future__ import annotations

import math
from numbers import Number
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _core
from ._elements import Element
from ._resource import Resource, wrong_type
from ._stream import Stream, Target, finish, keep, queue_handle, stream_handle
from .errors import InvalidHandleError, InvalidValueError, NotSupportedError

if TYPE_CHECKING:
    from ._device import Device

Shape = tuple[int, ...]


def _box(shape: Shape, itemsize: int, dst_strides: Shape, src_strides: Shape) -> _core.box:
    """Merges the axes that are adjacent on both sides, of which at most three may remain."""
    if 0 in shape:
        return _core.box()
    axes = [(itemsize, 1, 1)]
    for length, dst, src in reversed(list(zip(shape, dst_strides, src_strides, strict=True))):
        inner, inner_dst, inner_src = axes[-1]
        if (dst, src) == (inner * inner_dst, inner * inner_src):
            axes[-1] = (inner * length, inner_dst, inner_src)
        elif length > 1:
            axes.append((length, dst, src))
    if len(axes) > 3:
        raise NotSupportedError(f"a box has at most three dimensions, and this one needs {len(axes)}")
    axes += [(1, 0, 0)] * (3 - len(axes))
    box = _core.box()
    box.width = axes[0][0]
    box.height, box.dst_row_pitch, box.src_row_pitch = axes[1]
    box.depth, box.dst_slice_pitch, box.src_slice_pitch = axes[2]
    return box


def _fill_pattern(element: bytes, address: int) -> bytes | None:
    """The shortest run that repeats to give the element, if the core can fill with it."""
    size = 1
    while size <= _core.MAX_PATTERN_BYTES and len(element) % size == 0 and address % size == 0:
        if element[:size] * (len(element) // size) == element:
            return element[:size]
        size *= 2
    return None


def _cast(data: NDArray[Any], dtype: np.dtype[Any]) -> NDArray[Any]:
    """Integers go by their values: one that wrapped could turn a bad index into a good one."""
    if data.dtype.kind not in "iu" or dtype.kind not in "iu" or np.can_cast(data.dtype, dtype):
        return data.astype(dtype, order="C", casting="same_kind", subok=False, copy=False)
    for extreme in (int(data.min(initial=0)), int(data.max(initial=0))):
        if not np.iinfo(dtype).min <= extreme <= np.iinfo(dtype).max:
            raise InvalidValueError(f"the data holds {extreme}, which does not fit in {dtype}")
    return data.astype(dtype, order="C", subok=False)


class Region:
    """Typed elements in emulated memory. Work goes on `stream`, or else on the device's default stream."""

    __slots__ = ("_address", "_device", "_element", "_owner", "_shape", "_size")
    _address: int
    _device: Device
    _element: Element
    _owner: Resource
    _shape: Shape
    _size: int
    _may_have_gaps: ClassVar[bool] = False

    @property
    def address(self) -> int:
        """The device address of the first element."""
        return self._address

    @property
    def device(self) -> Device:
        return self._device

    @property
    def dtype(self) -> np.dtype[Any]:
        return self._element.dtype

    @property
    def shape(self) -> Shape:
        return self._shape

    @property
    def ndim(self) -> int:
        return len(self._shape)

    @property
    def size(self) -> int:
        return self._size

    @property
    def nbytes(self) -> int:
        return self._size * self._element.itemsize

    @property
    def strides(self) -> Shape:
        return self._packed_strides()

    def _packed_strides(self) -> Shape:
        return tuple(self._element.itemsize * math.prod(self._shape[axis + 1 :]) for axis in range(self.ndim))

    @property
    def closed(self) -> bool:
        return not (self._owner._open and self._device._open)

    def _check_open(self, name: str = "the array") -> None:
        """The core knows only addresses, and a closed array's may have become another's."""
        if not (self._owner._open and self._device._open):
            raise InvalidHandleError(f"{name} is closed" if self._device._open else f"the device of {name} is closed")

    def _queue(self, stream: Target | None) -> int:
        self._check_open()
        return stream_handle(stream, self._device)

    def _settle(self, stream: Stream | None) -> int:
        """Waits as a read must: for the stream, or with none given for the whole device."""
        self._check_open()
        queue = queue_handle(stream, self._device)
        (self._device if stream is None else stream).synchronize()
        self._check_open()
        return queue

    def _box(self, dst_strides: Shape, src_strides: Shape) -> _core.box:
        return _box(self._shape, self._element.itemsize, dst_strides, src_strides)

    def numpy(self, out: NDArray[Any] | None = None, stream: Stream | None = None) -> NDArray[Any]:
        """The values, after waiting for `stream`, or with none given for the whole device."""
        if out is not None:
            self._check_out(out)
        queue = self._settle(stream)
        direct = out is not None and out.flags.c_contiguous and out.dtype == self.dtype
        host = out if out is not None and direct else np.empty(self._shape, self.dtype)
        if self._may_have_gaps:
            _core.read_box(queue, self._address, self._box(self._packed_strides(), self.strides), host)
        else:
            _core.read(queue, self._address, host)
        finish(queue)  # a read into pinned memory is only queued
        if out is None or direct:
            return host
        out[...] = host
        return out

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError("device memory cannot be seen from the host without a copy")
        return np.asarray(self.numpy(), dtype)

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Number | np.generic | np.ndarray):
            raise TypeError("an emdev array cannot be compared with values; use numpy()")
        return self is other

    __hash__ = object.__hash__

    def _check_out(self, out: NDArray[Any]) -> None:
        if not isinstance(out, np.ndarray):
            raise wrong_type("out", "a NumPy array", out)
        if not np.can_cast(self.dtype, out.dtype, "equiv"):
            raise TypeError(f"out has dtype {out.dtype}, not {self.dtype}")
        if out.shape != self._shape:
            raise InvalidValueError(f"out has shape {out.shape}, not {self._shape}")
        if not out.flags.writeable:
            raise InvalidValueError("out is read-only")

    def write(self, data: ArrayLike, stream: Target | None = None) -> None:
        """Queues a copy of host data of the same shape. Unless it is pinned, the data may change straight away."""
        host = _cast(data, self.dtype) if isinstance(data, np.ndarray) else np.asarray(data, self.dtype, order="C")
        if host.shape != self._shape:
            raise InvalidValueError(f"data has shape {host.shape}, not {self._shape}")
        queue = self._queue(stream)
        if stream is not None and stream._graph is not None:
            source = stream._device._pinned_form(host)
            self.copy_from(source, stream)
        elif self._may_have_gaps:
            _core.write_box(queue, self._address, self._box(self.strides, self._packed_strides()), host)
        else:
            _core.write(queue, self._address, host)

    def copy_from(self, src: Region, stream: Target | None = None) -> None:
        """Queues a copy from an array or box of the same shape and dtype, on any device."""
        if not isinstance(src, Region):
            raise wrong_type("src", "an emdev array or box", src)
        if src.dtype != self.dtype:
            raise TypeError(f"src has dtype {src.dtype}, not {self.dtype}")
        if src._shape != self._shape:
            raise InvalidValueError(f"src has shape {src._shape}, not {self._shape}")
        queue = self._queue(stream)
        src._check_open("src")
        _core.copy_box(queue, self._address, src._address, self._box(self.strides, src.strides))
        keep(stream, self._owner, src._owner)

    def fill(self, value: object, stream: Target | None = None) -> None:
        """Queues setting every element to `value`, which for a vector type may be a tuple."""
        element = np.zeros((), self.dtype)
        element[()] = value
        self._fill(element, stream)

    def _fill(self, element: NDArray[Any], stream: Target | None) -> None:
        queue = self._queue(stream)
        pattern = _fill_pattern(element.tobytes(), self._address)
        if pattern is None:
            self.write(np.broadcast_to(element, self._shape), stream)
        else:
            _core.fill_box(queue, self._address, self._box(self.strides, self.strides), pattern)
            keep(stream, self._owner)
