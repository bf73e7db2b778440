import struct

import numpy as np
import pytest

import emdev

ECHOED = [-128, 65535, -(1 << 31), 1 << 63, 0.5, 0.1, 1.5, -2.0, (3, -4), (5, 6, 7, 8.5)]


def test_values_and_traffic(kernel_library, schedule):
    dev = emdev.Device("h100")
    data = np.arange(1024, dtype=np.float32)
    dst = dev.empty(1024)
    with dev.profile() as profile, emdev.Kernel(kernel_library, "scale") as scale:
        scale.launch(5, 256, dst, dev.array(data), 2.5, 1024)
    assert np.array_equal(dst.numpy(), data * 2.5)
    [(name, l2)] = profile.kernels
    assert (name, l2.requests, l2.load_sectors, l2.store_sectors) == ("scale", 32, 128, 128)


@pytest.mark.parametrize("as_numpy", [False, True])
def test_every_kind_of_value_arrives(dev, kernel_library, as_numpy):
    names = ["char", "ushort", "int", "ulong", "half", None, "float", "bfloat16", "short2", "float4"]
    dtypes = [getattr(emdev.types, name) if name else float for name in names]
    arguments = (
        [np.array(value, dtype)[()] for value, dtype in zip(ECHOED, dtypes, strict=True)] if as_numpy else ECHOED
    )
    out = dev.zeros(12, float)
    emdev.Kernel(kernel_library, "echo").launch(1, 1, out, *arguments)
    assert out.numpy().tolist() == [*ECHOED[:8], 3, -4, 5, 8.5]


@pytest.mark.parametrize(
    ("place", "value", "error"),
    [
        (0, 128, ValueError),
        (1, -1, ValueError),
        (2, 1.0, TypeError),
        (3, 1 << 64, ValueError),
        (4, 1e39, ValueError),
        (4, "1", TypeError),
        (4, 1j, TypeError),
        (5, 10**400, ValueError),
        (6, 65520, ValueError),
        (7, 1e39, ValueError),
        (8, (1, 1 << 15), ValueError),
        (9, (1, 2, 3), ValueError),
        (9, 1.0, TypeError),
    ],
    ids=lambda value: str(value)[:12],
)
def test_a_value_that_does_not_fit_is_refused(dev, kernel_library, place, value, error):
    arguments = [*ECHOED[:place], value, *ECHOED[place + 1 :]]
    with pytest.raises(error, match=f"argument {place + 2} of echo"):
        emdev.Kernel(kernel_library, "echo").launch(1, 1, dev.zeros(12, float), *arguments)


def test_grids(dev, kernel_library):
    sizes, out = emdev.Kernel(kernel_library, "sizes", "unsigned *"), dev.zeros(6, np.uint32)
    sizes.launch((2, 3), (4, np.int8(5), 6), out)
    assert out.numpy().tolist() == [2, 3, 1, 4, 5, 6]
    for grid in (0, -1, 1 << 32, (), (1, 1, 1, 1)):
        with pytest.raises(emdev.InvalidValueError):
            sizes.launch(grid, 1, out)


def test_pointers(dev, kernel_library):
    is_null, out = emdev.Kernel(kernel_library, "is_null", "int *, const int *"), dev.zeros(3, np.int32)
    for i, pointer in enumerate([None, out, out.address]):
        is_null.launch(1, 1, out[i], pointer)
    assert out.numpy().tolist() == [1, 0, 0]
    with pytest.raises(TypeError, match="ndarray"):
        is_null.launch(1, 1, out, np.zeros(1, np.int32))
    with pytest.raises(emdev.InvalidAddressError):
        is_null.launch(1, 1, out, 4096)
    with pytest.raises(TypeError, match="takes 2 arguments"):
        is_null.launch(1, 1, out)


def test_a_struct_is_passed_as_its_bytes(dev, kernel_library):
    store, out = emdev.Kernel(kernel_library, "store", "{int *, int}"), dev.zeros(1, np.int32)
    target = struct.pack("Pi4x", out.address, 42)
    with pytest.raises(ValueError, match="stream="):
        store.launch(1, 1, target)
    with pytest.raises(ValueError, match="12 bytes, not 16"):
        store.launch(1, 1, target[:12], stream=dev.default_stream)
    store.launch(1, 1, target, stream=dev.default_stream)
    assert out.numpy()[0] == 42


def test_loading(kernel_library, monkeypatch):
    monkeypatch.chdir(kernel_library.parent)
    assert emdev.Kernel(kernel_library.name, "scale").name == "scale"
    with pytest.raises(emdev.NotFoundError, match="absent"):
        emdev.Kernel(kernel_library, "absent")
    with pytest.raises(emdev.NotFoundError, match="absent"):
        emdev.Kernel("./absent\udcff.so", "scale")
