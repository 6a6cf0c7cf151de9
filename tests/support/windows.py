"""A user who builds for Windows, and installs there: under wine, whose drive Z: is our root."""

import contextlib
import fcntl
import functools
import hashlib
import os
import pty
import re
import select
import ssl
import struct
import subprocess
import tempfile
import time
from pathlib import Path

from support.packages import conda
from support.user import RELEASE, User

WINDOWS = "win-64"
UNPACKER = RELEASE / WINDOWS / "gapcrate-unpack.exe"
WINE_PREFIX = RELEASE / "wine"
# Without a UTF-8 locale wine cannot open Chinese names. The overrides turn off its downloads.
WINE = {
    "WINEPREFIX": str(WINE_PREFIX),
    "WINEDEBUG": "-all,err+virtual",
    "LC_ALL": "C.UTF-8",
    "WINEDLLOVERRIDES": "mscoree,mshtml,winemenubuilder.exe=",
}
QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


@contextlib.contextmanager
def running_wine():
    """Keeps wine's services up. If a test started them, they would hold its pipes open."""
    env = {"PATH": os.environ["PATH"], "HOME": str(WINE_PREFIX), **WINE}
    WINE_PREFIX.mkdir(exist_ok=True)
    with (WINE_PREFIX / "starting").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (WINE_PREFIX / "ready").exists():
            subprocess.run(["wine", "winecfg", "-v", "win10"], env=env, check=True, **QUIET)
            (WINE_PREFIX / "ready").touch()
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        keeper = subprocess.Popen(["wine", "cmd"], env=env, cwd="/", **pipes)
        assert keeper.stdout.readline()
        # If the last user's services were just stopping, it is this call that starts them again.
        subprocess.run(["wine", "cmd", "/c", "exit"], env=env, cwd="/", check=True, **QUIET)
    yield
    keeper.stdin.close()
    keeper.wait()
    keeper.stdout.close()


def native(path):
    return "Z:" + str(path).replace("/", "\\")


def stand_in(*more):
    return compiled_exe("stand_in.c", *more)


@functools.cache
def compiled_exe(name, *more):
    with tempfile.TemporaryDirectory() as folder:
        program, source = Path(folder) / "a.exe", Path(__file__).parent / "win32" / name
        options = ["-municode", "-s", "-Wall", "-Werror", "-Wl,--no-insert-timestamp", *more]
        subprocess.run(["x86_64-w64-mingw32-gcc", *options, source, "-o", program], check=True)
        return program.read_bytes()


def python(version="3.9.1"):
    """Its programs only print their arguments."""
    files = {"python.exe": stand_in(), "pythonw.exe": stand_in("-mwindows"), "Lib/os.py": ""}
    return conda("python", version, files=files, build="win_cpython", subdir=WINDOWS)


class WindowsUser(User):
    platform = WINDOWS
    site = "Lib/site-packages"
    unpacker_name = UNPACKER.name

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.env |= WINE
        self.unpacker = ["wine", UNPACKER]

    def shown(self, path):
        return f"Z:{path}"

    def gapcrate(self, command, *arguments, **options):
        for_target = ["--platform", WINDOWS] if command in ("build", "lock") else []
        return super().gapcrate(command, *arguments, *for_target, **options)

    def wine(self, *command, **options):
        return self.run("wine", *command, **options)

    def batch(self, *lines, **options):
        """wine sets USERPROFILE and APPDATA by itself, so a test changes those in this way."""
        script = self.write("script.bat", "".join(f"@{line}\r\n" for line in lines))
        return self.wine("cmd", "/c", script.name, **options)

    @contextlib.contextmanager
    def holding(self, path, seconds, program=None):
        program = program or self.write("scanner.exe", stand_in())
        with self.start("wine", program, "--hold", native(path), int(seconds * 1000)) as process:
            assert process.stdout.readline() == "holding\n"
            yield
            process.kill()


class Window:
    """A program with a console of its own, as after a double click."""

    def __init__(self, user, *command):
        self.ours, theirs = pty.openpty()
        subprocess.run(
            ["stty", "-icrnl", "-echo", "cols", "500", "rows", "100"], stdin=theirs, check=True
        )
        streams = {"stdin": theirs, "stdout": theirs, "stderr": theirs}
        self.process = user.start("setsid", "--ctty", "--wait", "wine", *command, **streams)
        os.close(theirs)
        self.received, self.seen = b"", 0

    @property
    def text(self):
        text = self.received.decode(errors="replace").replace("\033[C", " ")
        text = re.sub(r"\033\[(\d+)C", lambda match: " " * int(match.group(1)), text)
        return re.sub(r"\033\[[\d;?]*[a-zA-Z]", "", text)

    def expect(self, text):
        deadline = time.monotonic() + 60
        while text not in self.text[self.seen :]:
            assert select.select([self.ours], [], [], deadline - time.monotonic())[0], self.text
            self.received += os.read(self.ours, 65536)
        self.seen = self.text.index(text, self.seen) + len(text)

    def answer(self, question, line):
        self.expect(question)
        os.write(self.ours, f"{line}\r".encode())

    def close_with_a_key(self):
        self.expect("Press a key")
        time.sleep(0.5)
        assert self.process.poll() is None
        os.write(self.ours, b" ")
        code = self.process.wait(30)
        os.close(self.ours)
        return code


class WindowsBuilder(User):
    """Builds with gapcrate.exe, as a user with a Chinese name, and installs on Linux."""

    def __init__(self, home, variables, program, profile="用户 张三"):
        super().__init__(home, variables, RELEASE)
        self.program, self.profile = program, self.home / profile
        self.key = self.profile / "AppData/Roaming/gapcrate/signing.pub"
        self.cache = self.profile / "AppData/Local/gapcrate"
        self.env |= WINE | {"PIP_CONFIG_FILE": None}
        self.env |= {"GAPCRATE_UNPACKER": None, "GAPCRATE_WINDOWS_DIR": None}
        self.starter = self.write("start.exe", compiled_exe("with_profile.c"))
        self.env["STAND_IN_PROFILE"] = native(self.profile)

    def command(self, *arguments):
        return ["wine", self.starter, native(self.program), *arguments]

    def gapcrate(self, *arguments, **options):
        return self.run(*self.command(*arguments), **options)

    @contextlib.contextmanager
    def trusting(self, certificate):
        """Puts it in the machine's store, which is a key of the registry."""
        der = ssl.PEM_cert_to_DER_cert(certificate.read_text())
        blob = (struct.pack("<III", 32, 1, len(der)) + der).hex()
        store = r"HKLM\Software\Microsoft\SystemCertificates\Root\Certificates"
        key = f"{store}\\{hashlib.sha1(der).hexdigest().upper()}"
        self.run("wine", "reg", "add", key, "/f", "/v", "Blob", "/t", "REG_BINARY", "/d", blob)
        try:
            yield
        finally:
            self.run("wine", "reg", "delete", key, "/f")

    def build(self, *arguments, **options):
        return Path(str(super().build(*arguments, **options)).removeprefix("Z:"))
