import numpy as np
import pytest

import emdev
from emdev import Access, MemoryKind


def test_memory_grows_in_place(dev, schedule):
    granule = dev.info.granularity
    with dev.reserve(4 * granule, at=200 << 40) as reservation:
        array = reservation.array(2 * granule, np.uint8)
        assert array.address == 200 << 40
        reservation.map(dev.block(granule))
        reservation.set_access(Access.READ_WRITE, nbytes=granule)
        array[:granule].fill(1)
        with pytest.raises(emdev.Error):
            array.fill(2)
        reservation.map(dev.block(granule), offset=granule)
        reservation.set_access(Access.READ_WRITE, granule, granule)
        array[granule:].fill(2)
        assert emdev.kernels.sum(array) == 3 * granule
    assert array.closed
    assert dev.info.free_bytes == dev.info.total_bytes


def test_a_block_mapped_twice_is_one_memory(dev):
    granule = dev.info.granularity
    block, reservation = dev.block(2 * granule), dev.reserve(3 * granule)
    reservation.map(block)
    reservation.map(block, 2 * granule, block_offset=granule)
    first, second = (reservation.array(4, np.int32, offset=n * granule) for n in (1, 2))
    with pytest.raises(PermissionError):
        first.fill(7)
    reservation.set_access(Access.READ_WRITE)
    first.fill(7)
    assert second.numpy().tolist() == [7] * 4
    reservation.unmap(2 * granule)
    assert emdev.pointer_info(first.address).kind is MemoryKind.MAPPED
    assert emdev.pointer_info(second.address).kind is MemoryKind.RESERVED


def test_offsets_cannot_reach_a_neighbour(dev):
    granule = dev.info.granularity
    low, high = dev.reserve(granule, at=200 << 40), dev.reserve(granule, at=(200 << 40) + granule)
    high.map(dev.block(granule))
    for call in (
        lambda: low.unmap(granule, granule),
        lambda: low.array(1, np.uint8, granule),
        lambda: high.map(dev.block(granule), -granule),
    ):
        with pytest.raises(emdev.OutOfBoundsError):
            call()


def test_a_closed_reservation_leaves_its_successor_alone(dev):
    granule, address = dev.info.granularity, 200 << 40
    with emdev.Device() as other:
        old = other.reserve(granule, at=address)
        stale = old.array(4, np.int32)
    new = dev.reserve(granule, at=address)
    new.map(dev.block(granule))
    new.set_access(Access.READ_WRITE)
    live = new.array(4, np.int32)
    live.fill(1)
    for call in (old.unmap, lambda: stale.fill(2, dev.default_stream), lambda: emdev.kernels.copy(live, stale)):
        with pytest.raises(emdev.InvalidHandleError, match="closed"):
            call()
    old.close()
    assert live.numpy().tolist() == [1] * 4


def test_a_peer_needs_access_for_kernels_but_not_for_copies():
    first, second = emdev.create_devices("2xh100")
    src, dst = first.array([1, 2, 3]), second.zeros(3, int)
    dst.copy_from(src)
    assert dst.numpy().tolist() == [1, 2, 3]
    assert second.access(src.address) is Access.NONE
    with pytest.raises(emdev.NoAccessError):
        emdev.kernels.copy(dst, src)
    second.set_access(src, Access.READ)
    assert emdev.kernels.sum(src, second.default_stream) == 6


def test_pointer_look_up(dev):
    array, pinned = dev.array(np.arange(100, dtype=np.int32)), dev.pinned(1)
    info = emdev.pointer_info(array[99].address)
    assert (info.kind, info.base, info.nbytes, info.device) == (MemoryKind.DEVICE, array.address, 400, dev)
    assert emdev.pointer_info(pinned.address).kind is MemoryKind.PINNED
    alias = dev.array_at(array.address + 8, 2, np.int32)
    assert alias.numpy().tolist() == [2, 3]
    array.close()
    for call in (alias.numpy, lambda: emdev.pointer_info(array.address)):
        with pytest.raises(emdev.InvalidAddressError):
            call()
