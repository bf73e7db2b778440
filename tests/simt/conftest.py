"""Building kernels as their authors would, with each compiler, against build/lib/libemdev.so."""

import ctypes
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
LIB = ROOT / "build" / "lib"
COMMANDS = {
    "gcc": ["gcc", "-xc", "-std=c11"],
    "clang": ["clang-19", "-xc", "-std=c11"],
    "g++": ["g++", "-xc++", "-std=c++11"],
    "clang++": ["clang++-19", "-xc++", "-std=c++20"],
}
WARNINGS = ["-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Wconversion", "-Wcast-qual"]


@dataclass
class Compiler:
    name: str
    folder: Path

    @property
    def is_cpp(self):
        return self.name.endswith("++")

    def attempt(self, source, *options):
        (self.folder / "k.c").write_text(source + "\n")
        command = [*COMMANDS[self.name], *WARNINGS, f"-I{ROOT / 'include'}", "k.c", *options]
        return subprocess.run(command, cwd=self.folder, capture_output=True, text=True)

    def build(self, source, output, *options):
        """Fails on any diagnostic, a note included."""
        result = self.attempt(source, "-o", output, *options)
        assert result.returncode == 0 and not result.stderr, result.stderr
        return self.folder / output

    def library(self, source, *options):
        return self.build(source, "k.so", "-shared", "-fPIC", *options)

    def run(self, source, *options):
        program = self.build(source, "program", *options, f"-L{LIB}", "-lemdev", f"-Wl,-rpath,{LIB}")
        return subprocess.run([program], capture_output=True, text=True)

    def errors(self, source):
        """The diagnostics if it does not compile, and otherwise nothing."""
        result = self.attempt('#include "simt_api/asc_simt.h"\n' + source, "-fsyntax-only")
        return result.stderr if result.returncode else ""


@pytest.fixture(params=COMMANDS)
def compiler(request, tmp_path):
    return Compiler(request.param, tmp_path)


class Dim3(ctypes.Structure):
    _fields_ = [(axis, ctypes.c_uint32) for axis in "xyz"]


class Core:
    """The C API through ctypes, which loads libemdev locally, as Python and the JVM do."""

    def __init__(self):
        self.library = ctypes.CDLL(LIB / "libemdev.so")
        self.library.emd_last_error.restype = ctypes.c_char_p
        self.device = self.make("device_create", b"atlas-350")
        self.stream = self.make("stream_create", self.device)

    def call(self, name, *arguments):
        widened = [ctypes.c_uint64(value) if isinstance(value, int) else value for value in arguments]
        if getattr(self.library, "emd_" + name)(*widened):
            raise RuntimeError(self.library.emd_last_error().decode())

    def make(self, name, *arguments):
        out = ctypes.c_uint64()
        self.call(name, *arguments, ctypes.byref(out))
        return out.value

    def launch(self, path, name, arrays, blocks=1, threads=1, signature=None):
        """Runs a kernel over device copies of NumPy arrays, and copies them back."""
        kernel = self.make("kernel_load", bytes(path), name.encode(), signature and signature.encode())
        addresses = (ctypes.c_uint64 * len(arrays))(*(self.make("alloc", self.device, a.nbytes) for a in arrays))
        for address, array in zip(addresses, arrays, strict=True):
            self.call("write", self.stream, address, array.ctypes.data, array.nbytes)
        self.call("launch", self.stream, kernel, Dim3(blocks, 1, 1), Dim3(threads, 1, 1), addresses, 8 * len(arrays))
        self.call("kernel_destroy", kernel)
        for address, array in zip(addresses, arrays, strict=True):
            self.call("read", self.stream, address, array.ctypes.data, array.nbytes)

    def count_load_requests(self, *arguments, **options):
        profile = self.make("profile_start", self.device)
        self.launch(*arguments, **options)
        record = KernelRecord(ctypes.sizeof(KernelRecord))
        self.call("profile_get_record", profile, 0, 2**64 - 1, ctypes.byref(record))
        self.call("profile_destroy", profile)
        return record.requests


class KernelRecord(ctypes.Structure):
    _fields_ = (
        ("struct_size", ctypes.c_uint32),
        ("sector_bytes", ctypes.c_uint32),
        ("name", ctypes.c_char * 256),
        ("site", ctypes.c_uint64),
        ("requests", ctypes.c_uint64),
    )


@pytest.fixture
def core():
    core = Core()
    yield core
    core.call("device_destroy", core.device)


@pytest.fixture
def link_options():
    return [f"-L{LIB}", "-lemdev"]
