"""A process has one core, so the one that is loaded may have come with another program."""

from . import _core


def _dotted(version: int) -> str:
    return f"{version // 10000}.{version // 100 % 100}.{version % 100}"


def check(loaded: int, needed: int) -> None:
    """Within a major version the ABI only grows, and a patch does not change it."""
    if loaded // 10000 != needed // 10000 or loaded // 100 < needed // 100:
        raise ImportError(f"emdev {_dotted(needed)} cannot use libemdev {_dotted(loaded)}, which this process loaded")


check(_core.version(), _core.VERSION)
VERSION = _dotted(_core.VERSION)
