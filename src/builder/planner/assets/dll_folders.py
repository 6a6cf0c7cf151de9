"""Lets this process find the environment's DLLs on Windows, with nothing activated.

Python 3.8 and later load extensions with the folders of os.add_dll_directory. Older ones, and
libraries that load others by name, go by PATH. The system's own PATH is not touched.

Every Python start imports this module, so it imports nothing that is not loaded by then.
"""

import os

_HERE = os.path.dirname(os.path.abspath(__file__))

with open(os.path.splitext(__file__)[0] + ".txt", encoding="utf-8") as _listing:
    _listed = [os.path.normpath(os.path.join(_HERE, line)) for line in _listing.read().splitlines()]
_folders = [folder for folder in _listed if os.path.isdir(folder)]
_others = [f for f in os.environ.get("PATH", "").split(os.pathsep) if f and f not in _folders]
os.environ["PATH"] = os.pathsep.join(_folders + _others)
_add = getattr(os, "add_dll_directory", None)
_handles = [_add(folder) for folder in _folders] if _add else []
