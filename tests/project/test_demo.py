"""The demo gives the same L2 table in each language."""

import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
DEMOS = [
    ["build/bin/embedding"],
    [sys.executable, "examples/python/embedding.py"],
    ["java", "-cp", "build/java/emdev.jar", "examples/java/Embedding.java"],
]


def table_of(demo, text):
    lines = subprocess.run([*demo, text], cwd=ROOT, check=True, stdout=subprocess.PIPE, text=True).stdout.splitlines()
    return [line.split() for line in lines if line.startswith(("row-major ", "column-major "))]


def test_the_three_demos_agree(tmp_path):
    text = tmp_path / "a text.txt"
    text.write_bytes(b"\xef\xbb\xbfCaf\xe9\r\n" + (ROOT / "docs/architecture.md").read_bytes())
    in_c, *others = (table_of(demo, text) for demo in DEMOS)
    assert others == [in_c, in_c]
    # Each warp loads one sector of indices, and then either one sector of the table or 32.
    assert [row[3] for row in in_c] == ["1.00", "16.50"]
