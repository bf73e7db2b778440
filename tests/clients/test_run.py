"""`emdev run` sets up the environment and then gets out of the way."""

import os
import signal
import subprocess
import sys
import venv
from pathlib import Path

import pytest

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
DROP_INS = (ROOT / "build/lib/emdev").resolve()


def compile_c(source, output, *flags):
    subprocess.run(["cc", f"-I{ROOT / 'include/emdev'}", HERE / source, "-o", output, *flags], check=True)
    return output


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return compile_c("allocate.c", tmp_path_factory.mktemp("c") / "allocate", f"-L{DROP_INS}", "-lcuda")


def test_options_become_variables_and_beat_them(emdev_run):
    show = ["--", "printenv", "EMDEV_DEVICES", "EMDEV_SCHEDULE"]
    chosen = emdev_run("--devices", "2x H100", "--schedule=random:7", *show, EMDEV_DEVICES="no", EMDEV_SCHEDULE="no")
    assert chosen.stdout == "2x H100\nrandom:7\n"
    assert emdev_run(*show, EMDEV_SCHEDULE="late").stdout == "late\n"


@pytest.mark.parametrize(("before", "kept"), [("", ""), (f"/a:{DROP_INS}:/b", ":/a:/b")])
def test_the_drop_ins_come_first(emdev_run, before, kept):
    assert emdev_run("printenv", "LD_LIBRARY_PATH", LD_LIBRARY_PATH=before).stdout == f"{DROP_INS}{kept}\n"


@pytest.mark.parametrize(
    ("arguments", "variables", "status", "cause"),
    [
        (["--devices", "2xh101", "--", "true"], {}, 1, "h101"),
        (["--devices", "h100,memory=lots", "--", "true"], {}, 1, "lots"),
        (["--devices", "\udcff", "--", "true"], {}, 1, "error"),
        (["--schedule", "soon", "--", "true"], {}, 1, "soon"),
        (["--", "true"], {"EMDEV_DEVICES": "0xh100"}, 1, "EMDEV_DEVICES"),
        (["--device", "h100", "--", "true"], {}, 2, "--device"),
        (["--"], {}, 127, "no command"),
        (["--", ""], {}, 127, "empty"),
        (["--", "no-such-program"], {}, 127, "no-such-program: command not found"),
        (["--", __file__], {}, 126, "Permission denied"),
    ],
)
def test_a_refusal_names_its_cause(emdev_run, arguments, variables, status, cause):
    result = emdev_run(*arguments, **variables)
    assert result.returncode == status
    assert cause in result.stderr.splitlines()[-1]
    assert "Traceback" not in result.stderr


def test_the_arguments_and_the_status_are_the_programs(emdev_run):
    result = emdev_run("--", "sh", "-c", 'printf "[%s]" "$@"; exit 42', "sh", "--", "--devices", "a b", "", "-h")
    assert (result.returncode, result.stdout) == (42, "[--][--devices][a b][][-h]")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGPIPE, signal.SIGXFSZ])
def test_signals_end_the_program_as_usual(emdev_run, number):
    assert emdev_run("--", "sh", "-c", f"ulimit -c 0; kill -{int(number)} $$").returncode == -number


@pytest.mark.parametrize("driver", ["RTLD_NEXT", 'dlopen("libcuda.so.1", RTLD_NOW)'])
def test_a_shim_in_a_grandchild_sees_the_programs_calls_only(emdev_run, program, tmp_path, driver):
    shim = compile_c("shim.c", tmp_path / "shim.so", "-shared", "-fPIC", f"-DDRIVER={driver}")
    result = emdev_run("--", "sh", "-c", '"$0" && echo done', program, LD_PRELOAD=str(shim))
    assert (result.stdout, result.stderr) == ("shim: 1234 bytes\nprogram: 1234 bytes\ndone\n", "")


def test_a_variable_is_enough_for_c(program):
    output = subprocess.check_output([program], env={"LD_LIBRARY_PATH": DROP_INS}, text=True)
    assert output == "program: 1234 bytes\n"


def test_a_users_sitecustomize_still_runs(emdev_run, tmp_path):
    (tmp_path / "sitecustomize.py").write_text("print('mine')\nMARK = 7")
    path = os.pathsep.join([str(tmp_path), *sys.path])
    result = emdev_run("--", sys.executable, "-c", "import sitecustomize; print(sitecustomize.MARK)", PYTHONPATH=path)
    assert (result.stdout.split()[-2:], result.stderr) == (["mine", "7"], "")


def test_a_python_without_emdev_starts_as_before(emdev_run, tmp_path):
    venv.create(tmp_path, symlinks=True)
    show = "import sys; print(sys.path, sorted(set(sys.modules) - {'sitecustomize', '__future__'}))"
    command = [tmp_path / "bin/python", "-c", show]
    result = emdev_run("--", *command)
    assert (result.stdout, result.stderr) == (subprocess.check_output(command, text=True), "")
