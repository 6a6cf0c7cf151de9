"""A stream with a checksum is checked by that, and any other by its files' hashes."""

import bz2
import gzip
import json
import lzma
import random
import zlib

import pytest
import zstandard

from support.forge import blake2b, forge
from support.packages import wheel

DATA = random.Random(1).randbytes(5000) * 60
TAIL = random.Random(2).randbytes(400_000)  # after the last file, as the end of a tar is


def deflated(data):
    return zlib.compress(data, wbits=-15)


def install(user, member, codec, listed=DATA, manifest=None, code=0, says=(), **fields):
    stream = {"op": "stream", "package": "p", "member": "m", "offset": 0, "size": len(member)}
    file = {"op": "file", "path": "data", "mode": "644", "offset": 0, "size": len(DATA), "time": 0}
    plan = [{**stream, "codec": codec, **fields}, {**file, "blake2b": blake2b(listed)}]
    bundle = forge(user, plan, {"m": member}, **(manifest or {}))
    prefix = user.install(bundle, code=code, says=says)
    assert prefix.exists() == (code == 0)
    return prefix


def flipped(data, at):
    return data[:at] + bytes([data[at] ^ 1]) + data[at:][1:]


@pytest.mark.parametrize(
    ("codec", "member", "fields"),
    [
        ("deflate", deflated(DATA + TAIL), {"crc32": zlib.crc32(DATA + TAIL) ^ 1}),
        ("deflate", deflated(DATA), {"crc32": zlib.crc32(DATA) ^ 1}),
        ("gzip", flipped(gzip.compress(DATA + TAIL), -6), {}),
        ("bzip2", flipped(bz2.compress(DATA + TAIL, 1), -2), {}),
    ],
    ids=["deflate with a tail", "deflate", "gzip", "bzip2"],
)
def test_a_wrong_checksum_installs_nothing(user, codec, member, fields):
    install(user, member, codec, code=4, says=f"data: its {codec} data", **fields)


@pytest.mark.parametrize(
    ("codec", "pack"),
    [("deflate", deflated), ("zstd", zstandard.compress), ("xz", lzma.compress), ("none", bytes)],
)
def test_without_one_each_file_is_hashed(user, codec, pack):
    says = "does not match its hash"
    install(user, pack(DATA), codec, listed=b"other", code=4, says=says, window=8 << 20)


def test_with_one_the_hash_is_left_to_verify(user):
    prefix = install(user, deflated(DATA), "deflate", listed=b"other", crc32=zlib.crc32(DATA))
    assert (prefix / "data").read_bytes() == DATA
    user.unpack("verify", prefix, code=4)


def test_the_builder_writes_them(user, registry):
    registry.add(wheel("app", "1", files={"app/data": DATA}))
    default, compact = user.build("app"), user.build("app", "--compact", "-o", "compact.zst")
    plan = user.run("tar", "--zstd", "-xOf", default, "plan.jsonl").stdout.splitlines()
    assert zlib.crc32(DATA) in [json.loads(line).get("crc32") for line in plan]
    manifest = json.loads(user.run("tar", "--zstd", "-xOf", compact, "manifest.json").stdout)
    rest, compressed = compact.read_bytes(), 0
    for size, content_size, _ in reversed(manifest["frames"]):
        rest, frame = rest[:-size], rest[-size:]
        compressed += size < content_size
        assert size > content_size or zstandard.get_frame_parameters(frame).has_checksum
    assert manifest["frame_checksums"]
    assert compressed > 2
