"""These tests run under `emdev run`, on two H100s and a third with 1 GiB."""

import gc

import pytest
from cuda.core import Device


@pytest.fixture
def device():
    device = Device(0)
    device.set_current()
    yield device
    gc.collect()
    device.set_current()
    device.sync()


@pytest.fixture
def stream(device):
    return device.create_stream()
