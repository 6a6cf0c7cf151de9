"""`build --parity`, and `repair` of a bundle."""

import json
import random

import pytest

from support.packages import wheel
from support.user import RELEASE, on_both_platforms


@pytest.fixture(autouse=True)
def package(registry):
    registry.add(wheel("big", "1", files={"data.bin": random.Random(1).randbytes(3_000_000)}))


def build(user, *options):
    return user.build("big", "-o", "lab.tar.zst", *options)


def spoilt(data, start, count):
    return (
        data[:start] + bytes(b ^ 0x55 for b in data[start : start + count]) + data[start + count :]
    )


@on_both_platforms
def test_each_kind_of_damage_is_mended(user):
    bundle = build(user, "--parity", "5")
    sound = bundle.read_bytes()
    run = len(sound) // 50
    assert 0.05 < (user.home / "lab.parity").stat().st_size / len(sound) < 0.052
    assert "is intact" in user.unpack("repair", bundle).stdout
    for damaged in [
        spoilt(sound, 0, run),
        sound[:-run],
        sound[run:],
        sound[:999_999] + sound[999_999 + run :],
        sound[:999_999] + b"\r" + sound[999_999:],
        sound + b"more",
        spoilt(spoilt(sound, 5, 1), 2_000_000, 1),
    ]:
        bundle.write_bytes(damaged)
        user.unpack("verify", bundle, "--pubkey", user.key, code=4, says="repair")
        assert "Repaired" in user.unpack("repair", bundle, "--pubkey", user.key).stdout
        assert bundle.read_bytes() == sound
    assert user.leftovers() == []


def test_any_two_percent_in_one_run_is_mended(user, registry):
    """Large enough for several stripes, so it uses the build without sanitizers."""
    user.programs = RELEASE
    registry.add(wheel("big", "2", files={"data.bin": random.Random(2).randbytes(60_000_000)}))
    bundle = build(user, "--parity", "5%")
    sound = bundle.read_bytes()
    run = len(sound) // 50 + 1
    for start in [0, len(sound) - run, *random.Random(3).sample(range(len(sound) - run), 10)]:
        with bundle.open("r+b") as file:
            file.seek(start)
            file.write(bytes(run))
        assert json.loads(user.unpack("repair", bundle, "--json").stdout)["repaired"]
        assert bundle.read_bytes() == sound


def test_what_cannot_be_mended_is_left_as_it_is(user):
    bundle = build(user, "--parity", "5")
    sound, parity = bundle.read_bytes(), user.home / "lab.parity"
    damaged = spoilt(sound, 1_000_000, len(sound) // 10)
    bundle.write_bytes(damaged)
    user.unpack("repair", bundle, code=4, says=["was not changed", "more is damaged"])
    parity.rename(user.home / "elsewhere")
    user.unpack("repair", bundle, code=4, says="put its .parity file beside it")
    assert bundle.read_bytes() == damaged

    bundle.write_bytes(spoilt(sound, 1_000_000, 1))
    user.gapcrate("keygen", "-s", "other.key")
    repair = ["repair", bundle, "--parity", "elsewhere"]
    user.unpack(*repair, "--pubkey", "other.pub", code=4, says="wrong key")
    assert bundle.read_bytes() != sound
    user.unpack(*repair)
    assert bundle.read_bytes() == sound


def test_damaged_parity_does_what_it_still_can(user):
    bundle = build(user, "--parity", "5")
    sound, parity = bundle.read_bytes(), user.home / "lab.parity"
    whole = parity.read_bytes()
    for left in [spoilt(whole, 0, 20), spoilt(whole, 50_000, 100), whole[:-50_000]]:
        parity.write_bytes(left)
        bundle.write_bytes(spoilt(sound, 0, 100))
        user.unpack("repair", bundle)
        assert bundle.read_bytes() == sound
    parity.write_bytes(b"<html>")
    user.unpack("repair", bundle, code=4, says="lab.parity is damaged")


def test_another_bundles_parity_is_not_used_or_left_behind(user):
    user.build("python", "-o", "other.tar.zst", "--parity", "100")
    bundle = build(user, "--parity", "5")
    build(user)
    assert not (user.home / "lab.parity").exists()
    sound = bundle.read_bytes()
    user.unpack("repair", bundle, "--parity", "other.parity", says="parity of another bundle")
    bundle.write_bytes(damaged := spoilt(sound, 0, 10))
    user.unpack("repair", bundle, "--parity", "other.parity", code=4)
    assert bundle.read_bytes() == damaged


@on_both_platforms
def test_two_damaged_copies_make_a_sound_one(user):
    bundle = build(user)
    sound = bundle.read_bytes()
    bundle.write_bytes(spoilt(spoilt(sound, 0, 999), 1_500_000, 500_000)[:-5])
    copy = user.write("copy", theirs := spoilt(spoilt(sound, 200_000, 9), 2_500_000, 9))
    user.unpack("repair", bundle, copy)
    assert (bundle.read_bytes(), copy.read_bytes()) == (sound, theirs)
    bundle.write_bytes(spoilt(sound, 2_500_000, 1))
    user.unpack("repair", bundle, copy, code=4, says="no parity or copy can repair 1 of")
    user.unpack("repair", bundle, user.build("python"), code=2, says="another bundle")


@on_both_platforms
def test_lost_volumes_are_made_again(user):
    build(user, "--split", "100K", "--parity", "10")
    volumes = {path: path.read_bytes() for path in sorted(user.home.glob("lab.tar.zst.*"))}
    first, *_, last = volumes
    first.unlink()
    last.unlink()
    report = json.loads(user.unpack("repair", "lab.tar.zst", "--json").stdout)
    assert report["repaired"] == [first.name, last.name]
    assert {path: path.read_bytes() for path in volumes} == volumes


@pytest.mark.parametrize(("size", "grows"), [("3M", False), ("1M", True)])
def test_volumes_keep_their_size_when_mended_from_a_copy(user, size, grows):
    copy = user.build("big", "-o", "copy.zst")
    build(user, "--split", size)
    volumes = {path: path.read_bytes() for path in sorted(user.home.glob("lab.tar.zst.*"))}
    faulty = list(volumes)[grows]
    faulty.write_bytes(volumes[faulty] + bytes(512)) if grows else faulty.unlink()
    report = json.loads(user.unpack("repair", "lab.tar.zst", copy, "--json").stdout)
    assert report["repaired"] == [faulty.name]
    assert {path: path.read_bytes() for path in user.home.glob("lab.tar.zst.*")} == volumes


def test_a_file_that_is_no_copy_is_not_overwritten(user):
    bundle = build(user, "--parity", "5")
    other = spoilt(user.build("python").read_bytes(), 600, 1)
    for path in (user.write("notes", "mine" * 99), user.write("other", other), "lab.parity"):
        before = (user.home / path).read_bytes()
        user.unpack("repair", path, bundle, code=4, says="almost nothing in common")
        assert (user.home / path).read_bytes() == before


@pytest.mark.parametrize("percent", ["101", "five", "2.5", "-1"])
def test_bad_percentages(user, percent):
    user.gapcrate("build", "python", f"--parity={percent}", code=2, says="from 0 to 100")
