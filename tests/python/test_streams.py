import threading
import weakref

import numpy as np
import pytest

import emdev


def fail(message):
    raise KeyError(message)


def test_a_blocked_stream_holds_up_only_itself(dev, block_stream):
    blocked, free = dev.stream(), dev.stream()
    release = block_stream(blocked)
    event = blocked.record()
    assert emdev.kernels.sum(dev.array([1, 2], stream=free), free) == 3
    for each in (blocked, event, dev):
        assert each.synchronize(timeout=0.001) is False
    assert (blocked.query(), event.query()) == (False, False)
    with pytest.raises(emdev.NotReadyError):
        event.seconds_since(event)
    release()
    assert dev.synchronize(timeout=float("inf")) is True
    assert (blocked.query(), event.query(), event.seconds_since(event)) == (True, True, 0)


def test_an_event_orders_two_streams(dev, schedule):
    first, second, seen = dev.stream(), dev.stream(), []
    first.call(seen.append, 1)
    event = dev.event().record(first)
    assert not second.follows(event)
    second.wait(event)
    assert second.follows(event)
    second.call(seen.append, 2)
    second.synchronize()
    assert seen == [1, 2]


def test_a_host_function_may_call_emdev(dev, schedule):
    stream, other, seen = dev.stream(), dev.stream(), []
    array = dev.array([1, 2, 3])
    stream.call(lambda: seen.append((threading.get_ident(), emdev.kernels.sum(array, other))))
    stream.synchronize()
    assert seen[0][0] != threading.get_ident()
    assert seen[0][1] == 6


def test_a_host_function_that_waits_for_itself_is_told(dev):
    stream = dev.stream()
    stream.call(stream.synchronize)
    with pytest.raises(emdev.DeadlockError):
        stream.synchronize()


@pytest.mark.parametrize("wait", ["stream", "device", "event", "read"])
def test_an_exception_is_raised_once_by_the_next_wait(dev, schedule, wait):
    stream, array, seen = dev.stream(), dev.zeros(1), []
    stream.call(fail, "lost?")
    stream.call(seen.append, "later work")
    waits = {"stream": stream, "device": dev, "event": stream.record()}
    with pytest.raises(KeyError, match="lost"):
        array.numpy() if wait == "read" else waits[wait].synchronize()
    assert dev.synchronize()
    assert seen == ["later work"]


def test_an_exception_stays_with_its_stream(dev):
    failing, other, done = dev.stream(), dev.stream(), threading.Event()
    failing.call(fail, "first")
    failing.call(fail, "second")
    failing.call(done.set)
    done.wait()
    assert other.synchronize()
    for message in ("first", "second"):
        with pytest.raises(KeyError, match=message):
            failing.query()


def test_an_exception_that_nothing_waits_for_is_printed(dev, capsys):
    done = threading.Event()
    dev.default_stream.call(fail, "unseen")
    dev.default_stream.call(done.set)
    done.wait()
    dev.close()
    assert "KeyError: 'unseen'" in capsys.readouterr().err


def test_a_host_function_is_let_go_whether_or_not_it_is_queued(dev):
    stream, closed, argument = dev.stream(), dev.stream(), np.zeros(1)
    reference = weakref.ref(argument)
    closed.close()
    stream.call(len, argument)
    with pytest.raises(emdev.InvalidHandleError):
        closed.call(len, argument)
    stream.synchronize()
    del argument
    assert reference() is None


def test_a_wait_lets_other_threads_run(dev, block_stream):
    release = block_stream(dev.default_stream)
    results = []
    waiter = threading.Thread(target=lambda: results.append(dev.synchronize()))
    waiter.start()
    threading.Timer(0.02, release).start()
    assert dev.zeros(2).numpy().tolist() == [0, 0]
    waiter.join()
    assert results == [True]


def test_the_default_stream_outlasts_a_with_block(dev):
    with dev.default_stream as stream:
        assert stream == dev.default_stream != dev.stream()
    assert stream.query()


def test_a_blocking_stream_takes_turns_with_the_default_one(dev, block_stream):
    blocking, plain, array = dev.stream(blocking=True), dev.stream(), dev.zeros(2)
    release = block_stream(dev.default_stream)
    array[:1].fill(1, blocking)
    array[1:].fill(1, plain)
    assert plain.synchronize() and not blocking.synchronize(0.01)
    release()
    assert blocking.synchronize()


@pytest.mark.parametrize("dtype", ["int32", "uint64"])
def test_waiting_for_a_word(dev, dtype):
    stream, word = dev.stream(), dev.zeros(1, dtype)
    stream.wait_value(word, 5)
    word.fill(4)
    assert not stream.synchronize(0.01)
    word.fill(6)
    assert stream.synchronize()
    for unfit, value in ((word, 1 << 8 * word.nbytes), (dev.zeros(2, dtype), 0), (dev.zeros(1), 0)):
        with pytest.raises(emdev.InvalidValueError):
            stream.wait_value(unfit, value)
