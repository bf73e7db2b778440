import contextlib
import ctypes
import gc
import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor

import pytest
from cuda.bindings import driver
from cuda.core import Buffer, Device, DeviceMemoryResource, PinnedMemoryResource
from support import MIB, held, noise, ok, read, write

SHAREABLE = {"max_size": 2 * MIB, "ipc_enabled": True}
RESOURCES = [lambda device: DeviceMemoryResource(device, SHAREABLE), lambda _: PinnedMemoryResource(SHAREABLE)]

kept = {}  # by the child, between calls


def start():
    Device(0).set_current()
    kept["stream"] = Device(0).create_stream()


@pytest.fixture(scope="module")
def in_child():
    multiprocessing.set_start_method("spawn", force=True)
    with ProcessPoolExecutor(1, initializer=start) as child:
        yield lambda function, *arguments: child.submit(function, *arguments).result(60)


def keep(name, value):
    kept[name] = value


def exchange(buffer, data):
    before = read(buffer, kept["stream"])
    write(buffer, data, kept["stream"])
    buffer.close()
    Device().sync()
    return before


@pytest.mark.parametrize("make", RESOURCES, ids=["device", "host"])
def test_both_processes_see_a_pools_buffers(device, stream, in_child, make):
    resource = make(device)
    in_child(keep, "resource", resource)
    buffers = [resource.allocate(size, stream=stream) for size in (64, 5000)]
    for buffer in buffers * 2:
        write(buffer, noise(buffer.size, 1), stream)
        assert in_child(exchange, buffer, noise(buffer.size, 2)) == noise(buffer.size, 1)
        assert read(buffer, stream) == noise(buffer.size, 2)


def pass_on(buffer, data):
    with ProcessPoolExecutor(1, initializer=start) as grandchild:
        grandchild.submit(keep, "resource", kept["resource"]).result(60)
        return grandchild.submit(exchange, buffer, data).result(60)


def test_an_importer_can_pass_a_buffer_on(device, stream, in_child):
    resource = DeviceMemoryResource(device, SHAREABLE)
    in_child(keep, "resource", resource)
    buffer = resource.allocate(64, stream=stream)
    write(buffer, noise(64, 1), stream)
    assert (in_child(pass_on, buffer, noise(64, 2)), read(buffer, stream)) == (noise(64, 1), noise(64, 2))


def import_twice(descriptor):
    first, second = (Buffer.from_ipc_descriptor(kept["resource"], descriptor) for _ in range(2))
    first.close()
    return read(second, kept["stream"])


def test_a_descriptor_opens_in_its_own_pool_only(device, stream, in_child):
    resources = [DeviceMemoryResource(device, SHAREABLE) for _ in range(2)]
    own, foreign = (resource.allocate(64, stream=stream) for resource in resources)
    write(own, noise(64), stream)
    in_child(keep, "resource", resources[0])
    assert in_child(import_twice, own.get_ipc_descriptor()) == noise(64)
    with pytest.raises(Exception, match="CUDA_ERROR_INVALID_VALUE"):
        in_child(import_twice, foreign.get_ipc_descriptor())


def read_with_access(buffer, allowed):
    kept["resource"].peer_accessible_by = allowed
    return read(buffer, kept["stream"])


def test_an_importer_grants_peer_access_for_itself(device, in_child):
    Device(1).set_current()
    resource, stream = DeviceMemoryResource(Device(1), SHAREABLE), Device(1).create_stream()
    resource.peer_accessible_by = [0]
    buffer = resource.allocate(64, stream=stream)
    write(buffer, noise(64), stream)
    in_child(keep, "resource", resource)
    with pytest.raises(Exception, match="CUDA_ERROR_INVALID_VALUE"):
        in_child(read_with_access, buffer, [])
    assert in_child(read_with_access, buffer, [0]) == noise(64)


def fill_after(event, buffer, value):
    kept.update(event=event, buffer=buffer)
    kept["stream"].wait(event)
    buffer.fill(value, stream=kept["stream"])
    return kept["stream"].record().is_done, event.get_ipc_descriptor()


def finish():
    kept["stream"].sync()
    kept.pop("buffer").close()


def test_an_event_orders_two_processes(device, stream, in_child):
    resource = DeviceMemoryResource(device, SHAREABLE)
    in_child(keep, "resource", resource)
    buffer = resource.allocate(4, stream=stream)
    with held(stream):
        buffer.fill(b"p", stream=stream)
        event = stream.record(options={"ipc_enabled": True})
        assert in_child(fill_after, event, buffer, b"c") == (False, event.get_ipc_descriptor())
    in_child(finish)
    assert read(buffer, stream) == b"cccc"


def exchange_by_handle(handle_bytes, size, data):
    handle = driver.CUipcMemHandle()
    ctypes.memmove(handle.getPtr(), handle_bytes, len(handle_bytes))
    address = ok(driver.cuIpcOpenMemHandle(handle, driver.CUipcMem_flags.CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS))
    before = exchange(Buffer.from_handle(int(address), size), data)
    ok(driver.cuIpcCloseMemHandle(address))
    return before


def test_a_plain_allocation_is_shared_by_its_handle(stream, in_child):
    address = ok(driver.cuMemAlloc(3000))
    buffer = Buffer.from_handle(int(address), 3000)
    write(buffer, noise(3000, 1), stream)
    handle = ok(driver.cuIpcGetMemHandle(address))
    handle_bytes = ctypes.string_at(handle.getPtr(), driver.CU_IPC_HANDLE_SIZE)
    assert in_child(exchange_by_handle, handle_bytes, 3000, noise(3000, 2)) == noise(3000, 1)
    assert read(buffer, stream) == noise(3000, 2)
    ok(driver.cuMemFree(address))


@pytest.mark.parametrize("make", RESOURCES, ids=["device", "host"])
def test_a_closed_pool_leaves_no_descriptor_open(device, stream, make):
    def open_after_a_round():
        with contextlib.closing(make(device)) as resource:
            resource.allocate(64, stream=stream).get_ipc_descriptor()
            stream.sync()
        gc.collect()
        return len(os.listdir("/proc/self/fd"))

    assert open_after_a_round() == open_after_a_round()
