import contextlib
import ctypes
import random

from cuda.bindings import driver
from cuda.core import LegacyPinnedMemoryResource

MIB = 1 << 20


def ok(answer):
    """The outputs of a driver call that must succeed."""
    result, *outputs = answer
    assert result == driver.CUresult.CUDA_SUCCESS
    return outputs[0] if len(outputs) == 1 else outputs


def noise(size, seed=0):
    return random.Random(seed).randbytes(size)


def pinned(data):
    buffer = LegacyPinnedMemoryResource().allocate(len(data))
    ctypes.memmove(int(buffer.handle), data, len(data))
    return buffer


def write(buffer, data, stream):
    source = pinned(data)
    buffer.copy_from(source, stream=stream)
    stream.sync()


def read(buffer, stream):
    target = pinned(bytes(buffer.size))
    target.copy_from(buffer, stream=stream)
    stream.sync()
    return ctypes.string_at(int(target.handle), target.size)


@contextlib.contextmanager
def held(stream):
    """Work queued in the block starts only after it."""
    flag = pinned(bytes(4))
    ok(driver.cuStreamWaitValue32(stream.handle, int(flag.handle), 1, 0))
    try:
        yield
    finally:
        ctypes.memset(int(flag.handle), 1, 1)
        stream.sync()
