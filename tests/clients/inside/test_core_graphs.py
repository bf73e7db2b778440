import ctypes

import pytest
from cuda.core import DeviceMemoryResource, GraphCompleteOptions, GraphDebugPrintOptions, GraphMemoryResource
from support import MIB, noise, pinned, read

MODES = ["global", "thread_local", "relaxed"]


@pytest.mark.parametrize("mode", MODES)
def test_a_graph_has_scratch_memory_of_its_own(device, stream, mode):
    source, target = pinned(bytes(256)), pinned(bytes(256))
    builder = device.create_graph_builder().begin_building(mode)
    scratch = GraphMemoryResource(device).allocate(256, stream=builder)
    scratch.copy_from(source, stream=builder)
    target.copy_from(scratch, stream=builder)
    scratch.close()
    graph = builder.end_building().complete()
    graph.upload(stream)
    for seed in range(3):
        ctypes.memmove(int(source.handle), noise(256, seed), 256)
        graph.launch(stream)
        assert read(target, stream) == noise(256, seed)


@pytest.mark.parametrize("mode", MODES)
def test_an_output_outlives_the_launch_and_is_counted(device, stream, mode):
    resource = GraphMemoryResource(device)
    builder = device.create_graph_builder().begin_building(mode)
    output, empty = resource.allocate(1024, stream=builder), resource.allocate(0, stream=builder)
    output.fill(7, stream=builder)
    graph = builder.end_building().complete(GraphCompleteOptions(auto_free_on_launch=True))
    for _ in range(2):
        graph.upload(stream)
        graph.launch(stream)
        assert read(output, stream) == bytes([7] * 1024)
    output.close(stream)
    stream.sync()
    assert (empty.size, resource.attributes.reserved_mem_current) == (0, 32 * MIB)
    graph.close()
    builder.close()
    resource.trim()
    assert resource.attributes.reserved_mem_current == 0
    assert resource.attributes.used_mem_high > 0
    resource.attributes.used_mem_high = 0


def test_each_resource_knows_whether_its_stream_captures(device, stream):
    with pytest.raises(RuntimeError, match="non-capturing"):
        GraphMemoryResource(device).allocate(1, stream=stream)
    builder = device.create_graph_builder().begin_building()
    with pytest.raises(RuntimeError, match="on a capturing"):
        DeviceMemoryResource(device).allocate(1, stream=builder)
    assert builder.is_building
    assert not builder.end_building().is_building


def fills(device, buffers, first_value):
    builders = device.create_graph_builder().begin_building().split(len(buffers))
    for value, (buffer, builder) in enumerate(zip(buffers, builders, strict=True), first_value):
        buffer.fill(value, stream=builder)
    return type(builders[0]).join(*builders).end_building()


def test_branches_join_and_can_be_updated(device, stream):
    buffers = [pinned(bytes(2)) for _ in range(3)]
    graph = fills(device, buffers, ord("a")).complete()
    graph.launch(stream)
    assert [read(buffer, stream) for buffer in buffers] == [b"aa", b"bb", b"cc"]
    graph.update(fills(device, buffers, ord("x")))
    graph.launch(stream)
    assert [read(buffer, stream) for buffer in buffers] == [b"xx", b"yy", b"zz"]


def test_a_child_graph_runs_in_its_place(device, stream):
    buffers, target = [pinned(bytes(2)) for _ in range(2)], pinned(bytes(2))
    child = fills(device, buffers, ord("a"))
    parent = device.create_graph_builder().begin_building()
    buffers[1].fill(0, stream=parent)
    parent.add_child(child)
    target.copy_from(buffers[1], stream=parent)
    parent.end_building().complete().launch(stream)
    assert read(target, stream) == b"bb"


def test_a_graph_can_be_drawn(device, tmp_path):
    buffers = [pinned(bytes(2)) for _ in range(2)]
    fills(device, buffers, 0).debug_dot_print(bytes(tmp_path / "graph.dot"), GraphDebugPrintOptions(verbose=True))
    assert (tmp_path / "graph.dot").read_text().startswith("digraph")
