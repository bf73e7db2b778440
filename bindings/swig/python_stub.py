"""Corrects the return types in SWIG's stub: python_stub.py SOURCE TARGET.

SWIG takes any call with outputs to return a list of the status and them, but python.i returns the outputs alone.
"""

import re
import sys
from pathlib import Path


def return_type(match: re.Match[str]) -> str:
    outputs = re.findall(r"Output<(.*?)>", match[0]) or ["bool"]
    return f'-> "{outputs[0] if len(outputs) == 1 else "list[typing.Any]"}"'


source, target = map(Path, sys.argv[1:])
stub = re.sub(r'-> "typing\.List\[.*"', return_type, source.read_text())
target.write_text(stub.replace("def __init__(self):", "def __init__(self) -> None:"))
