import ctypes
import gc
import itertools
import random
import threading
import weakref
from contextlib import nullcontext, suppress

import numpy as np
import pytest

import emdev
from emdev import NodeKind, _core, kernels


def is_allocated(address):
    return _core.allocation_id(address) != 0


def ints(dev, *values):
    return dev.array(values, np.int32)


class Counter:
    def __init__(self, log):
        self.log = log

    def __call__(self):
        self.log.append(1)


# Explicit nodes


def test_a_node_stands_for_a_stream(dev, schedule, kernel_library):
    graph, seen = dev.graph(), []
    a, b, c, out = dev.empty(4), dev.empty(4), dev.empty(4), dev.pinned(2, np.int32)
    a.fill(3, filled := graph.node())
    emdev.Kernel(kernel_library, "scale").launch(1, 4, b, a, 2.0, 4, stream=(scaled := graph.node(filled)))
    kernels.copy(c, a, copied := graph.node(after=filled))
    c[:1].copy_from(b[:1], joined := graph.node(after=[scaled, copied]))
    kernels.convert(out, c[:2], converted := graph.node(joined))
    (called := graph.node(converted)).call(lambda: seen.append(out.host.tolist()))
    assert graph.nodes == [filled, scaled, copied, joined, converted, called]
    assert [node.kind.name for node in graph.nodes] == ["FILL", "KERNEL", "KERNEL", "COPY", "KERNEL", "HOST"]
    assert set(joined.predecessors) == set(filled.successors) == {scaled, copied}
    executable = graph.instantiate()
    assert seen == []
    for _ in range(3):
        executable.launch()
    dev.synchronize()
    assert seen == [[6, 3]] * 3


def test_a_node_cannot_be_waited_for(dev):
    node, array = dev.graph().node(), ints(dev, 1)
    for call in (array.numpy, array.free, lambda stream: kernels.sum(array, stream)):
        with pytest.raises(TypeError, match="Stream or None"):
            call(stream=node)
    assert node.kind is NodeKind.EMPTY


def test_editing_edges_and_nodes(dev):
    graph = dev.graph()
    nodes = [graph.node() for _ in range(40)]
    assert graph.node(iter(nodes)).predecessors == nodes
    graph.connect(nodes[0], nodes[1])
    graph.connect(nodes[1], nodes[0])
    with pytest.raises(emdev.InvalidValueError, match="cycle"):
        graph.instantiate()
    graph.disconnect(nodes[0], nodes[1])
    assert nodes[0].predecessors == [nodes[1]]
    nodes[1].remove()
    assert nodes[0].predecessors == [] and len(graph.nodes) == 40
    with pytest.raises(emdev.InvalidValueError, match="another graph"):
        dev.graph().node(nodes[0])


def test_clones_children_and_executables_are_snapshots(dev):
    array, graph, parent = ints(dev, 0), dev.graph(), dev.graph()
    array.fill(1, node := graph.node())
    clone, executable = graph.clone(), graph.instantiate()
    assert parent.child(graph).kind is NodeKind.CHILD
    array.fill(2, node)
    array.fill(3, clone.copy_of(node))

    def result(launched):
        array.fill(0)
        launched.launch()
        return array.numpy()[0]

    assert [result(each) for each in (executable, clone.instantiate(), parent.instantiate())] == [1, 3, 1]
    executable.update(graph)
    assert result(executable) == 2
    array.fill(4, executable.copy_of(node))
    assert result(executable) == 4
    executable.copy_of(node).enabled = False
    assert result(executable) == 0 and node.enabled
    with pytest.raises(emdev.GraphMismatchError):
        executable.update(parent)


def test_event_and_word_nodes(dev):
    graph, word, event, stream = dev.graph(), dev.pinned(1, np.int32), dev.event(), dev.stream()
    word.host[0] = 0
    (waited := graph.node()).wait_value(word, -1, emdev.Condition.EQUAL)
    event.record(graph.node(waited))
    graph.instantiate().launch(stream)
    assert not event.synchronize(0.01)
    word.host[0] = -1
    assert event.synchronize()


# What a graph keeps

DERIVED = {
    "clone": lambda dev, graph: graph.clone(),
    "child": lambda dev, graph: (parent := dev.graph(), parent.child(graph))[0],
    "moved child": lambda dev, graph: (parent := dev.graph(), parent.child(graph, move=True))[0],
    "executable": lambda dev, graph: graph.instantiate(),
}


def launch(work):
    (work if isinstance(work, emdev.Executable) else work.instantiate()).launch()


@pytest.mark.parametrize("derive", DERIVED.values(), ids=DERIVED)
@pytest.mark.parametrize("captured", [False, True])
def test_what_a_graph_uses_lives_as_long_as_any_copy(dev, kernel_library, derive, captured):
    graph, stream, log = dev.graph(), dev.stream(), []
    arrays, function, event = [dev.zeros(4, np.int32) for _ in range(16)], Counter(log), dev.event()
    kernel, a = emdev.Kernel(kernel_library, "is_null", "int *, const int *"), arrays
    steps = [
        lambda s: a[0].fill(1, s),
        lambda s: a[1].box[::2].copy_from(a[2][:2], s),
        lambda s: kernels.copy(a[3], a[4], s),
        lambda s: kernels.strided(a[5], a[6], 1, s),
        lambda s: kernels.gather(a[7], a[8], a[9], s),
        lambda s: kernels.convert(a[10], a[11], s),
        lambda s: kernel.launch(1, 1, a[12], a[13], stream=s),
        lambda s: a[14].write([1, 2, 3, 4], s),
        lambda s: s.wait_value(a[15][:1], 0),
        lambda s: s.call(function),
    ]
    addresses, kept = [array.address for array in arrays], [weakref.ref(function), weakref.ref(kernel)]
    if captured:
        with graph.capture(stream):
            for step in steps:
                step(stream)
    else:
        for step in [*steps, event.record]:
            step(graph.node())
        kept.append(weakref.ref(event))
    survivor = derive(dev, graph)
    graph.close()
    arrays.clear()
    function = kernel = event = step = None
    launch(survivor)
    launch(survivor)
    dev.synchronize()
    assert log == [1, 1] and all(map(is_allocated, addresses)) and all(each() for each in kept)
    survivor.close()
    assert not any(map(is_allocated, addresses)) and not any(each() for each in kept)


def test_a_launch_keeps_its_host_functions(dev, block_stream):
    graph, log = dev.graph(), []
    function = Counter(log)
    graph.node().call(function)
    release, kept = block_stream(dev.default_stream), weakref.ref(function)
    graph.instantiate().launch()
    del graph, function
    gc.collect()
    release()
    dev.synchronize()
    assert log == [1] and kept() is None


def test_a_host_function_that_refers_to_its_graph_does_not_leak(dev):
    class Model:
        def __init__(self):
            self.graph, self.array = dev.graph(), ints(dev, 1)
            self.graph.node().call(self.step)
            self.executable = self.graph.instantiate()

        def step(self):
            pass

    model = Model()
    model.executable.launch()
    dev.synchronize()
    address = model.array.address
    del model
    gc.collect()
    assert not is_allocated(address)


def test_replaced_work_is_let_go_and_refused_work_replaces_nothing(dev):
    graph, first, second = dev.graph(), ints(dev, 1), ints(dev, 2)
    first.fill(0, node := graph.node())
    addresses = [first.address, second.address]
    del first
    with pytest.raises(emdev.InvalidValueError, match="another kind"):
        node.call(print)
    assert is_allocated(addresses[0])
    second.fill(0, node)
    del second
    assert list(map(is_allocated, addresses)) == [False, True]


def test_an_exception_goes_to_the_stream_of_its_launch(dev):
    graph, first, second = dev.graph(), dev.stream(), dev.stream()
    graph.node().call(lambda: 1 / 0)
    executable = graph.instantiate()
    for used, other in ((first, second), (second, first)):
        executable.launch(used)
        assert other.synchronize()
        with pytest.raises(ZeroDivisionError):
            used.synchronize()
    assert dev.synchronize()


def test_a_closed_array_is_a_fault_at_launch(dev):
    graph = dev.graph()
    with ints(dev, 1) as array:
        array.fill(0, graph.node())
    graph.instantiate().launch()
    with pytest.raises(emdev.InvalidAddressError):
        dev.synchronize()


# Host memory


@pytest.mark.parametrize("captured", [False, True])
def test_a_graph_copies_ordinary_host_data_and_follows_pinned(dev, captured):
    ordinary, pinned, graph, stream = np.arange(3), dev.pinned(3, np.int64).host, dev.graph(), dev.stream()
    dst, odd, picked = dev.zeros((3, 2), np.int64), dev.zeros(4, "S3"), dev.zeros(2, "S3")
    steps = [lambda s: dst.box[:, 0].write(ordinary, s), lambda s: dst.box[:, 1].write(pinned, s)]
    steps += [lambda s: odd.fill(b"abc", s), lambda s: kernels.strided(picked, odd, 2, s)]
    if captured:
        with graph.capture(stream):
            for step in steps:
                step(stream)
    else:
        for step in steps:
            step(graph.node(graph.nodes))
    ordinary[:], pinned[:] = -1, 7
    ordinary = pinned = None
    graph.instantiate().launch()
    assert dst.numpy().tolist() == [[0, 7], [1, 7], [2, 7]] and picked.numpy().tolist() == [b"abc"] * 2


def test_a_capture_that_native_code_began_gets_no_buffer_or_function(dev):
    stream, array, pool = dev.stream(), ints(dev, 1), dev.pool()
    _core.capture_begin(stream.handle, _core.CAPTURE_RELAXED, 0, [])
    for call in (
        lambda: array.write([2], stream),
        lambda: stream.call(print),
        lambda: pool.empty(1, int, stream),
    ):
        with pytest.raises(emdev.NotSupportedError):
            call()
    graph = _core.capture_end(stream.handle)
    assert _core.graph_get_nodes(graph, (ctypes.c_uint64 * 1)()) == 0
    _core.graph_destroy(graph)


# Capture


def test_capture_forks_and_joins(dev, schedule):
    main, side, log, array = dev.stream(), dev.stream(), [], ints(dev, 0, 0)
    with main.capture() as graph:
        side.wait(main.record())
        assert side.is_capturing
        array[:1].fill(1, main)
        array[1:].write([2], side)
        side.call(log.append, "captured")
        main.wait(side.record())
    side.call(log.append, "plain")
    assert not side.is_capturing and len(graph.nodes) == 3 and array.numpy().tolist() == [0, 0]
    executable, kept = graph.instantiate(), weakref.ref(graph)
    del graph
    executable.launch(main)
    executable.launch(side)
    assert array.numpy().tolist() == [1, 2] and log == ["plain", "captured", "captured"] and kept() is None


def test_a_failed_capture_ends_and_keeps_nothing(dev):
    stream, array = dev.stream(), ints(dev, 0)
    with pytest.raises(emdev.CaptureError, match="spoiled") as caught, stream.capture() as graph:
        array.fill(1, stream)
        with pytest.raises(emdev.CaptureError):
            array.numpy(stream=stream)
    assert caught.value.status == _core.ERROR_CAPTURE_INVALIDATED and graph.closed
    with pytest.raises(KeyError), stream.capture() as graph:
        raise KeyError
    assert graph.closed and not stream.is_capturing
    with stream.capture(), pytest.raises(emdev.WrongStateError), stream.capture():
        pass
    array.write([5], stream)
    assert array.numpy()[0] == 5


@pytest.mark.parametrize("mode", emdev.CaptureMode)
def test_a_finaliser_neither_spoils_a_capture_nor_leaks(dev, mode):
    stream, doomed = dev.stream(), [dev.empty(4), dev.pinned(4), dev.default_pool.empty(4), dev.empty(4)]
    addresses = [array.address for array in doomed]
    with stream.capture(mode) as graph:
        thread = threading.Thread(target=doomed.pop)
        thread.start()
        thread.join()
        doomed.clear()
    assert graph.nodes == [] and not any(map(is_allocated, addresses))


def test_only_a_relaxed_capture_allows_plain_allocation(dev):
    stream = dev.stream()
    with stream.capture():
        assert dev.empty(4).size == 4
    with pytest.raises(emdev.CaptureError, match="allocate"), stream.capture(emdev.CaptureMode.GLOBAL):
        dev.empty(4)


def test_closing_a_graph_during_its_capture(dev):
    stream = dev.stream()
    with stream.capture() as graph:
        graph.close()
    with pytest.raises(emdev.InvalidHandleError):
        _core.graph_clone(graph._handle)


# Allocation nodes


def test_an_allocation_lives_from_launch_to_free(dev):
    maker, freer = dev.graph(), dev.graph()
    node, array = maker.empty(4, np.int32)
    array.fill(5, maker.node(node))
    freer.free(array)
    make = maker.instantiate()
    make.upload()
    assert dev.graph_memory.reserved_bytes > 0 and not is_allocated(array.address)
    for free in (array.free, freer.instantiate().launch, array.close):
        make.launch()
        assert kernels.sum(array) == 20
        with pytest.raises(emdev.InvalidValueError, match="not been freed"):
            make.launch()
        free()
        assert not is_allocated(array.address)
    dev.synchronize()
    dev.trim_graph_memory()
    dev.reset_graph_memory_peaks()
    assert dev.graph_memory == (0, 0, 0, 0)


def test_the_last_life_is_freed_on_collection_even_after_a_close(dev):
    graph = dev.graph()
    _, array = graph.empty(4)
    address, executable = array.address, graph.instantiate(auto_free=True)
    array.close()
    executable.launch()
    executable.launch()
    assert is_allocated(address)
    del graph, _, array, executable
    assert not is_allocated(address)


def test_a_stale_array_never_frees_the_next_at_its_address(dev):
    graph = dev.graph()
    node, stale = graph.empty(4, np.int32)
    node, fresh = graph.empty(4, np.int32, after=graph.free(stale, node))
    fresh.fill(1, graph.node(node))
    graph.instantiate().launch()
    assert stale.address == fresh.address
    for call in (stale.free, stale.export, lambda: dev.graph().free(stale)):
        with pytest.raises(emdev.InvalidAddressError):
            call()
    stale.close()
    graph = node = stale = call = None
    assert kernels.sum(fresh) == 4


def test_pool_calls_in_a_capture_become_nodes(dev):
    stream, out, parent = dev.stream(), ints(dev, 0, 0), dev.graph()
    with stream.capture() as graph:
        scratch = dev.default_pool.empty(2, np.int32, stream)
        scratch.fill(9, stream)
        out.copy_from(scratch, stream)
        scratch.free(stream)
    assert [node.kind.name for node in graph.nodes] == ["ALLOC", "FILL", "COPY", "FREE"]
    with pytest.raises(emdev.NotSupportedError):
        parent.child(graph)
    parent.child(graph, move=True)
    executable = parent.instantiate()
    executable.launch()
    executable.launch()
    assert graph.closed and out.numpy().tolist() == [9, 9]


@pytest.mark.parametrize("is_peer", [False, True])
def test_peers_of_an_allocation(is_peer):
    first, second = emdev.create_devices("2xgeneric")
    graph, out = first.graph(), second.zeros(4)
    node, array = graph.empty(4, peers=[second] * is_peer)
    array.fill(1, node := graph.node(node))
    kernels.copy(out, array, graph.node(node, device=second))
    graph.instantiate().launch()
    with nullcontext() if is_peer else pytest.raises(emdev.NoAccessError):
        first.synchronize()
        assert kernels.sum(out) == 4


def test_closing_and_collecting_in_any_order(schedule):
    generator = random.Random(3)
    for _ in range(60):
        dev, log = emdev.Device("generic"), []
        stream, pool, graph = dev.stream(), dev.pool(), dev.graph()
        pooled, registered = pool.empty(4, stream=stream), dev.register(np.zeros(4, np.float32))
        with graph.capture(stream):
            made = pool.empty(4, stream=stream)
            for dst, src in itertools.pairwise([registered, made, pooled]):
                dst.copy_from(src, stream)
            stream.call(log.append, 1)
        executable, launches = graph.instantiate(auto_free=True), 0
        things = [dev, stream, pool, graph, pooled, registered, made, executable]
        del dev, stream, pool, graph, pooled, registered, made, dst, src
        generator.shuffle(things)
        while things:
            with suppress(emdev.InvalidHandleError):
                executable.launch()
                launches += 1
            thing = things.pop()
            for _ in range(generator.randrange(3)):
                thing.close()
        assert 0 < launches >= len(log)
