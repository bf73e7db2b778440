"""A second process for the cases that share memory, and the handles that pass between the two."""

import ctypes as C
import multiprocessing

from driver import Driver, Out, Ref, i32, new, u64

FD = Out(i32, lambda _, cell: Ref("fd", cell.value))
TICKET = Out(C.c_uint8 * 64, lambda _, cell: Ticket.from_buffer_copy(cell))
INTERPROCESS = 6


class Ticket(C.Structure):
    """An IPC handle, which is passed by value."""

    _fields_ = [("words", u64 * 8)]

    def __repr__(self):
        return "ticket"


def with_ticket(d, function, *args):
    d.marshal = lambda arg: arg if isinstance(arg, Ticket) else Driver.marshal(arg)
    result = d.call(function, args)
    del d.marshal
    return result


def open_memory(d, ticket, flags=1):
    return with_ticket(d, "cuIpcOpenMemHandle_v2", new("ipc"), ticket, flags)


def open_event(d, ticket):
    return with_ticket(d, "cuIpcOpenEventHandle", new("event"), ticket)


def serve(library, pipe, script):
    d = Driver(library, lambda line: pipe.send(("log", line)))
    d.start()

    def turn():
        pipe.send(("turn", None))
        return pipe.recv()

    script(d, turn, pipe)
    pipe.send(("turn", None))


class Peer:
    """A second process. It runs `script(d, turn, pipe)`, and the two take turns so that the log has one order."""

    def __init__(self, d, script):
        context = multiprocessing.get_context("spawn")
        self.d, (self.pipe, theirs) = d, context.Pipe()
        self.process = context.Process(target=serve, args=(d.lib._name, theirs, script), daemon=True)
        self.process.start()
        theirs.close()
        self.listen()

    def listen(self):
        while (message := self.pipe.recv())[0] == "log":
            self.d.log("peer: " + message[1])

    def turn(self, value=None):
        self.pipe.send(value)
        self.listen()
