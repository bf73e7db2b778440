import ctypes
import os
import sys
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


def test_versions_agree(device):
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
    (process,) = pynvml.nvmlDeviceGetComputeRunningProcesses(handle)
    assert (process.pid, process.usedGpuMemory) == (os.getpid(), total - free)
    assert not pynvml.nvmlDeviceIsMigDeviceHandle(handle)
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


def handles():
    return [pynvml.nvmlDeviceGetHandleByIndex(index) for index in range(3)]


def result_of(call, *arguments):
    with pytest.raises(pynvml.NVMLError) as raised:
        call(*arguments)
    return str(raised.value)


def test_the_model_is_the_drivers():
    for index, handle in enumerate(handles()):
        assert pynvml.nvmlDeviceGetCudaComputeCapability(handle) == tuple(Device(index).compute_capability)
        assert pynvml.nvmlDeviceGetArchitecture(handle) == pynvml.NVML_DEVICE_ARCH_HOPPER
        assert pynvml.nvmlDeviceGetBrand(handle) == pynvml.NVML_BRAND_NVIDIA
        assert pynvml.nvmlDeviceGetMinorNumber(handle) == index


def test_a_program_has_its_name():
    assert pynvml.nvmlSystemGetProcessName(os.getpid()) == sys.orig_argv[0]
    assert result_of(pynvml.nvmlSystemGetProcessName, 1 << 30) == "Not Found"
    short = ctypes.create_string_buffer(b"????")
    assert ctypes.CDLL("libnvidia-ml.so.1").nvmlSystemGetProcessName(os.getpid(), short, 3) == 0
    assert short.raw == os.fsencode(sys.orig_argv[0])[:2] + b"\0?\0"


def test_every_device_is_near_every_cpu():
    cpus, handle = os.sched_getaffinity(0), handles()[1]
    os.sched_setaffinity(0, {min(cpus)})
    words = pynvml.nvmlDeviceGetCpuAffinity(handle, 40)
    pynvml.nvmlDeviceSetCpuAffinity(handle)
    assert {cpu for cpu in range(40 * 64) if words[cpu // 64] >> cpu % 64 & 1} == os.sched_getaffinity(0) == cpus
    assert list(pynvml.nvmlDeviceGetMemoryAffinity(handle, 2, 0)) == [1 << Device(1).properties.host_numa_id, 0]
    near = system.Device.get_all_devices_with_cpu_affinity
    assert [device.index for device in near(max(cpus))] == [0, 1, 2]
    assert not list(near(1 << 20))


def test_all_devices_are_peers_on_one_node():
    first, second, _ = handles()
    assert pynvml.nvmlDeviceGetTopologyCommonAncestor(first, second) == pynvml.NVML_TOPOLOGY_NODE
    nearest = pynvml.nvmlDeviceGetTopologyNearestGpus
    assert list(map(pynvml.nvmlDeviceGetIndex, nearest(second, pynvml.NVML_TOPOLOGY_NODE))) == [0, 2]
    assert not nearest(second, pynvml.NVML_TOPOLOGY_HOSTBRIDGE)
    assert result_of(nearest, second, 41) == "Invalid Argument"
    read, nvlink = (pynvml.nvmlDeviceGetP2PStatus(first, second, ability) for ability in (0, 2))
    assert (read, nvlink) == (pynvml.NVML_P2P_STATUS_OK, pynvml.NVML_P2P_STATUS_NOT_SUPPORTED)


def test_no_event_ever_comes():
    handle, events = handles()[0], pynvml.nvmlEventSetCreate()
    pynvml.nvmlDeviceRegisterEvents(handle, pynvml.nvmlDeviceGetSupportedEventTypes(handle), events)
    assert result_of(pynvml.nvmlDeviceRegisterEvents, handle, pynvml.nvmlEventTypePState, events) == "Not Supported"
    assert result_of(pynvml.nvmlEventSetWait, events, 1) == "Timeout"
    pynvml.nvmlEventSetFree(events)
    assert result_of(pynvml.nvmlEventSetWait, events, 1) == "Invalid Argument"
    assert result_of(pynvml.nvmlEventSetFree, events) == "Invalid Argument"
    with pytest.raises(system.TimeoutError):
        system.register_events([system.SystemEventType.GPU_DRIVER_BIND]).wait(timeout_ms=1)


def test_no_reading_is_invented():
    handle = handles()[0]
    for query in (pynvml.nvmlDeviceGetPowerUsage, pynvml.nvmlDeviceGetUtilizationRates, pynvml.nvmlDeviceGetSerial):
        assert (result_of(query, handle), result_of(query, None)) == ("Not Supported", "Invalid Argument")
    assert result_of(pynvml.nvmlUnitGetCount) == "Not Supported"
    fields = pynvml.nvmlDeviceGetFieldValues(handle, [83, 94])
    assert [(field.fieldId, field.nvmlReturn) for field in fields] == [(83, 3), (94, 3)]
    assert pynvml.nvmlDeviceGetNumFans(handle) == pynvml.nvmlDeviceGetDisplayActive(handle) == 0
    pynvml.nvmlDeviceSetPersistenceMode(handle, pynvml.nvmlDeviceGetPersistenceMode(handle))
    assert result_of(pynvml.nvmlDeviceSetPersistenceMode, handle, 1) == "Not Supported"
