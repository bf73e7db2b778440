"""Device queries."""

from driver import INT, NONZERO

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
