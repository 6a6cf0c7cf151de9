"""A root folder with glibc and no other library, and static programs for the shell's commands."""

import contextlib
import json
import shutil
import tempfile
from pathlib import Path

from support.user import RELEASE, User, in_namespace

LIBRARIES = Path("/lib/x86_64-linux-gnu")
GLIBC = ["ld-linux-x86-64.so.2", "libc.so.6", "libm.so.6", "libmvec.so.1", "libdl.so.2"]
GLIBC += ["librt.so.1", "libpthread.so.0", "libutil.so.1", "libresolv.so.2", "libanl.so.1"]
ENTER = """mount --rbind /proc "$0/proc" && mount --rbind /dev "$0/dev" && ip link set lo up &&
exec chroot "$0" /bin/env HOME=/tmp PATH=/bin LANG=C.UTF-8 "$@" """


class BareServer:
    def __init__(self, folder, mirror):
        self.root = folder / "root"
        self.builder = User(folder, mirror.variables, RELEASE)
        for name in (
            "bin",
            "lib64",
            "proc",
            "dev",
            "tmp",
            "etc",
            "usr/lib",
            LIBRARIES.relative_to("/"),
        ):
            (self.root / name).mkdir(parents=True)
        for name in GLIBC:
            shutil.copy(LIBRARIES / name, self.root / LIBRARIES.relative_to("/"))
        (self.root / "lib64" / GLIBC[0]).symlink_to(LIBRARIES / GLIBC[0])
        (self.root / "usr/bin").symlink_to("../bin")
        (self.root / "etc/passwd").write_text("root:x:0:0::/tmp:/bin/sh\n")
        shutil.copytree("/usr/lib/locale/C.utf8", self.root / "usr/lib/locale/C.utf8")
        shutil.copy("/bin/busybox", self.root / "bin")
        shutil.copy("/bin/bash-static", self.root / "bin/bash")
        self.builder.run(
            *in_namespace(), "chroot", self.root, "/bin/busybox", "--install", "-s", "/bin"
        )

    def run(self, *command, **options):
        enter = [*in_namespace("--mount", "--net"), "sh", "-c", ENTER, self.root]
        return self.builder.run(*enter, *command, **options)

    def build(self, *arguments, **options):
        """What `info` says of the bundle."""
        bundle = self.builder.build(*arguments, "-o", self.root / "bundle.tar.zst", **options)
        return json.loads(self.builder.unpack("info", bundle, "--json").stdout)

    def install(self):
        key = self.builder.key.read_text().splitlines()[1]
        options = ["--prefix", "/env", "--pubkey", key, "--scripts"]
        self.run("/gapcrate-unpack", "install", "/bundle.tar.zst", *options)
        (self.root / "bundle.tar.zst").unlink()

    def python(self, code):
        return self.run("/env/bin/python", "-c", code).stdout

    def failed_layers(self, code):
        """The doctor's, by name."""
        report = json.loads(
            self.run("/gapcrate-unpack", "doctor", "/env", "--json", code=code).stdout
        )
        return {layer["name"]: layer for layer in report["layers"] if layer["status"] == "failed"}


@contextlib.contextmanager
def bare_server(mirror):
    with tempfile.TemporaryDirectory() as folder:
        yield BareServer(Path(folder), mirror)
