import os
import subprocess
import sys

import pytest
from sources import LIBRARY


@pytest.fixture
def run_python():
    """Runs a program in a new process, where `cuda` is the library."""

    def run(program, **variables):
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(("CUDA_", "EMDEV_"))}
        start = f"from ctypes import *\ncuda = CDLL({str(LIBRARY)!r})\n"
        result = subprocess.run(
            [sys.executable, "-c", start + program], env=inherited | variables, capture_output=True, text=True
        )
        assert result.returncode == 0, result.stdout + result.stderr
        return result

    return run
