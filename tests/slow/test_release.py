"""The files of a release, away from the checkout: on old glibc, from the wheel, and on Arm."""

import json
import re
import shutil
import ssl
import sys
import tempfile
import zipfile
from pathlib import Path

import pytest

from real.mirror import Mirror
from support import cuda
from support.packages import python, wheel
from support.registry import Registry
from support.user import ROOT, User, in_namespace

SYSROOT = ROOT / "build/tools/linux-64/x86_64-conda-linux-gnu/sysroot"
TARGETS = {"linux-64": "x86-64", "linux-aarch64": "aarch64", "win-64": "PE32+"}
NO_HELP = {"GAPCRATE_UNPACKER": None, "GAPCRATE_WINDOWS_DIR": None}


def addresses(registry):
    return {"PIP_INDEX_URL": registry.index, "CONDA_CHANNEL_ALIAS": registry.url, **NO_HELP}


def test_the_sums_and_the_licences_cover_everything(release, tmp_path):
    user = User(tmp_path, {})
    checked = user.run("sha256sum", "-c", "SHA256SUMS", cwd=release.dist).stdout
    assert checked.count(": OK") == len(list(release.dist.iterdir())) - 1 == 6
    assert "PATH" not in user.run("readelf", "-d", release.linux / "bin/gapcrate").stdout
    versions = (release.linux / "share/doc/gapcrate/licenses/VERSIONS.txt").read_text()
    assert re.search(r"^openssl 3\.", versions, re.M)
    for pattern in ("*.zip", "*win_amd64.whl", "*x86_64.whl"):
        names = zipfile.ZipFile(release.file(pattern)).namelist()
        assert any(name.endswith("licenses/curl.txt") for name in names)
    assert "lib/gapcrate/linux-aarch64/" in user.run("dpkg-deb", "-c", release.file("*.deb")).stdout


@pytest.mark.parametrize("installer", ["pip", "uv"])
def test_the_wheel_builds_for_every_target(release, tmp_path, installer):
    with Registry(wheel("x", "1")) as registry:
        user = User(tmp_path, addresses(registry))
        file = release.file("*x86_64.whl")
        if installer == "pip":
            user.run(sys.executable, "-m", "venv", "venv")
            user.run("venv/bin/pip", "install", file)
        uvx = [Path(sys.executable).with_name("uvx"), "--offline", "--from", file, "gapcrate"]
        for target, kind in TARGETS.items():
            arguments = ["build", "x", "--wheels-only", "--platform", target, "--json"]
            result = user.run(*(uvx if installer == "uv" else ["venv/bin/gapcrate"]), *arguments)
            described = user.run("file", json.loads(result.stdout)["unpacker"]).stdout
            assert kind in described
            assert "dynamically" not in described


def test_the_archive_works_on_glibc_2_17_with_that_systems_names_and_certificates(release):
    with tempfile.TemporaryDirectory() as folder:
        root, user = Path(folder), User(folder, NO_HELP)
        root.chmod(0o777)
        shutil.copytree(SYSROOT / "lib64", root / "lib64", symlinks=True)
        shutil.copytree(release.linux, root / "opt")
        user.run(
            *("openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-keyout", "tls.key"),
            *(
                "-out",
                "ca.pem",
                "-subj",
                "/CN=Lab",
                "-addext",
                "subjectAltName=DNS:mirror.lab.test",
            ),
        )
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(root / "ca.pem", root / "tls.key")
        user.write("etc/hosts", "127.0.0.1 mirror.lab.test\n")
        user.write("etc/nsswitch.conf", "hosts: files\n")
        mounts = 'for d in proc dev; do mkdir -p $d; mount --rbind /$d $d; done; exec "$@"'
        build = [
            *in_namespace("--mount"),
            "sh",
            "-c",
            mounts,
            "sh",
            "chroot",
            "--userspec=1:1",
            ".",
        ]
        build += ["/opt/bin/gapcrate", "build", cuda.EXAMPLE, "-o", "/环境.tar.zst"]
        with Registry(python(), *cuda.stand_ins(), tls=tls) as registry:
            url = registry.url.replace("127.0.0.1", "mirror.lab.test")
            env = {"HOME": "/home", "PIP_INDEX_URL": f"{url}/simple", "CONDA_CHANNEL_ALIAS": url}
            user.run(*build, env=env, code=5, says="Lab")
            user.write("etc/pki/tls/certs/ca-bundle.crt", (root / "ca.pem").read_bytes())
            user.run(*build, env=env)
        user.key = root / "home/.config/gapcrate/signing.pub"
        user.run(user.install(root / "环境.tar.zst") / "bin/python", "-c", "import tensorflow")


def test_an_arm_bundle_installs_and_imports_numpy(release, tmp_path):
    # conda's Python needs the target's glibc, which the cross compiler's packages have.
    qemu = ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu"]
    with Mirror() as mirror:
        user = User(tmp_path, mirror.variables | NO_HELP, release.linux / "bin")
        user.unpacker = [*qemu, tmp_path / "gapcrate-unpack"]
        bundle = user.build("python 3.11 + numpy", "--platform", "linux-aarch64")
        user.unpack("probe", "-o", "arm.json")
        assert (
            user.lock("python 3.11", "--target", "arm.json")["target"]["platform"]
            == "linux-aarch64"
        )
    prefix = user.install(bundle)
    code = "import numpy, platform; print(platform.machine(), numpy.linalg.det(numpy.eye(3) * 2))"
    machine, determinant = user.run(*qemu, prefix / "bin/python", "-c", code).stdout.split()
    assert (machine, round(float(determinant))) == ("aarch64", 8)
    user.unpack("verify", prefix)
    user.unpacker = [release.linux / "bin/gapcrate-unpack"]
    user.install(bundle, prefix="x86", code=3, says="linux-aarch64")
