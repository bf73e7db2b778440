"""Directed cases, one rule of the driver each, in a module per subject.

A case named `raw_*` starts before cuInit. One named `solo_*` reads device-wide state, so it is recorded alone.
"""

import importlib
import pkgutil

CASES = {}


def case(function):
    if function.__name__ in CASES:
        raise ValueError(f"two cases are named {function.__name__}")
    CASES[function.__name__] = function
    return function


for module in pkgutil.iter_modules(__path__):
    importlib.import_module(f"{__name__}.{module.name}")
