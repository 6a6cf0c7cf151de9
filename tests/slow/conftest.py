import subprocess
import zipfile
from pathlib import Path

import pytest

from support.user import ROOT


class Release:
    """What ./release has written, with the two archives unpacked."""

    def __init__(self, folder):
        self.dist = ROOT / "dist"
        subprocess.run(["tar", "-C", folder, "-xf", self.file("*-linux-64.tar.gz")], check=True)
        with zipfile.ZipFile(self.file("*-win-64.zip")) as archive:
            exe = next(name for name in archive.namelist() if name.endswith("/gapcrate.exe"))
            self.exe = Path(archive.extract(exe, folder))  # alone, since it must need no other file
        self.linux = next(folder.glob("*-linux-64"))

    def file(self, pattern):
        (path,) = self.dist.glob(pattern)
        return path


@pytest.fixture(scope="session")
def release(tmp_path_factory):
    subprocess.run([ROOT / "release"], check=True)
    return Release(tmp_path_factory.mktemp("release"))
