"""Memory and events shared with another process."""

import time
from multiprocessing import reduction

from driver import IGNORED, INT, KNOWN, NONZERO, POSIX_FD, SIZE, G, Ref, inside, new

from cases import case
from cases.peer import FD, INTERPROCESS, TICKET, Peer, Ticket, open_event, open_memory, with_ticket
from cases.virtual import mapped, properties


@case
def ipc_handles(d):
    stream = d.stream()
    d.cuIpcGetMemHandle(IGNORED, d.alloc(4096))
    d.cuIpcGetMemHandle(IGNORED, d.cuMemAllocHost_v2(new("host"), 4096))
    d.cuIpcGetMemHandle(IGNORED, d.cuMemAllocAsync(new("dev"), 4096, stream))
    d.cuIpcCloseMemHandle(d.alloc(4096))


@case
def ipc_memory_in_one_process(d):
    p, registered = d.alloc(4096), d.pageable(4096)
    ticket = d.cuIpcGetMemHandle(TICKET, p)
    for pointer in (p, p + 512):
        again = d.cuIpcGetMemHandle(TICKET, pointer)
        d.note("same ticket", again and bytes(again) == bytes(ticket))
    d.cuMemHostRegister_v2(registered, 4096, 0)
    for pointer in (0, p + 4096, d.pageable(64), registered, mapped(d)[0], d.reserve(G)):
        d.cuIpcGetMemHandle(TICKET, pointer)
    d.cuIpcGetMemHandle(None, p)
    for flags in (0, 1, 2):
        open_memory(d, ticket, flags)
    open_memory(d, Ticket())
    with_ticket(d, "cuIpcOpenMemHandle_v2", None, ticket, 1)
    d.cuIpcCloseMemHandle(0)
    d.cuIpcCloseMemHandle(p)
    d.cuCtxCreate_v4(new("ctx"), None, 0, 0)
    d.cuIpcGetMemHandle(TICKET, p)
    open_memory(d, ticket)
    d.cuCtxSetCurrent(None)
    d.cuIpcGetMemHandle(TICKET, p)
    open_memory(d, ticket)
    d.cuIpcCloseMemHandle(p)


@case
def ipc_event_in_one_process(d):
    for flags in (0, 2):
        d.cuIpcGetEventHandle(TICKET, d.event(flags))
    event = d.event(INTERPROCESS)
    d.cuIpcGetEventHandle(TICKET, 0)
    d.cuIpcGetEventHandle(None, event)
    ticket, again = (d.cuIpcGetEventHandle(TICKET, event) for _ in range(2))
    d.note("same ticket", bytes(again) == bytes(ticket))
    open_event(d, ticket)
    open_event(d, Ticket())
    with_ticket(d, "cuIpcOpenEventHandle", None, ticket)
    d.cuCtxSetCurrent(None)
    d.cuIpcGetEventHandle(TICKET, event)
    open_event(d, ticket)


def memory_importer(d, turn, _):
    small, large, freed = map(Ticket.from_buffer_copy, turn())
    open_memory(d, small, 2)
    p, q = open_memory(d, small), open_memory(d, large, 0)
    with_ticket(d, "cuIpcOpenMemHandle_v2", KNOWN, small, 1)
    d.checksum(p, 5000)
    d.describe(p + 100, p, 5000)
    d.cuMemGetAddressRange_v2(inside(p, 5000), SIZE, p + 100)
    d.cuMemGetAddressRange_v2(inside(q, 2 * G), SIZE, q + 100)
    d.cuMemsetD8_v2(p, 2, 100)
    d.cuCtxSynchronize()
    d.cuIpcGetMemHandle(TICKET, p)
    d.get_access(p)
    d.cuIpcCloseMemHandle(p + 512)
    for _ in range(3):
        d.cuIpcCloseMemHandle(p)
        d.cuPointerGetAttribute(INT, 2, p)
    open_memory(d, freed)
    d.cuMemFree_v2(q)
    d.cuIpcCloseMemHandle(q)


@case
def ipc_memory_in_two_processes(d):
    small, large, freed = d.alloc(5000), d.alloc(G + 5000), d.alloc(8 * G)
    d.cuMemsetD8_v2(small, 1, 5000)
    d.cuCtxSynchronize()
    tickets = [bytes(d.cuIpcGetMemHandle(TICKET, p)) for p in (small, large, freed)]
    d.cuMemFree_v2(freed)
    Peer(d, memory_importer).turn(tickets)
    d.checksum(small, 5000)


def importer_with_contexts(d, turn, _):
    ticket = Ticket.from_buffer_copy(turn())
    p = open_memory(d, ticket)
    context = d.cuCtxCreate_v4(new("ctx"), None, 0, 0)
    q = open_memory(d, ticket)
    d.note("same address", q and int(p) == int(q))
    d.cuIpcCloseMemHandle(p)
    d.cuCtxDestroy_v2(context)
    d.cuPointerGetAttribute(INT, 2, p)
    d.cuCtxSetCurrent(None)
    open_memory(d, ticket)
    d.cuIpcCloseMemHandle(p)


@case
def ipc_memory_in_two_contexts(d):
    Peer(d, importer_with_contexts).turn(bytes(d.cuIpcGetMemHandle(TICKET, d.alloc(G))))


def ticket_exporter(d, turn, pipe):
    tickets = d.cuIpcGetMemHandle(TICKET, d.alloc(G)), d.cuIpcGetEventHandle(TICKET, d.event(INTERPROCESS))
    turn()
    pipe.send([bytes(ticket) for ticket in tickets])


@case
def ipc_tickets_of_an_ended_process(d):
    peer = Peer(d, ticket_exporter)
    peer.pipe.send(None)
    memory, event = map(Ticket.from_buffer_copy, peer.pipe.recv())
    peer.process.join()
    open_memory(d, memory)
    open_event(d, event)


def event_importer(d, turn, _):
    ticket = Ticket.from_buffer_copy(turn())
    event, stream = open_event(d, ticket), d.stream()
    d.note("same event", int(open_event(d, ticket) or 0) == int(event))
    d.cuEventQuery(event)
    d.cuIpcGetEventHandle(TICKET, event)
    turn()
    d.cuEventQuery(event)
    d.cuStreamWaitEvent(stream, event, 0)
    d.cuStreamQuery(stream)
    turn()
    time.sleep(0.3)
    d.cuStreamQuery(stream)
    d.cuEventQuery(event)
    turn()
    d.cuEventSynchronize(event)
    d.cuEventElapsedTime_v2(INT, event, event)
    gate = d.hold(stream)
    d.cuEventRecord(event, stream)
    turn()
    gate.set()
    d.cuStreamSynchronize(stream)
    d.cuEventDestroy_v2(event)


@case
def ipc_event_in_two_processes(d):
    event, stream = d.event(INTERPROCESS), d.stream()
    peer = Peer(d, event_importer)
    peer.turn(bytes(d.cuIpcGetEventHandle(TICKET, event)))
    first = d.hold(stream)
    d.cuEventRecord(event, stream)
    peer.turn()
    second = d.hold(stream)
    d.cuEventRecord(event, stream)
    first.set()
    peer.turn()
    second.set()
    peer.turn()
    d.cuEventQuery(event)
    peer.turn()
    d.cuEventQuery(event)


@case
def ipc_event_recorded_on_two_streams(d):
    event, slow, fast = d.event(INTERPROCESS), d.stream(), d.stream()
    d.cuIpcGetEventHandle(TICKET, event)
    gate = d.hold(slow)
    d.cuEventRecord(event, slow)
    d.cuEventRecord(event, fast)
    time.sleep(0.3)
    d.cuStreamQuery(fast)
    d.cuEventQuery(event)
    gate.set()
    d.cuEventSynchronize(event)


@case
def ipc_event_in_a_graph(d):
    event, stream, graph = d.event(INTERPROCESS), d.stream(), d.graph()
    d.cuIpcGetEventHandle(TICKET, event)
    d.cuGraphAddEventRecordNode(new("node"), graph, None, 0, event)
    d.cuGraphAddEventWaitNode(new("node"), graph, None, 0, event)
    d.cuStreamBeginCapture_v2(stream, 2)
    d.cuEventRecord(event, stream)
    d.cuStreamEndCapture(stream, NONZERO)


def block_importer(d, turn, pipe):
    turn()
    handle = d.cuMemImportFromShareableHandle(new("handle"), Ref("fd", reduction.recv_handle(pipe)), POSIX_FD)
    va = d.reserve(G)
    properties(d, handle)
    d.cuMemMap(va, G, 0, handle, 0)
    d.get_access(va)
    d.set_access(va, G)
    d.checksum(va, 64)


@case
def vmm_descriptor_in_two_processes(d):
    va, handle = mapped(d, handleTypes=POSIX_FD)
    d.set_access(va, G)
    d.cuMemsetD8_v2(va, 8, 64)
    d.cuCtxSynchronize()
    fd = d.cuMemExportToShareableHandle(FD, handle, POSIX_FD, 0)
    d.cuMemUnmap(va, G)
    d.cuMemRelease(handle)
    peer = Peer(d, block_importer)
    peer.pipe.send(None)
    reduction.send_handle(peer.pipe, int(fd), peer.process.pid)
    peer.listen()
