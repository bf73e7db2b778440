"""Device queries."""

import ctypes as C
import re

from driver import IGNORED, INT, NONZERO, SIZE, Ref

from cases import case


@case
def device_queries(d):
    d.cuDeviceGetCount(INT)
    for ordinal in (0, 1, -1):
        d.cuDeviceGet(INT, ordinal)
    d.cuDeviceGet(None, 0)
    d.cuDeviceGetAttribute(INT, 0, 0)
    d.cuDeviceGetAttribute(INT, 9999, 0)
    d.cuDeviceGetAttribute(INT, 1, 5)
    d.cuDeviceTotalMem_v2(NONZERO, 5)
    d.cuDeviceCanAccessPeer(INT, 0, 0)
    d.cuCtxEnablePeerAccess(d.ctx, 0)
    d.cuCtxDisablePeerAccess(d.ctx)
    d.cuCtxGetStreamPriorityRange(INT, INT)
    d.cuCtxGetApiVersion(d.ctx, INT)
    d.cuCtxGetFlags(INT)


def text_of(d, function, size, device=0):
    text = C.create_string_buffer(b"#" * 63)
    d.call(function, (Ref("text", C.addressof(text)), size, device))
    return text


@case
def raw_device_name(d):
    d.cuInit(0)
    for size in (63, 22, 21, 7, 1, 0, -1):
        d.note("name", text_of(d, "cuDeviceGetName", size).raw[:23])
    text_of(d, "cuDeviceGetName", 63, 1)
    d.cuDeviceGetName(None, 10, 0)


@case
def raw_device_bus_id(d):
    d.cuInit(0)
    for size in (12, 5, 0, 13, 63):
        text = text_of(d, "cuDeviceGetPCIBusId", size)
        d.note("form", re.sub(rb"[0-9A-Fa-f]", b"x", text.raw[:14]))
    text_of(d, "cuDeviceGetPCIBusId", 63, 1)
    for name, form in (
        ("full", text.value),
        ("lower", text.value.lower()),
        ("no_domain", text.value[5:]),
        ("no_function", text.value[:-2]),
    ):
        given = C.create_string_buffer(form)
        d.cuDeviceGetByPCIBusId(INT, Ref(name, C.addressof(given)))
    for bad in (b"ffff:ff:1f.0", b"nonsense", b"", None):
        d.cuDeviceGetByPCIBusId(INT, bad)


@case
def raw_device_corners(d):
    d.cuInit(0)
    d.cuDeviceTotalMem_v2(SIZE, 0)
    d.cuDeviceComputeCapability(INT, INT, 0)
    d.cuDeviceComputeCapability(INT, INT, 1)
    for device in (0, 1, -1):
        d.cuDeviceGetUuid(IGNORED, device)
        d.cuDeviceGetUuid_v2(IGNORED, device)
        d.cuDeviceCanAccessPeer(INT, 0, device)
        d.cuDeviceGetP2PAttribute(INT, 2, 0, device)
    for attribute in (-1, 147, 148, 149):
        d.cuDeviceGetAttribute(IGNORED, attribute, 0)
    d.cuDeviceGetAttribute(INT, 9999, 5)
    d.cuDeviceGetCount(None)
    d.cuDeviceGetAttribute(None, 1, 0)
    d.cuDeviceTotalMem_v2(None, 0)
    d.cuDeviceGetUuid_v2(None, 0)
    d.cuDeviceGet(None, 5)
    d.cuDeviceCanAccessPeer(None, 0, 0)


@case
def device_identity_arguments(d):
    text = C.create_string_buffer(b"x" * 63)
    buffer = Ref("text", C.addressof(text))
    for length in (-1, 0, 1, 7):
        d.cuDeviceGetName(buffer, length, 0)
        d.note("length", len(text.value))
    d.cuDeviceGetName(None, 10, 0)
    d.cuDeviceGetName(buffer, 10, 3)
    for length in (0, 5, 12, 13, 32):
        d.cuDeviceGetPCIBusId(buffer, length, 0)
        d.note("length", len(text.value))
    d.cuDeviceGetByPCIBusId(INT, buffer)
    text.value = text.value[5:]
    d.cuDeviceGetByPCIBusId(INT, buffer)
    text.value = text.value[:5]
    d.cuDeviceGetByPCIBusId(INT, buffer)
    for name in (b"00ff:7f:1f.0", b"nonsense", b"", None):
        d.cuDeviceGetByPCIBusId(INT, name)
    d.cuDeviceGetUuid_v2(None, 0)
    d.cuDeviceGetUuid_v2(IGNORED, 1)
    d.cuDeviceComputeCapability(INT, INT, 0)
    d.cuDeviceGetCount(None)
    d.cuDeviceTotalMem_v2(None, 0)
    d.cuDeviceGetAttribute(None, 1, 0)
    d.cuDeviceGetAttribute(INT, 148, 0)
    d.cuDeviceCanAccessPeer(INT, 0, 1)
    d.cuDeviceGetP2PAttribute(INT, 2, 0, 0)
    d.cuDeviceGetExecAffinitySupport(INT, 0, 0)
    d.cuMemGetInfo_v2(None, None)
    d.cuMemGetInfo_v2(NONZERO, None)
