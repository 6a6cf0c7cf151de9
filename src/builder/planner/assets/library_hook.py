"""Opens the libraries that a package needs and has no run path to, just before it is imported.

A library that is open already is found by its name, wherever it lies. Every Python start imports
this module, so it imports nothing that is not loaded by then.
"""

import os
import sys

_HERE = os.path.dirname(os.path.abspath(__file__))


def _open_libraries(module: str) -> None:
    import contextlib
    import ctypes

    with open(os.path.join(_HERE, __name__ + ".txt"), encoding="utf-8") as listing:
        for modules, _, path in (line.partition("\t") for line in listing.read().splitlines()):
            if module in modules.split():
                # It may need NVIDIA's driver. If the package cannot do without, its import says so.
                with contextlib.suppress(OSError):
                    ctypes.CDLL(os.path.normpath(os.path.join(_HERE, path)))


class _Watcher:
    """An import finder that finds nothing."""

    def __init__(self, modules: "list[str]") -> None:
        self._modules = set(modules)

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        if name in self._modules:
            self._modules.discard(name)
            _open_libraries(name)


def install(modules: "list[str]") -> None:
    sys.meta_path.insert(0, _Watcher(modules))
