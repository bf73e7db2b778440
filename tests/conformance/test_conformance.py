"""The CUDA front answers as the recorded H100 did."""

import subprocess
import sys
from pathlib import Path

import pytest
from cases import CASES
from player import RECORDINGS, is_walk, load, recorded_names
from run import EXCEPTIONS

HERE = Path(__file__).parent
LIBRARY = HERE.parents[1] / "build/lib/emdev/libcuda.so.1"


def replay(*arguments):
    return subprocess.run([sys.executable, HERE / "run.py", LIBRARY, *arguments], capture_output=True, text=True)


@pytest.mark.parametrize(
    ("kind", "schedule"), [("directed", "eager"), ("directed", "late"), ("directed", "random:1"), ("walks", "eager")]
)
def test_recordings_match(kind, schedule):
    result = replay("--kind", kind, "--schedule", schedule)
    assert result.returncode == 0, result.stdout + result.stderr


def test_a_wrong_answer_is_noticed(tmp_path):
    log = "\n".join(load(RECORDINGS / "startup.log.gz")["raw_before_init"])
    (tmp_path / "wrong.log").write_text("## raw_before_init\n" + log.replace("13000", "12080"))
    result = replay(tmp_path / "wrong.log")
    assert result.returncode == 1
    assert "hardware: cuDriverGetVersion(&) -> SUCCESS 12080" in result.stdout


@pytest.mark.parametrize("schedule", ["eager", "random:2"])
def test_unrecorded_cases_neither_crash_nor_hang(schedule):
    result = replay("--unrecorded", "--schedule", schedule)
    assert result.returncode == 0, result.stdout + result.stderr


def test_few_walks_are_excused():
    recorded = recorded_names()
    walks = set(filter(is_walk, recorded))
    assert set(EXCEPTIONS["known"]) <= recorded
    assert set(EXCEPTIONS["timing"]) <= set(CASES)
    assert len(walks & set(EXCEPTIONS["known"])) <= 0.02 * len(walks)
