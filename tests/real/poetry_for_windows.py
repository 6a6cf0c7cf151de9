"""Prints what Poetry would install on Windows, as JSON. It runs under Poetry's own Python."""

import json
import sys
from pathlib import Path

from cleo.io.null_io import NullIO
from poetry.factory import Factory
from poetry.installation.installer import Installer
from poetry.utils.env import MockEnv


class Recorder:
    """Takes the place of the executor, which would download and install."""

    enabled = True

    def __getattr__(self, _name):
        return lambda *_arguments: None

    def execute(self, operations):
        packages = [operation.package for operation in operations if not operation.skipped]
        print(json.dumps({package.name: package.pretty_version for package in packages}))
        return 0


poetry = Factory().create_poetry(Path.cwd())
windows = MockEnv((3, 11, 0), platform="win32", platform_machine="AMD64", os_name="nt")
windows.marker_env["platform_system"] = "Windows"
arguments = (poetry.package, poetry.locker, poetry.pool, poetry.config)
sys.exit(Installer(NullIO(), windows, *arguments, executor=Recorder()).only_groups(["main"]).run())
