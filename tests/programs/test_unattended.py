"""The batch file of the guide for a room of workstations, and each exit code, as cmd sees them."""

import json
import os
import re
import shutil

import pytest

from support import windows
from support.packages import conda
from support.trees import tree
from support.user import ROOT
from support.windows import UNPACKER, Window, native

GUIDE = (ROOT / "docs/guides/windows-workstations.md").read_text()
(SCRIPT,) = re.findall(r"^```bat\n(.*?)^```", GUIDE, re.M | re.S)


class Workstation:
    def __init__(self, user):
        self.user, self.share, self.prefix = user, user.home / "lab share", user.home / "my lab"
        self.bundle = self.share / "lab.tar.zst"
        self.share.mkdir()
        shutil.copy(UNPACKER, self.share)
        user.gapcrate("keygen")
        script = SCRIPT.replace("RW...", user.key.read_text().splitlines()[1])
        script = script.replace("D:\\lab", native(self.prefix))
        (self.share / "install.bat").write_text(script, newline="\r\n")

    def publish(self, serial, *options, packages=("data",)):
        """The stand-in for Python fails `doctor`. A bundle that has no Python passes."""
        recipe = self.user.recipe(name="lab", serial=serial, conda=list(packages))
        self.user.build(recipe, "-o", self.bundle, *options)

    def run(self):
        """Gives %ERRORLEVEL%. It runs in a console, where a question would wait for an answer."""
        home = native(self.user.home)
        lines = [f"set {name}={home}" for name in ("APPDATA", "TEMP")]
        # wine's `call` turns every code into 1.
        lines += ['cmd /c "lab share\\install.bat"', "echo level=%ERRORLEVEL%=ended"]
        self.user.write("task.bat", "".join(f"@{line}\r\n" for line in lines))
        window = Window(self.user, "cmd", "/c", "task.bat")
        try:
            window.expect("=ended")
            window.process.wait(30)
        finally:
            os.close(window.ours)
        self.said = window.text
        return int(re.search(r"level=(\d+)=ended", self.said)[1])

    def result(self):
        return json.loads((self.user.home / "gapcrate-install.json").read_text())

    def serial(self):
        return json.loads((self.prefix / ".gapcrate/manifest.json").read_text())["serial"]


@pytest.fixture
def platform():
    return windows.WINDOWS


@pytest.fixture
def pc(user, registry):
    registry.add(conda("data", "1", files={"data.txt": "1"}, subdir=windows.WINDOWS))
    return Workstation(user)


def test_it_installs_changes_nothing_updates_and_rolls_back(user, pc):
    pc.publish(1)
    assert (pc.run(), pc.result()["unchanged"]) == (0, False)
    assert len(list(user.home.glob("gapcrate/trusted/*.pub"))) == 1
    receipt = (pc.prefix / ".gapcrate/receipt.json").stat()
    assert (pc.run(), pc.result()["unchanged"]) == (0, True)
    assert (pc.prefix / ".gapcrate/receipt.json").stat().st_ino == receipt.st_ino

    pc.publish(2)
    assert (pc.run(), pc.serial()) == (0, 2)
    before = tree(pc.prefix)
    pc.publish(3, packages=["data", "python"])
    assert (pc.run(), pc.result()["unchanged"]) == (3, False)
    assert (pc.serial(), tree(pc.prefix)) == (2, before)


def test_it_undoes_only_what_it_installed(user, pc):
    pc.publish(2, packages=["python"])
    assert (pc.run(), pc.result()["unchanged"], pc.prefix.exists()) == (3, False, False)

    pc.publish(1)
    user.install(pc.bundle, prefix=pc.prefix)
    pc.publish(2, packages=["python"])
    user.install(pc.bundle, "--replace", prefix=pc.prefix)
    assert (pc.run(), pc.result()["unchanged"], pc.serial()) == (3, True, 2)


def test_each_exit_code_of_the_guide_reaches_cmd(user, pc):
    seen = set()

    def fails(code, says):
        assert pc.run() == code, pc.said
        assert says in pc.result()["error"]["message"]
        seen.add(code)

    fails(2, "lab.tar.zst")
    pc.publish(2)
    shutil.copy(pc.bundle, user.home / "base.tar.zst")
    pc.publish(3, "--since", "base.tar.zst")
    fails(3, "is an update")

    user.gapcrate("keygen", "-s", "other.key", "-p", "other.pub")
    pc.publish(2, "--key", "other.key")
    fails(4, "trust")
    assert "[yes/no]" not in pc.said

    user.install("base.tar.zst", prefix=pc.prefix)
    pc.publish(1)
    fails(4, "serial")
    pc.publish(3)
    with user.holding(pc.prefix / "data.txt", 60, user.write("my lab/job.exe", windows.stand_in())):
        fails(1, "job.exe")
    assert pc.serial() == 2
    assert {0, *seen} == set(map(int, re.findall(r"^\| (\d) \|", GUIDE, re.M)))
