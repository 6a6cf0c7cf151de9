"""`trust`, `sign`, `--require-signers`, and keys with a password."""

import base64
import json
import os
import pty
import re

import pytest

from support.packages import wheel
from support.user import RELEASE, in_namespace, on_both_platforms

PASSWORD = "正确 horse"


@pytest.fixture
def bundle(user):
    user.gapcrate("keygen", "-s", "second.key")
    return user.build("python", "-o", "lab.tar.zst")


def keys(user, *start):
    listing = user.run(*start, user.programs / "gapcrate-unpack", "trust", "list", "--json")
    return [(key["name"], key["store"]) for key in json.loads(listing.stdout)["keys"]]


def test_the_users_store(user, bundle):
    user.unpack("verify", bundle, code=4, says="trust add")
    user.unpack("trust", "add", user.key, "--name", "实验室")
    assert "already" in user.unpack("trust", "add", user.key.read_text().split()[-1]).stdout
    user.unpack("trust", "add", "second.pub", "--name", "实验室", code=2, says="another key has")
    user.unpack("trust", "add", "second.pub", "--name", "../up", code=2, says="cannot be the name")
    user.unpack("trust", "add", "second.key", code=2, says="is a secret key")
    user.unpack("trust", "add", "second.pub")
    assert keys(user) == [("second", "user"), ("实验室", "user")]
    user.unpack("verify", bundle)

    user.write(".config/gapcrate/trusted/copy.pub", user.key.read_text())
    user.unpack("trust", "remove", "实验室")
    user.unpack("verify", bundle, code=4)
    user.unpack("trust", "remove", "实验室", code=2, says="has no key")
    user.unpack("trust", "remove", "second.pub")
    assert keys(user) == []


def test_the_machines_store(user, bundle):
    (user.home / "etc").mkdir()
    script = 'mount --bind etc /etc && exec "$@"'
    machine = [*in_namespace("--mount"), "sh", "-c", script, "sh"]
    unpack = [*machine, user.programs / "gapcrate-unpack"]
    user.run(*unpack, "trust", "add", user.key, "--machine")
    assert (user.home / "etc/gapcrate/trusted/signing.pub").exists()
    assert keys(user, *machine) == [("signing", "machine")]
    user.run(*unpack, "verify", bundle, env={"HOME": "/nonexistent"})
    user.run(*unpack, "trust", "remove", "signing", code=2, says="with --machine")
    user.run(*unpack, "trust", "remove", "signing", "--machine")
    user.run(*unpack, "verify", bundle, code=4)


@on_both_platforms
def test_a_second_signer(user, bundle):
    both = ["--pubkey", user.key, "--pubkey", "second.pub", "--require-signers"]
    user.unpack(
        "verify",
        bundle,
        *both,
        2,
        code=4,
        says="2 trusted signers are required, and the bundle has 1",
    )
    export = ["export", bundle, "--format", "conda-explicit", *both, 2]
    user.gapcrate(*export, code=4, says="2 trusted signers are required")
    before = bundle.read_bytes()
    user.gapcrate("sign", bundle, says="has signed the bundle already")
    assert bundle.read_bytes() == before
    user.gapcrate("sign", bundle, "--key", "second.key", "--pubkey", user.key)
    assert bundle.read_bytes()[-100_000:] == before[-100_000:]
    assert "Also by:" in user.unpack("info", bundle).stdout

    assert "@EXPLICIT" in user.gapcrate(*export).stdout
    user.unpack("install", bundle, "-p", "env", *both, 2)
    user.unpack("verify", "env", *both, 2)
    user.unpack("verify", "env", "--require-signers", 1, code=4, says="too few")
    user.unpack("verify", bundle, *both, 3, code=4, says="too few")
    user.unpack("verify", bundle, *both, 0, code=2, says="from 1 to 16")
    user.install(bundle, "--pubkey", user.key, "--require-signers", 2, prefix="no", code=4)
    user.run("tar", "-xf", bundle, "manifest.json", "manifest.json.2.minisig")
    user.run(
        "minisign", "-Vm", "manifest.json", "-x", "manifest.json.2.minisig", "-p", "second.pub"
    )


def test_one_key_under_two_ids_counts_once(user, bundle):
    for ending, at in ((".key", 54), (".pub", 2)):
        comment, line = user.key.with_suffix(ending).read_text().splitlines()
        data = bytearray(base64.b64decode(line))
        data[at] ^= 1
        user.write(f"twin{ending}", f"{comment}\n{base64.b64encode(data).decode()}\n")
    user.gapcrate("sign", bundle, "--key", "twin.key")
    user.unpack("verify", bundle, "--pubkey", "twin.pub")
    both = ["--pubkey", user.key, "--pubkey", "twin.pub", "--require-signers", 2]
    user.unpack("verify", bundle, *both, code=4, says="the bundle has 1, of 2 in all")


def test_the_key_is_never_the_output(user, bundle):
    over_key = ["--key", "second.key", "-o", "./second.key"]
    user.gapcrate("sign", bundle, *over_key, code=2, says="would replace the input")
    user.gapcrate("build", "python", *over_key, code=2, says="would replace the input")
    user.gapcrate("sign", bundle, "--key", "second.key")


def test_a_damaged_bundle_is_not_signed(user, bundle):
    damaged = bundle.read_bytes()[:-1] + b"x"
    bundle.write_bytes(damaged)
    user.gapcrate("sign", bundle, "--key", "second.key", code=4, says="damaged")
    assert (bundle.read_bytes(), user.leftovers()) == (damaged, [])


def test_signing_refreshes_volumes_and_parity(user, registry, bundle):
    registry.add(wheel("app", "1"))
    first = user.build("app", "-o", "app.tar.zst", "--split", "100K", "--parity", "20")
    user.gapcrate("sign", first, "--key", "second.key")
    user.run("b2sum", "-l", "256", "--strict", "-c", "app.volumes")
    signed = first.read_bytes()
    first.unlink()
    user.unpack("repair", "app.tar.zst", "--pubkey", "second.pub")
    assert first.read_bytes() == signed


def typed(user, lines, *command, code=0):
    """What a terminal shows when `lines` are typed, each after a prompt."""
    ours, theirs = pty.openpty()
    shown = b""
    with user.start(*command, stdin=theirs, stdout=theirs, stderr=theirs) as process:
        for count, line in enumerate(lines, 1):
            while shown.count(b"assword: ") + shown.count(b"more: ") < count:
                shown += os.read(ours, 4096)
            os.write(ours, f"{line}\n".encode())
        assert process.wait() == code
    shown += os.read(ours, 65536)
    os.close(ours)
    os.close(theirs)
    return shown.decode()


def test_stock_minisign_reads_a_key_with_a_password(user):
    """Each use of a password takes 1 GiB and some seconds, and far more under the sanitizers."""
    keygen = [RELEASE / "gapcrate", "keygen", "--password"]
    user.run(*keygen, code=2, says="GAPCRATE_PASSWORD")
    assert "differ" in typed(user, [PASSWORD, "other"], *keygen, code=2)
    assert "is empty" in typed(user, [""], *keygen, code=2)
    assert "horse" not in typed(user, [PASSWORD] * 2, *keygen)
    with user.write("password", f"{PASSWORD}\n").open() as stdin:
        user.run(
            "minisign", "-S", "-s", user.key.with_suffix(".key"), "-m", "password", stdin=stdin
        )
    user.run("minisign", "-V", "-p", user.key, "-m", "password")


def test_a_password_key_of_stock_minisign_signs(user):
    with user.write("passwords", f"{PASSWORD}\n" * 2).open() as stdin:
        user.run("minisign", "-G", "-s", "m.key", "-p", "m.pub", stdin=stdin)
    build = ["python", "--key", "m.key"]
    user.gapcrate("build", *build, code=2, says="needs a password")
    user.gapcrate("build", *build, env={"GAPCRATE_PASSWORD": "no"}, code=2, says="wrong password")
    bundle = user.build(*build, env={"GAPCRATE_PASSWORD": PASSWORD})
    user.unpack("verify", bundle, "--pubkey", "m.pub")


@pytest.mark.parametrize("year", [1980, 2100])
def test_the_clock_does_not_matter(user, bundle, year):
    """faketime works on the builder's copy of the commands, which is linked dynamically."""
    at = ["faketime", f"{year}-01-01", RELEASE / "gapcrate"]
    assert user.run(*at[:2], "date", "+%Y").stdout == f"{year}\n"
    update = user.build("python", "--since", bundle, "--parity", "5")
    user.run(*at, "trust", "add", user.key)
    user.run(*at, "install", bundle, "-p", "env")
    user.run(*at, "install", update, "-p", "env", "--replace")
    for command, operand in [("repair", update), ("rollback", "env"), ("verify", "env")]:
        user.run(*at, command, operand)


def test_a_typing_mistake_in_the_key_is_named(user):
    bundle = user.build("python 3.9")
    key = user.key.read_text().splitlines()[1]
    mistyped = key[:30] + ("I" if key[30] != "I" else "l") + key[31:]
    result = user.unpack("verify", bundle, "--pubkey", mistyped, code=4, says="typing mistake")
    assert len(set(re.findall(r"fingerprint ([0-9a-f-]+)", result.stderr))) == 2
    user.unpack("verify", bundle, "--pubkey", key[:-1], code=2, says="it has 55 characters")
