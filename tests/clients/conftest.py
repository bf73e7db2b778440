import os
import subprocess
import sys

import pytest

# test_nvidia_packages.py runs these, in a process under `emdev run`.
collect_ignore = ["inside"]


@pytest.fixture(scope="session")
def emdev_run():
    """Runs `emdev run ARGUMENTS` to its end. Keywords are variables; none of emdev's or CUDA's is inherited."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(("EMDEV_", "CUDA_"))}

    def run(*arguments, **variables):
        command = [sys.executable, "-m", "emdev", "run", *arguments]
        return subprocess.run(command, capture_output=True, text=True, env=inherited | variables, timeout=120)

    return run
