"""`build --split`."""

import json
import random

import pytest

from support.packages import wheel
from support.user import on_both_platforms

DATA = random.Random(1).randbytes(3_000_000)


@pytest.fixture(autouse=True)
def package(registry):
    registry.add(wheel("big", "1", files={"data.bin": DATA}))


def split(user, size="1M"):
    user.build("big", "-o", "usb/lab.tar.zst", "--split", size)
    return sorted(user.home.glob("usb/lab.tar.zst.*"))


@on_both_platforms
def test_volumes_install_as_they_are_and_cat_joins_them(user):
    volumes = split(user)
    assert [path.name[-4:] for path in volumes[:3]] == [".001", ".002", ".003"]
    assert {path.stat().st_size for path in volumes[:-1]} == {1_000_000}
    assert b"".join(path.read_bytes() for path in volumes) == user.build("big").read_bytes()
    user.run("b2sum", "-l", "256", "--strict", "-c", "lab.volumes", cwd=user.home / "usb")
    (user.home / "usb/lab.volumes").unlink()
    assert (user.install(volumes[0]) / user.site / "data.bin").read_bytes() == DATA
    for name in (volumes[2], "usb/lab.tar.zst"):
        user.unpack("verify", name, "--pubkey", user.key)
    assert json.loads(user.gapcrate("diff", volumes[0], volumes[0], "--json").stdout)["same"]


def swap(a, b):
    first, second = a.read_bytes(), b.read_bytes()
    a.write_bytes(second)
    b.write_bytes(first)


def flip(path):
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 1
    path.write_bytes(data)


FAULTS = {
    "missing": (lambda v: v[1].unlink(), {1}, "is missing"),
    "first missing": (lambda v: v[0].unlink(), {0}, "is missing"),
    "last missing": (lambda v: v[-1].unlink(), {-1}, "is missing"),
    "short": (lambda v: v[2].write_bytes(v[2].read_bytes()[:-1]), {2}, "cut short"),
    "long": (lambda v: v[2].write_bytes(v[2].read_bytes() + b"x"), {2}, "is damaged"),
    "damaged": (lambda v: flip(v[2]), {2}, "is damaged"),
    "swapped": (lambda v: swap(v[1], v[2]), {1, 2}, "is swapped: it holds volume 003"),
    "first swapped": (lambda v: swap(v[0], v[2]), {0, 2}, "is swapped: it holds volume 001"),
}


@on_both_platforms
@pytest.mark.parametrize("fault", FAULTS)
def test_the_volume_at_fault_is_named_and_no_other(user, fault):
    volumes = split(user)
    spoil, places, says = FAULTS[fault]
    spoil(volumes)
    install = ["install", "usb/lab.tar.zst", "-p", "env", "--pubkey", user.key]
    said = user.unpack(*install, code=4, says=[says, "copy only"]).stderr
    assert {path for path in volumes if path.name in said} == {volumes[i] for i in places}
    assert ((user.home / "env").exists(), user.leftovers()) == (False, [])


def test_without_the_list_the_signed_hashes_narrow_it_down(user):
    volumes = split(user)
    (user.home / "usb/lab.volumes").unlink()
    flip(volumes[2])
    user.install(volumes[0], code=4, says=["lab.tar.zst.00", " to .00", "wheels/big-1"])
    volumes[1].unlink()
    user.install(volumes[0], code=4, says="lab.tar.zst.002 is missing")


@pytest.mark.parametrize("place", [0, 1])
def test_without_the_list_the_short_one_of_two_is_named(user, place):
    volumes = split(user, "3M")
    (user.home / "usb/lab.volumes").unlink()
    volumes[place].write_bytes(volumes[place].read_bytes()[:-12_345])
    said = user.unpack("verify", "usb/lab.tar.zst", "--pubkey", user.key, code=4).stderr
    assert [path.name in said for path in volumes] == [place == 0, place == 1]


def test_volumes_replace_the_whole_bundle_of_their_name(user):
    whole = user.build("python", "-o", "usb/lab.tar.zst")
    split(user)
    assert (user.install(whole) / user.site / "data.bin").exists()
    user.build(
        "python",
        "-o",
        whole,
        says="lab.tar.zst.001 and the volumes after it are from an earlier build",
    )


def test_fewer_volumes_leave_none_of_the_earlier_ones(user):
    assert len(split(user, "0.5 MB")) > len(split(user, "3MiB")) == 2
    user.unpack("verify", "usb/lab.tar.zst.001", "--pubkey", user.key)


@pytest.mark.parametrize(
    ("size", "shown"), [("4G", "4.00 GB"), ("FAT32", "4.29 GB"), ("dvd", "4.60 GB")]
)
def test_sizes(user, size, shown):
    assert f"1 of up to {shown}" in user.gapcrate("build", "python", "--split", size).stdout


@pytest.mark.parametrize("size", ["0", "4", "4X", "-1G", "1.G", "99999999999999999999G"])
def test_bad_sizes(user, registry, size):
    user.gapcrate("build", "python", f"--split={size}", code=2, says="such as 4G")
    assert registry.requests == []
