"""User objects."""

import time

from driver import new

from cases import case
from cases.graph_steps import callback, empty, update


def user_object(d, ended, count=1):
    return d.cuUserObjectCreate(new("object"), len(d.keep), callback(d, ended.append), count, 1)


def settle(d, ended):
    time.sleep(0.1)
    d.note("destructors run", len(ended))


@case
def user_object_arguments(d):
    ended, g = [], d.graph()
    function = callback(d, ended.append)
    for destroy, count, flags in (
        (function, 1, 0),
        (function, 0, 1),
        (None, 1, 1),
        (function, 1 << 31, 1),
        (function, 1, 3),
    ):
        d.cuUserObjectCreate(new("object"), None, destroy, count, flags)
    d.cuUserObjectCreate(None, None, function, 1, 1)
    thing = user_object(d, ended, 2)
    for count in (0, 1 << 31):
        d.cuUserObjectRetain(thing, count)
        d.cuUserObjectRelease(thing, count)
        d.cuGraphRetainUserObject(g, thing, count, 0)
        d.cuGraphReleaseUserObject(g, thing, count)
    d.cuUserObjectRetain(None, 1)
    d.cuUserObjectRelease(None, 1)
    d.cuGraphRetainUserObject(g, thing, 1, 2)
    d.cuGraphRetainUserObject(None, thing, 1, 0)
    d.cuGraphRetainUserObject(g, None, 1, 0)
    d.cuGraphReleaseUserObject(g, thing, 1)
    d.cuGraphRetainUserObject(g, thing, 2, 0)
    d.cuGraphReleaseUserObject(g, thing, 3)
    settle(d, ended)


@case
def user_object_lifetimes(d):
    ended, g, s, parent = [], d.graph(), d.stream(), d.graph()
    d.memset_node(g, d.alloc(64), 64, 1)
    thing = user_object(d, ended)
    d.cuUserObjectRetain(thing, 2)
    d.cuUserObjectRelease(thing, 3)
    settle(d, ended)
    thing = user_object(d, ended)
    d.cuGraphRetainUserObject(g, thing, 2, 0)
    d.cuUserObjectRelease(thing, 1)
    for _ in range(2):
        d.cuGraphReleaseUserObject(g, thing, 1)
        settle(d, ended)
    thing = user_object(d, ended)
    d.cuGraphRetainUserObject(g, thing, 1, 1)
    clone = d.cuGraphClone(new("graph"), g)
    d.cuGraphAddChildGraphNode(new("node"), parent, None, 0, g)
    run = d.instantiate(parent)
    d.cuGraphReleaseUserObject(clone, thing, 1)
    for each in (g, parent):
        d.cuGraphDestroy(each)
        settle(d, ended)
    gate = d.hold(s)
    d.cuGraphLaunch(run, s)
    d.cuGraphExecDestroy(run)
    settle(d, ended)
    gate.set()
    d.cuStreamSynchronize(s)
    d.cuCtxSynchronize()
    settle(d, ended)


@case
def user_object_follows_update(d):
    ended, graphs = [], [d.graph(), d.graph()]
    for g in graphs:
        empty(d, g)
        d.cuGraphRetainUserObject(g, user_object(d, ended), 1, 1)
    run = d.instantiate(graphs[0])
    update(d, run, graphs[1])
    for g in graphs:
        d.cuGraphDestroy(g)
        settle(d, ended)
    d.cuGraphExecDestroy(run)
    settle(d, ended)
