"""Gives this process the bundle's variables and programs, with nothing activated.

A variable that is set already stays. Every Python start imports this module, so it imports nothing
that is not loaded by then.
"""

import os
import site
import sys

_HERE = os.path.dirname(os.path.abspath(__file__))


def _put_user_packages_last() -> None:
    """Those in ~/.local were installed for another Python of the same version."""
    user = site.USER_SITE
    if site.ENABLE_USER_SITE and user in sys.path and _HERE in sys.path:
        first, own = sys.path.index(user), sys.path.index(_HERE)
        if first < own:
            sys.path.insert(first, sys.path.pop(own))


def install(way_to_prefix: str) -> None:
    prefix = os.path.normpath(os.path.join(_HERE, way_to_prefix))
    programs = []
    with open(os.path.join(_HERE, __name__ + ".txt"), "rb") as listing:
        lines = listing.read().splitlines()
    for raw in lines:
        # As the file system's names are, so that any locale passes the same bytes on.
        line = os.fsdecode(raw)
        name, _, value = line.partition("=")
        if "/" in name:
            name, _, folder = line.partition("/")
            value = os.path.normpath(os.path.join(prefix, folder))
        if name == "PATH":
            programs.append(value)
        else:
            os.environ.setdefault(name, value)
    # A venv that was made from this Python has programs of its own.
    if os.path.realpath(sys.prefix) == os.path.realpath(prefix) or sys.prefix == sys.base_prefix:
        path = os.environ.get("PATH", os.defpath).split(os.pathsep)
        os.environ["PATH"] = os.pathsep.join([p for p in programs if p not in path] + path)
    _put_user_packages_last()
