"""Runs the commands of the READMEs, the tutorials and the guides, on stand-in packages.

docs/maintainers/testing.md says which code blocks are run.
"""

import re
import shutil
import signal

import pytest

from support import manual, serving, windows
from support.driver import V100
from support.user import ROOT, in_namespace

PAGES = [
    *sorted(ROOT.glob("README*.md")),
    *sorted(manual.DOCS.rglob("tutorial.md")),
    *sorted(manual.DOCS.rglob("guides/*.md")),
]
LAB_SERVER = "http://lab-server:8080"


class Reader:
    """Follows a page on one machine, which is both the online machine and the target."""

    def __init__(self, user, addresses, start_wine):
        self.user, self.addresses, self.start_wine = user, addresses, start_wine
        user.gapcrate("keygen")
        self.key = user.key.read_text().splitlines()[1]

    def filled_in(self, text):
        for example, own in self.addresses.items():
            text = text.replace(example, own)
        assert re.findall(rf"(?!{LAB_SERVER}|http://127\.0\.0\.1:)\bhttps?://\S+", text) == []
        return re.sub(r"\bKEY\b|RW[\w+/]{54}", self.key, text)

    def follow(self, block):
        if block.file:
            self.save(block.file, self.filled_in(block.text))
        elif lines := [self.filled_in(line) for line in block.commands]:
            (self.type_in_cmd if block.language == "bat" else self.type_in_bash)(lines)
        for made in self.user.home.glob("bundles/*.tar.zst"):
            shutil.copy(made, self.user.home)  # the transfer

    def save(self, name, text):
        if name == "room.yml":
            text = manual.local_inventory(self.user, text)
        self.user.write(name.removeprefix("~/"), text)

    def type_in_bash(self, lines):
        script = manual.bash_script(lines)
        if " serve " in script:
            (line,) = lines
            self.serve_briefly(line)
        elif LAB_SERVER in script:
            with serving.serve(self.user, "mirror") as server:
                self.user.run("bash", "-c", script.replace(LAB_SERVER, server.url))
        else:
            self.user.run("bash", "-c", script)

    def type_in_cmd(self, lines):
        """The quick tests have no gapcrate.exe, so the Linux builder takes its place."""
        if any(line.startswith("gapcrate ") for line in lines):
            self.type_in_bash([re.sub("^set ", "export ", line) for line in lines])
            return
        self.start_wine()
        for line in lines:
            at_home = line.replace("D:", windows.native(self.user.home))
            self.user.write("line.bat", f"@{at_home}\r\n@exit /b %ERRORLEVEL%\r\n")
            # The stand-in for Python exits with the number of its arguments.
            code = len(line.split()) - 1 if "python.exe" in line else 0
            self.user.run("wine", "cmd", "/c", "line.bat", env=windows.WINE, code=code)

    def serve_briefly(self, line):
        with self.user.start(*in_namespace("--net"), "bash", "-c", f"exec {line}") as server:
            assert "http://" in server.stdout.readline()
            server.send_signal(signal.SIGINT)
            server.communicate()
        assert server.returncode == 0


@pytest.fixture
def reader(request, user, registry, machine, site, hub):
    manual.publish(registry, site, hub)
    machine.driver(cards=[V100])
    user.env["STAND_IN_GPU"] = V100[0]
    manual.furnish(user, machine, site)
    addresses = {
        "https://mirror.example.edu.cn/pypi/simple": registry.index,
        "https://mirror.example.edu.cn/anaconda/cloud": registry.url,
        "https://mirror.example.edu.cn/huggingface": hub.url,
        "http://proxy.example.edu.cn:8080": registry.url,
    }
    return Reader(user, addresses, lambda: request.getfixturevalue("wine"))


@pytest.mark.parametrize("page", PAGES, ids=manual.name_of)
def test_the_commands_of_a_page_work_in_their_order(reader, site, page):
    blocks = list(manual.blocks(page))
    assert any(block.commands for block in blocks)
    if prepare := manual.PREPARATIONS.get(page.name):
        prepare(reader.user, site)
    for block in blocks:
        reader.follow(block)
