"""Gives this process the bundle's variables, with nothing activated. One that is set stays.

Every Python start imports this module, so it imports nothing that is not loaded by then.
"""

import os

with open(os.path.splitext(os.path.abspath(__file__))[0] + ".txt", "rb") as _listing:
    for _line in _listing.read().splitlines():
        # As the file system's names are, so that any locale passes the same bytes on.
        _name, _, _value = os.fsdecode(_line).partition("=")
        os.environ.setdefault(_name, _value)
