"""Opens this environment's CUDA libraries just before a GPU framework is imported.

Frameworks ask for them by bare name, and the loader does not look in the prefix on behalf of a
library that has a RUNPATH. A library that is open already is found by its name, wherever it lies,
on Windows too.
TensorFlow is also told where ptxas and libdevice are, unless the user has done so.

Every Python start imports this module, so it imports nothing that is not loaded by then.
"""

import os
import sys

_HERE = os.path.dirname(os.path.abspath(__file__))
_PREFIX = os.path.normpath(os.path.join(_HERE, "..", "..", ".."))
_XLA_FLAG = "--xla_gpu_cuda_data_dir"


def _listed(folders: bool) -> "list[str]":
    """The libraries, or else XLA's data folder, whose line ends in a slash."""
    with open(os.path.splitext(__file__)[0] + ".txt", encoding="utf-8") as listing:
        lines = [line for line in listing.read().splitlines() if line]
    return [os.path.normpath(os.path.join(_HERE, p)) for p in lines if p.endswith("/") == folders]


def _open_libraries() -> None:
    import contextlib
    import ctypes

    for path in _listed(folders=False):
        try:
            ctypes.CDLL(path)
        except OSError as error:
            print(
                "gapcrate: WARNING: a CUDA library did not load, so the GPU may go unused:",
                error,
                "\ngapcrate: check this environment with `gapcrate-unpack verify PREFIX`",
                file=sys.stderr,
            )
    if os.path.exists(os.path.join(_PREFIX, "lib", "libcupti.so")):
        # TensorFlow's second try, where the toolkit is later than the one it was built for.
        # Python's own run path leads this name to the library that is now open.
        with contextlib.suppress(OSError):
            ctypes.CDLL("libcupti.so")


def _show_xla_its_files(folder: str) -> None:
    flags = os.environ.get("XLA_FLAGS", "").strip()
    names_a_file = flags and not flags.startswith("-")
    if _XLA_FLAG in flags or names_a_file or not os.path.isdir(folder):
        return
    programs = os.path.join(folder, "bin")
    if any(character.isspace() for character in folder):
        folder = '"{}"'.format(folder.replace("\\", "\\\\").replace('"', '\\"'))
    os.environ["XLA_FLAGS"] = f"{flags} {_XLA_FLAG}={folder}".lstrip()
    # TensorFlow takes a ptxas on PATH before the flag's. The folder holds nothing but CUDA.
    if os.path.isdir(programs) and os.pathsep not in programs:
        os.environ["PATH"] = programs + os.pathsep + os.environ.get("PATH", os.defpath)


class _Watcher:
    """An import finder that finds nothing."""

    def __init__(self, modules: "list[str]") -> None:
        self._modules = frozenset(modules)

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        if name in self._modules:
            self._modules = frozenset()
            _open_libraries()
        # JAX has an XLA too, but brings the files for its own CUDA.
        if name == "tensorflow":
            for folder in _listed(folders=True):
                _show_xla_its_files(folder)


def install(modules: "list[str]") -> None:
    sys.meta_path.insert(0, _Watcher(modules))
