"""An image on gapcrate's own base, with a real Python."""

import json
import re
from pathlib import Path

import pytest

from support.cuda import library
from support.images import Image
from support.user import RELEASE, User

CHECK = """
import getpass, locale, socket, sqlite3, ssl, subprocess, sys, numpy, os
assert ssl.create_default_context().get_ca_certs() and sqlite3.connect(":memory:")
assert socket.gethostbyname("localhost") == "127.0.0.1"
print(sys.prefix, locale.setlocale(locale.LC_ALL, ""), numpy.ones(3).sum())
print(subprocess.getoutput("echo 你好 | wc -m"), os.confstr("CS_GNU_LIBC_VERSION"))
print(os.path.exists(numpy.__spec__.cached))
"""


@pytest.fixture
def user(tmp_path, mirror):
    yield User(tmp_path, mirror.variables, RELEASE)
    User(tmp_path, {}).run("sh", "-c", "chmod -R u+w . && rm -rf ./* .cache")


def test_python_runs_and_a_second_image_needs_no_network(user):
    bundle = user.build("python 3.11 + numpy")
    image = Image(user, bundle, "-o", "a.tar")
    again = Image(user, bundle, "-o", "b.tar", "--offline", "--threads", "1")
    user.run("cmp", image.path, again.path)
    root = image.unpack()
    said = image.run("python", "-c", CHECK).stdout
    assert said.splitlines() == ["/opt/gapcrate C.UTF-8 3.0", "3 glibc 2.28", "False"]
    image.run("gapcrate-unpack", "verify", "/opt/gapcrate")
    # What NVIDIA's container toolkit does after it has mounted the driver.
    (root / "driver").mkdir()
    user.write(root / "driver/libcuda.so.1", library("libcuda.so.1"))
    user.write(root / "etc/ld.so.conf.d/driver.conf", "/driver\n")
    user.run("bwrap", "--bind", root, "/", "/sbin/ldconfig")
    image.run("python", "-c", "import ctypes; ctypes.CDLL('libcuda.so.1')")


def test_real_link_scripts_and_bytecode(user):
    bundle = user.build("python 3.11 + numpy + conda:gdk-pixbuf")
    assert "gdk-pixbuf" in json.dumps(
        json.loads(user.unpack("info", bundle, "--json").stdout)["scripts"]
    )
    image = Image(user, bundle, "--compile")
    (cache,) = image.unpack().glob("opt/gapcrate/lib/gdk-pixbuf-2.0/*/loaders.cache")
    assert "libpixbufloader-xpm.so" in cache.read_text()
    for loader in re.findall(r'^"(.*\.so)"$', cache.read_text(), re.M):
        image.run("test", "-f", Path("/opt/gapcrate", loader))
    assert image.run("python", "-c", CHECK).stdout.endswith("True\n")
    verbose = image.run("python", "-vc", "import numpy").stderr
    assert "bytecode is stale" not in verbose
    assert ".pyc matches" in verbose
    image.run("gapcrate-unpack", "verify", "/opt/gapcrate")
