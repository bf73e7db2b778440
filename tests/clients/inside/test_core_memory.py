import ctypes
import itertools

import numpy as np
import pytest
from cuda.bindings import driver
from cuda.core import (
    Buffer,
    Device,
    DeviceMemoryResource,
    LegacyPinnedMemoryResource,
    PinnedMemoryResource,
    VirtualMemoryResource,
    VirtualMemoryResourceOptions,
)
from support import MIB, noise, ok, pinned, read, write

POOLS = {
    "default pool": DeviceMemoryResource,
    "own pool": lambda device: DeviceMemoryResource(device, {"max_size": 2 * MIB}),
    "shareable pool": lambda device: DeviceMemoryResource(device, {"max_size": 2 * MIB, "ipc_enabled": True}),
    "default host pool": lambda _: PinnedMemoryResource(),
    "own host pool": lambda _: PinnedMemoryResource({"max_size": 2048}),
    "shareable host pool": lambda _: PinnedMemoryResource({"max_size": 2 * MIB, "ipc_enabled": True}),
}
RESOURCES = POOLS | {"pinned": lambda _: LegacyPinnedMemoryResource(), "virtual": VirtualMemoryResource}


@pytest.mark.parametrize("kind", RESOURCES)
def test_buffers_are_copied_and_filled(device, stream, kind):
    resource = RESOURCES[kind](device)
    first, second = (resource.allocate(1000, stream=stream if kind in POOLS else None) for _ in range(2))
    write(first, noise(first.size), stream)
    first.copy_to(second, stream=stream)
    for pattern in (b"a", b"bc", b"defg"):
        first.fill(pattern, stream=stream)
        assert read(first, stream) == pattern * (first.size // len(pattern))
    assert read(second, stream) == noise(first.size)
    if resource.is_host_accessible:
        assert np.from_dlpack(second).tobytes() == noise(first.size)
    first.close(stream)
    second.close()


@pytest.mark.parametrize("kind", POOLS)
def test_pools_count_what_is_used(device, stream, kind):
    resource = POOLS[kind](device)
    attributes = resource.attributes
    empty, buffer = resource.allocate(0, stream=stream), resource.allocate(1024, stream=stream)
    assert (empty.size, attributes.used_mem_current) == (0, 1024)
    assert attributes.reserved_mem_high >= attributes.reserved_mem_current >= 1024
    buffer.close(stream)
    stream.sync()
    assert attributes.used_mem_current == 0
    assert attributes.used_mem_high >= 1024
    assert "reuse_allow_opportunistic=True" in repr(attributes)


def test_a_full_device_says_so_and_recovers(device):
    small = Device(2)
    small.set_current()
    stream = small.create_stream()
    with pytest.raises(Exception, match=r"OUT_OF_MEMORY|[Ff]ailed to allocate"):
        small.allocate(1025 * MIB, stream=stream)
    assert small.allocate(MIB, stream=stream).device_id == 2


def test_a_pool_is_open_to_the_peers_that_it_names(device, stream):
    resource = DeviceMemoryResource(device, {"max_size": 2 * MIB})
    buffer = resource.allocate(64, stream=stream)
    write(buffer, noise(64), stream)
    for allowed, peer in itertools.product([(), (1,), (1, 2), (2,), ()], [Device(1), Device(2)]):
        resource.peer_accessible_by = allowed
        peer.set_current()
        if peer.device_id in allowed:
            assert read(buffer, peer.create_stream()) == noise(64)
        else:
            with pytest.raises(Exception, match="CUDA_ERROR_INVALID_VALUE"):
                read(buffer, peer.create_stream())


def test_the_current_devices_grant_serves_another_devices_stream(device, stream):
    resource = DeviceMemoryResource(device, {"max_size": 2 * MIB})
    source = resource.allocate(64, stream=stream)
    write(source, noise(64), stream)
    peer = Device(1)
    peer.set_current()
    target = DeviceMemoryResource(peer, {"max_size": 2 * MIB}).allocate(64, stream=peer.default_stream)
    peer.sync()
    copy = (target.handle, source.handle, 64, stream.handle)
    assert driver.cuMemcpyAsync(*copy) == (driver.CUresult.CUDA_ERROR_INVALID_VALUE,)
    resource.peer_accessible_by = [1]
    ok(driver.cuMemcpyAsync(*copy))
    stream.sync()
    assert read(target, peer.default_stream) == noise(64)
    Device(2).set_current()
    assert driver.cuMemcpyAsync(*copy) == (driver.CUresult.CUDA_ERROR_INVALID_VALUE,)


def test_a_copy_that_names_both_contexts_needs_no_grant(device, stream):
    buffer = DeviceMemoryResource(device, {"max_size": 2 * MIB}).allocate(64, stream=stream)
    write(buffer, noise(64), stream)
    peer = Device(1)
    peer.set_current()
    target = peer.allocate(64, stream=peer.default_stream)
    assert driver.cuMemcpyDtoD(target.handle, buffer.handle, 64) == (driver.CUresult.CUDA_ERROR_INVALID_VALUE,)
    contexts = [int(each.context.handle) for each in (peer, stream)]
    ok(driver.cuMemcpyPeer(target.handle, contexts[0], buffer.handle, contexts[1], 64))
    assert read(target, peer.default_stream) == noise(64)


def test_a_bare_pointer_is_recognized_from_another_device(device):
    def describe(address):
        buffer = Buffer.from_handle(int(address), 20)
        return buffer.is_host_accessible, buffer.is_device_accessible, buffer.device_id

    plain, registered = ctypes.create_string_buffer(20), ctypes.create_string_buffer(20)
    Device(1).set_current()
    on_device, on_host = Device(1).allocate(20, stream=Device(1).default_stream), pinned(bytes(20))
    ok(driver.cuMemHostRegister(ctypes.addressof(registered), 20, 0))
    device.set_current()
    assert describe(on_device.handle) == (False, True, 1)
    assert describe(on_host.handle) == describe(ctypes.addressof(registered)) == (True, True, 1)
    ok(driver.cuMemHostUnregister(ctypes.addressof(registered)))
    assert describe(ctypes.addressof(plain)) == describe(ctypes.addressof(registered)) == (True, False, -1)


def test_virtual_memory_grows_and_keeps_its_contents(device, stream):
    resource = VirtualMemoryResource(device, config=VirtualMemoryResourceOptions(peers=(1,)))
    buffer = resource.allocate(2 * MIB)
    write(buffer, noise(2 * MIB), stream)
    buffer = resource.modify_allocation(buffer, 6 * MIB)
    assert buffer.size == 6 * MIB
    Device(1).set_current()
    assert read(buffer, Device(1).create_stream())[: 2 * MIB] == noise(2 * MIB)
    buffer.close()
