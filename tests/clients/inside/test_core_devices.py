import threading

import pytest
from cuda.bindings import driver
from cuda.core import Device, EventOptions, Stream, StreamOptions
from support import held, noise, ok, pinned, read


def test_devices_differ_and_describe_themselves():
    devices = Device.get_all_devices()
    assert [device.name for device in devices] == ["NVIDIA H100 80GB HBM3"] * 3
    assert len({device.uuid for device in devices}) == 3
    assert [int(ok(driver.cuDeviceGetByPCIBusId(device.pci_bus_id.encode()))) for device in devices] == [0, 1, 2]
    assert devices[2].arch == "90"
    assert devices[0].can_access_peer(devices[1])


def test_every_property_can_be_read(device):
    values = {name: getattr(device.properties, name) for name in dir(device.properties) if not name.startswith("_")}
    assert (values["multiprocessor_count"], values["warp_size"], values["l2_cache_size"]) == (132, 32, 50 << 20)
    assert values["memory_pools_supported"]


def test_each_thread_has_its_own_current_device(device):
    def switch():
        seen.append(Device().device_id)
        Device(2).set_current()
        seen.append(Device().device_id)

    seen = []
    Device(1).set_current()
    thread = threading.Thread(target=switch)
    thread.start()
    thread.join()
    assert (seen, Device().device_id) == ([0, 2], 1)


def test_streams_keep_their_options_and_their_device(device):
    stream = device.create_stream(options=StreamOptions(nonblocking=False, priority=-2))
    Device(1).set_current()
    borrowed = Stream.from_handle(int(stream.handle))
    assert (borrowed.is_nonblocking, borrowed.priority, borrowed.device.device_id) == (False, -2, 0)
    assert borrowed.context == device.context
    with pytest.raises(ValueError, match="priority"):
        Device(1).create_stream(options=StreamOptions(priority=-100))


def test_device_sync_waits_for_every_stream(device, stream):
    buffer = device.allocate(1 << 24, stream=stream)
    buffer.fill(9, stream=stream)
    filled = stream.record()
    device.sync()
    assert filled.is_done


def test_an_event_orders_two_streams(device, stream):
    other, data = device.create_stream(), noise(4096)
    source, middle, target = pinned(data), device.allocate(4096, stream=stream), pinned(bytes(4096))
    with held(stream):
        middle.copy_from(source, stream=stream)
        other.wait(stream)
        target.copy_from(middle, stream=other)
        copied = other.record()
        assert not copied.is_done
    copied.sync()
    assert read(target, stream) == data


def test_only_finished_timing_events_can_be_subtracted(device, stream):
    timing = EventOptions(enable_timing=True)
    start = stream.record(options=timing)
    with held(stream):
        end = stream.record(options=timing)
        with pytest.raises(RuntimeError, match="not completed"):
            end - start
    assert end - start == -(start - end) > 0
    with pytest.raises(RuntimeError, match="must be recorded"):
        device.create_event(options=timing) - start
    untimed = stream.record()
    untimed.sync()
    with pytest.raises(RuntimeError, match="timing enabled"):
        untimed - start
