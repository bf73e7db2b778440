"""The few calls whose plainest case is made in C. bindings/swig/python_shortcuts.h says why."""

from collections.abc import Callable
from functools import update_wrapper
from typing import TypeVar, cast

from . import _core

_Function = TypeVar("_Function", bound=Callable[..., object])


def with_shortcut(function: _Function) -> _Function:
    parameters = function.__code__.co_varnames[: function.__code__.co_argcount]
    return cast(_Function, update_wrapper(_core.shortcut_create(function.__name__, function, parameters), function))
