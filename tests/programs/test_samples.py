"""What users stored with a release opens in every later one. samples/ is never regenerated."""

import json
import shutil

import pytest

from support.user import ROOT

SAMPLES = sorted((ROOT / "tests" / "samples").glob("format-*"))
pytestmark = pytest.mark.parametrize("sample", SAMPLES, ids=lambda path: path.name)


def assert_whole(prefix):
    assert (prefix / "etc/sample.conf").read_text() == f"root={prefix}\n"
    assert (prefix / "lib/libsample.so").read_bytes() == f"\0{prefix}/lib".encode().ljust(
        261, b"\0"
    )
    assert (prefix / "lib/python3.9/site-packages/sample.py").read_text() == "def main(): pass\n"
    assert f"{prefix}/bin/python3.9" in (prefix / "bin/sample").read_text()
    assert f"{prefix}/bin/python3.9" in (prefix / "bin/script").read_text()
    assert (prefix / "var/empty").is_dir()


def test_its_bundle_installs(user, sample):
    user.unpack(
        "install", sample / "sample.tar.zst", "--prefix", "env", "--pubkey", sample / "sample.pub"
    )
    assert_whole(user.home / "env")
    user.unpack("verify", "env")


def test_its_lock_builds(user, sample):
    user.unpack("extract", sample / "sample.tar.zst", "files", "--pubkey", sample / "sample.pub")
    (user.cache / "sha256").mkdir(parents=True)
    for package in json.loads((user.home / "files/lock.json").read_text())["packages"]:
        shutil.copy(
            next(user.home.glob(f"files/**/{package['file']}")),
            user.cache / "sha256" / package["sha256"],
        )
    assert_whole(user.install(user.build("files/lock.json", "--offline")))


def test_its_prefix_verifies(user, sample):
    user.run("tar", "-xf", sample / "prefix.tar.gz")
    assert "is intact" in user.unpack("verify", "sample", "--pubkey", sample / "sample.pub").stdout


def test_its_update_in_volumes_is_mended_from_its_parity_and_applies(user, sample):
    trusted = ["--pubkey", sample / "sample.pub", "--pubkey", sample / "update/update.pub"]
    update = shutil.copytree(sample / "update", user.home / "update")
    (update / "update.tar.zst.001").unlink()
    user.unpack("repair", update / "update.tar.zst", *trusted)
    user.run("b2sum", "-l", "256", "--strict", "-c", "update.volumes", cwd=update)
    for bundle in ("base.tar.zst", "update.tar.zst.001"):
        user.unpack("install", update / bundle, "--prefix", "env", "--replace", *trusted)
    assert_whole(user.home / "env")
    assert (user.home / "env/share/added.txt").read_text() == "1"


def test_its_prefix_and_a_previous_tree_of_hard_links_lose_no_edit(user, sample):
    user.run("tar", "-xf", sample / "prefix.tar.gz")
    user.write("sample/notes.txt", "added")
    user.run("cp", "-al", "sample", ".sample.gapcrate-previous")
    user.write(".sample.gapcrate-previous/etc/new", "edited").replace(
        user.home / ".sample.gapcrate-previous/etc/sample.conf"
    )
    user.unpack("uninstall", "sample", says="set-aside/1-previous-tree: etc/sample.conf\n")
    left = {path.name: path.read_text() for path in user.home.glob("sample/**/*.*")}
    assert left == {"notes.txt": "added", "sample.conf": "edited"}
