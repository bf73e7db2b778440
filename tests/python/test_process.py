"""Exit, fork and Ctrl-C, each in an interpreter of its own."""

import pytest


@pytest.mark.parametrize("schedule", ["eager", "late"])
def test_exit_with_work_in_flight(run_python, kernel_library, schedule):
    result = run_python(
        """
        import sys, threading, emdev
        emdev.settings.set("schedule", sys.argv[2])
        dev = emdev.Device()
        src, dst, flag = dev.zeros(1 << 22), dev.empty(1 << 22), dev.zeros(1, "i4")
        emdev.Kernel(sys.argv[1], "spin", "const int *").launch(1, 1, flag, stream=dev.stream())
        threading.Thread(target=dev.synchronize, daemon=True).start()
        for _ in range(200):
            emdev.kernels.copy(dst, src)
            dev.default_stream.call(sum, range(1000))
        cycle = [dev, src, dev.profile(), dev.pinned(4).host, dev.reserve(1 << 30)]
        cycle.append(cycle)
        sys.exit(7)
        """,
        kernel_library,
        schedule,
    )
    assert (result.returncode, result.stderr) == (7, "")


def test_exit_lets_a_running_host_function_finish_but_not_hang(run_python):
    result = run_python("""
        import threading, time, emdev
        dev, started = emdev.Device(), threading.Barrier(3)
        dev.stream().call(lambda: (started.wait(), threading.Event().wait()))
        dev.stream().call(lambda: (started.wait(), time.sleep(0.02), 1 / 0))
        started.wait()
    """)
    assert result.returncode == 0
    assert "ZeroDivisionError" in result.stderr


def test_a_forked_child_is_refused_and_harms_nothing(run_python):
    result = run_python("""
        import os, sys, threading, warnings, emdev
        warnings.simplefilter("ignore", DeprecationWarning)  # of fork in a process with threads
        dev, gate = emdev.Device(), threading.Event()
        reservation = dev.reserve(dev.info.granularity)
        reservation.map(dev.block(reservation.nbytes))
        reservation.set_access(emdev.Access.READ_WRITE)
        array = reservation.array(3, "i4")
        array.write([1, 2, 3])
        dev.stream().call(gate.wait)
        if os.fork() == 0:
            for call in (emdev.Device, dev.synchronize, lambda: array.fill(0)):
                try:
                    call()
                except emdev.NotInitializedError:
                    print("refused")
            reservation.close()
            sys.exit(0)
        print(os.wait()[1])
        gate.set()
        print(array.numpy())
    """)
    assert (result.stdout, result.stderr) == ("refused\n" * 3 + "0\n[1 2 3]\n", "")


def test_ctrl_c_ends_every_kind_of_wait(run_python, kernel_library):
    result = run_python(
        """
        import os, signal, sys, threading, emdev
        signal.signal(signal.SIGINT, signal.default_int_handler)
        dev = emdev.Device()
        stream, flag, array, profile = dev.default_stream, dev.pinned(1, "i4"), dev.array([1, 2]), dev.profile()
        flag.host[0] = 0
        emdev.Kernel(sys.argv[1], "spin", "const int *").launch(1, 1, flag)
        waits = [dev.synchronize, stream.synchronize, stream.record().synchronize, array.numpy, lambda: dev.zeros(1)]
        for wait in [*waits, lambda: emdev.kernels.sum(array, stream), lambda: profile.kernels]:
            try:
                threading.Timer(0.02, os.kill, (os.getpid(), signal.SIGINT)).start()
                wait()
            except KeyboardInterrupt:
                print("interrupted")
        flag.host[0] = 1
        print(emdev.kernels.sum(array))
        """,
        kernel_library,
    )
    assert (result.stdout, result.stderr) == ("interrupted\n" * 7 + "3\n", "")
