"""The bundle as a file: stock tools, repeatability, damage, keys and trust."""

import json
import os
import pty
import random
import stat
import time

import pytest

from support.forge import blake2b, forge
from support.packages import conda, wheel
from support.user import RELEASE, on_both_platforms

LONG_TAG = "py3-none-win_amd64." + ".".join(f"manylinux_2_{minor}_x86_64" for minor in range(5, 11))


@pytest.fixture
def bundle(user, registry):
    registry.add(wheel("alpha", "1", files={"a.bin": random.Random(1).randbytes(9 << 20)}))
    registry.add(wheel("beta", "1+cu118", tag=LONG_TAG), conda("x", "1", old_format=True))
    return user.build("alpha beta conda:x")


def assert_refused(user, bundle, says, *key):
    user.unpack("install", bundle, "--prefix", "new/env", *key, code=4, says=says)
    user.unpack("extract", bundle, "new/files", *key, code=4, says=says)
    user.unpack("verify", bundle, *key, code=4, says=says)
    assert not (user.home / "new").exists()
    assert user.leftovers() == []


@on_both_platforms
def test_stock_tools_open_and_check_it(user, registry, bundle):
    folder = user.home / "by-tar"
    folder.mkdir()
    listing = user.run("tar", "--zstd", "-xvf", bundle, cwd=folder)
    assert listing.stderr == ""
    names = listing.stdout.splitlines()
    assert [name for name in names if "/" not in name] == [
        *("manifest.json", "manifest.json.minisig", "plan.jsonl", "lock.json", "sbom.cdx.json"),
        *("SHA256SUMS", "README.txt", user.unpacker_name),
    ]
    user.run("minisign", "-Vm", "manifest.json", "-p", user.key, cwd=folder)
    checked = user.run("sha256sum", "--strict", "-c", "SHA256SUMS", cwd=folder).stdout
    assert len(checked.splitlines()) == len(names) - 3
    manifest = json.loads((folder / "manifest.json").read_text())
    b2sum = user.run("b2sum", "-l", "256", "SHA256SUMS", cwd=folder).stdout
    assert b2sum.split()[0] == manifest["sha256sums_blake2b"]
    for package in registry.packages:
        place = "wheels" if package.metadata else f"conda/{user.platform}"
        assert (folder / place / package.file).read_bytes() == package.data
        if package.metadata:
            assert (
                folder / f"index/wheels/{package.file}.metadata"
            ).read_bytes() == package.metadata
    assert (folder / user.unpacker_name).read_bytes() == bundle.with_name(
        user.unpacker_name
    ).read_bytes()
    start = ["wine"] if user.platform == "win-64" else []
    user.run(*start, folder / user.unpacker_name, "verify", bundle, "--pubkey", user.key)
    purls = [c["purl"] for c in json.loads((folder / "sbom.cdx.json").read_text())["components"]]
    assert f"pkg:conda/x@1?build=0&channel=conda-forge&subdir={user.platform}&type=tar.bz2" in purls

    user.unpack("extract", bundle, "by-us", "--pubkey", user.key)
    user.run("diff", "-r", "by-tar", "by-us")


def test_builds_repeat_at_any_time_place_locale_and_thread_count(user, bundle):
    user.gapcrate("lock", "conda:x Beta ALPHA", "-o", "lock.json")
    time.sleep(1.1)
    env = {"TZ": "Asia/Shanghai", "LC_ALL": "C.UTF-8", "XDG_CACHE_HOME": user.home / "elsewhere"}
    one_core = ["taskset", "--cpu-list", min(os.sched_getaffinity(0))]
    user.run(
        *one_core,
        RELEASE / "gapcrate",
        "build",
        "lock.json",
        "-o",
        "sub/again",
        env=env,
        umask=0o077,
    )
    assert (user.home / "sub/again").read_bytes() == bundle.read_bytes()


def test_info(user, bundle):
    text = user.unpack("info", bundle).stdout
    assert "NOT TRUSTED" in text
    assert "1+cu118" in text
    report = json.loads(user.unpack("info", bundle, "--pubkey", user.key, "--json").stdout)
    assert (report["signer"]["trusted"], report["size"]) == (True, bundle.stat().st_size)
    assert report["needs"]["glibc"] == "2.5"
    assert [p["name"] for p in report["packages"]] == ["python", "x", "alpha", "beta"]


def test_every_single_byte_is_covered(user):
    stub = user.write("stub", "stands in for the unpacker, to keep this bundle small")
    good = user.build("python", env={"GAPCRATE_UNPACKER": stub}).read_bytes()
    for offset in range(len(good)):
        changed = bytearray(good)
        changed[offset] ^= 1 << offset % 8
        user.run(RELEASE / "gapcrate-unpack", "info", user.write("changed", changed), code=4)


@pytest.mark.parametrize(
    ("offset", "says"),
    [
        (0, "not a gapcrate bundle"),
        (200, "header is not valid"),
        (600, "does not match its signature"),
        (300_000, "damaged or altered in gapcrate-unpack"),
        (5_000_000, "damaged or altered in wheels/alpha-1-py3-none-any.whl"),
        (-1, "damaged or altered in the end of the archive"),
    ],
)
@on_both_platforms
def test_a_changed_byte_is_named(user, bundle, offset, says):
    data = bytearray(bundle.read_bytes())
    data[offset] ^= 1
    assert_refused(user, user.write("bad", data), says, "--pubkey", user.key)


@on_both_platforms
def test_a_wrong_length_is_named(user, bundle):
    data = bundle.read_bytes()
    for changed, says in [
        (
            data[:7_000_000],
            f"cut short, an incomplete copy: it has 7000000 bytes and should have {len(data)}",
        ),
        (data[:-1], "cut short"),
        (data[:700], "cut short"),
        (b"", "cut short"),
        (data + b"\0", "bytes added at the end"),
        (b"<html>Please log in to the cloud drive</html>", "not a gapcrate bundle"),
    ]:
        assert_refused(user, user.write("bad", changed), says, "--pubkey", user.key)


@on_both_platforms
def test_trust(user, bundle):
    assert_refused(user, bundle, ["no trusted key", "--pubkey"])
    user.gapcrate("keygen", "-s", "other.key")
    assert_refused(user, bundle, "wrong key", "--pubkey", "other.pub")
    user.unpack("info", bundle, "--pubkey", "other.pub", code=4, says="wrong key")
    user.unpack("verify", bundle, "--pubkey", "other.pub", "--pubkey", user.key)
    user.unpack("verify", bundle, "--pubkey", "other.key", code=2, says="is a secret key")
    user.unpack("verify", bundle, "--pubkey", "RWtooshort", code=2, says="neither a file nor a key")

    text = user.key.read_text()
    user.unpack("verify", bundle, "--pubkey", text.splitlines()[1])


def test_the_trust_store(user, bundle):
    text = user.key.read_text()
    user.gapcrate("keygen", "-s", "other.key")
    user.write(".config/gapcrate/trusted/lab.pub", text.replace("\n", "\r\n").encode("utf-16"))
    user.unpack("verify", bundle)
    assert_refused(user, bundle, "wrong key", "--pubkey", "other.pub")


@pytest.mark.parametrize(("answer", "code"), [(b"yes\n", 0), (b"\n", 4)])
def test_a_fingerprint_can_be_confirmed_at_a_terminal(user, answer, code):
    built = json.loads(user.gapcrate("build", "python", "--json").stdout)
    ours, theirs = pty.openpty()
    os.write(ours, answer)
    command = [user.programs / "gapcrate-unpack", "install", built["bundle"], "--prefix", "env"]
    user.run(*command, stdin=theirs, stderr=theirs, code=code)
    assert built["fingerprint"] in os.read(ours, 65536).decode()
    assert (user.home / "env").exists() == (code == 0)
    os.close(ours)
    os.close(theirs)


def test_the_first_build_makes_a_key_and_none_is_ever_replaced(user):
    first = user.gapcrate("build", "python", says="made the signing key")
    secret = user.key.with_suffix(".key")
    before = secret.read_bytes()
    assert stat.S_IMODE(secret.stat().st_mode) == 0o600
    assert f"--pubkey {user.key.read_text().splitlines()[1]}" in first.stdout
    assert "made the signing key" not in user.gapcrate("build", "python").stderr
    user.gapcrate("keygen", code=2, says="exists already")
    user.gapcrate("keygen", "-s", "new.key", "-p", user.key, code=2, says="exists already")
    assert (secret.read_bytes(), (user.home / "new.key").exists()) == (before, False)


def test_keys_from_stock_minisign(user):
    user.run("minisign", "-G", "-W", "-s", "m.key", "-p", "m.pub")
    user.unpack("verify", user.build("python", "--key", "m.key"), "--pubkey", "m.pub")
    user.gapcrate("build", "python", "--key", "m.pub", code=2, says="is a public key")
    comment, line = (user.home / "m.key").read_text().splitlines()
    user.write("m.key", f"{comment}\n{line[:100]}{'B' if line[100] == 'A' else 'A'}{line[101:]}\n")
    user.gapcrate("build", "python", "--key", "m.key", code=2, says="damaged")


STREAM = {"op": "stream", "package": "x", "member": "data", "offset": 1, "size": 5, "codec": "none"}
FILE = {
    "op": "file",
    "path": "a/b",
    "mode": "644",
    "offset": 2,
    "size": 3,
    "time": 1,
    "blake2b": blake2b(b"def"),
}
TEMPLATE = {"op": "template", "path": "t", "mode": "644", "parts": ["x"]}


def link(path, target):
    return {"op": "symlink", "path": path, "target": target}


def test_a_bundle_written_from_the_format_document_installs(user):
    user.gapcrate("keygen", "-s", "second.key")
    parts = [{"hole": "shell-path", "of": "a"}, " ", {"hole": "size", "of": "a/b"}]
    plan = [STREAM, FILE, {**TEMPLATE, "parts": parts}, link("c", "a/b")]
    bundle = forge(user, plan, {"data": b"abcdefg"}, cosigner=user.home / "second.key")
    user.unpack("install", bundle, "--prefix", "env", "--pubkey", "second.pub")
    assert (user.home / "env/c").read_text() == "def"
    assert (user.home / "env/t").read_text() == f"'{user.home}/env/a' 3"
    user.unpack("verify", "env", "--pubkey", "second.pub")


@pytest.mark.parametrize(
    ("plan", "says"),
    [
        ([{**TEMPLATE, "path": "../../escaped"}], "leads out"),
        ([{**TEMPLATE, "parts": [{"hole": "sha256-hex", "of": "../secret"}]}], "leads out"),
        ([link("up", "../..")], "points outside the prefix"),
        ([link("here", "."), link("here/up", "..")], "both a folder and a file or link"),
        ([link("t", "a"), TEMPLATE], "out of order"),
        ([FILE], "out of order"),
        ([STREAM, FILE, {**FILE, "path": "b", "offset": 0}], "out of order"),
        ([{**STREAM, "size": 99}, FILE], "ends too early"),
        ([{**STREAM, "window": 1 << 40}], "limit of 128 MiB"),
        ([{**STREAM, "member": "none"}], "no member"),
        ([STREAM, {**FILE, "offset": 1}], "does not match its hash"),
        ([{"op": "execute"}], "line 1 of the plan"),
    ],
)
@on_both_platforms
def test_a_signed_but_unsound_plan_writes_nothing(user, plan, says):
    if user.platform == "win-64" and plan[0]["op"] == "symlink":
        says = "link"  # no link is ever made there
    user.install(forge(user, plan, {"data": b"abcdefg"}), prefix="new/env", code=4, says=says)
    assert not (user.home / "new").exists()
    assert not (user.home / "escaped").exists()


@on_both_platforms
def test_a_later_format_asks_for_a_newer_unpacker(user):
    user.install(forge(user, [], format=2), code=2, says=["this bundle has format 2", "newer"])


@pytest.mark.parametrize("version", [1, 2, 3])
def test_a_required_feature_is_named_and_an_unknown_field_is_ignored(user, version):
    bundle = forge(user, [], format=version, requires=["teleport", "time-travel"])
    user.install(bundle, code=2, says=["requires teleport and time-travel", "newer"])
    assert not (user.home / "env").exists()
    user.install(forge(user, [], teleport=True))
