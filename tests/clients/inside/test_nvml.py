import ctypes
import uuid

import pynvml
import pytest
from cuda.bindings import driver
from cuda.core import Device, system
from support import MIB, ok


@pytest.fixture(autouse=True)
def started():
    pynvml.nvmlInit()
    yield
    pynvml.nvmlShutdown()


def test_versions_agree():
    assert pynvml.nvmlSystemGetCudaDriverVersion() == ok(driver.cuDriverGetVersion())
    assert pynvml.nvmlSystemGetNVMLVersion() == "13." + pynvml.nvmlSystemGetDriverVersion()
    assert system.get_driver_branch().startswith("r" + pynvml.nvmlSystemGetDriverVersion().split(".")[0])
    assert system.get_num_devices() == pynvml.nvmlDeviceGetCount() == ok(driver.cuDeviceGetCount())


@pytest.mark.parametrize("index", range(3))
def test_every_name_of_a_device_leads_to_it(index):
    device, handle = Device(index), pynvml.nvmlDeviceGetHandleByIndex(index)
    assert (pynvml.nvmlDeviceGetName(handle), pynvml.nvmlDeviceGetUUID(handle)) == (device.name, "GPU-" + device.uuid)
    pci = pynvml.nvmlDeviceGetPciInfo(handle)
    assert (pci.bus, pci.busId) == (device.properties.pci_bus_id, "0000" + device.pci_bus_id)
    found = [
        pynvml.nvmlDeviceGetHandleByUUID("GPU-" + device.uuid.upper()),
        pynvml.nvmlDeviceGetHandleByUUIDV("GPU-" + device.uuid, pynvml.NVML_UUID_TYPE_ASCII),
        pynvml.nvmlDeviceGetHandleByUUIDV(uuid.UUID(device.uuid).bytes, pynvml.NVML_UUID_TYPE_BINARY),
        *map(pynvml.nvmlDeviceGetHandleByPciBusId, [pci.busId, device.pci_bus_id, device.pci_bus_id[5:]]),
    ]
    assert set(map(pynvml.nvmlDeviceGetIndex, found)) == {index}
    described = device.to_system_device()
    assert (described.index, described.pci_info.bus_id, described.to_cuda_device()) == (index, pci.busId, device)


def test_memory_follows_the_driver(device):
    Device(2).set_current()
    handle, address = pynvml.nvmlDeviceGetHandleByIndex(2), ok(driver.cuMemAlloc(100 * MIB))
    free, total = ok(driver.cuMemGetInfo())
    assert free <= 924 * MIB < total == 1024 * MIB
    first, second = pynvml.nvmlDeviceGetMemoryInfo(handle), pynvml.nvmlDeviceGetMemoryInfo(handle, pynvml.nvmlMemory_v2)
    for memory in (first, second, system.Device(index=2).memory_info):
        assert (memory.free, memory.used, memory.total) == (free, total - free, total)
    ok(driver.cuMemFree(address))


def test_bad_arguments_get_errors():
    nvml, handle = ctypes.CDLL("libnvidia-ml.so.1"), pynvml.nvmlDeviceGetHandleByIndex(0)
    nvml.nvmlErrorString.restype = ctypes.c_char_p
    output = ctypes.create_string_buffer(256)
    answers = {
        b"Invalid Argument": [
            nvml.nvmlInitWithFlags(1 << 20),
            nvml.nvmlDeviceGetCount_v2(None),
            nvml.nvmlDeviceGetHandleByIndex_v2(3, output),
            nvml.nvmlDeviceGetHandleByUUID(None, output),
            nvml.nvmlDeviceGetHandleByPciBusId_v2(b"bus", output),
            nvml.nvmlDeviceGetName(None, output, 256),
            nvml.nvmlDeviceGetMemoryInfo(output, output),
            nvml.nvmlDeviceGetMemoryInfo_v2(handle, None),
        ],
        b"Not Found": [
            nvml.nvmlDeviceGetHandleByUUID(b"GPU-", output),
            nvml.nvmlDeviceGetHandleByPciBusId_v2(b"0000:7f:00.0", output),
        ],
        b"Insufficient Size": [nvml.nvmlDeviceGetUUID(handle, output, 40), nvml.nvmlSystemGetDriverVersion(output, 0)],
        b"Argument Version Mismatch": [nvml.nvmlDeviceGetMemoryInfo_v2(handle, output)],
    }
    for text, results in answers.items():
        assert list(map(nvml.nvmlErrorString, results)) == [text] * len(results)
    assert not any(output.raw)
