"""A second writer of bundles, made from docs/reference/bundle-format.md. minisign signs them."""

import hashlib
import json
import struct

import zstandard

RAW_BLOCK = 128 * 1024
FRAME_BYTES = 8 << 20


def blake2b(data):
    return hashlib.blake2b(data, digest_size=32).hexdigest()


def tar_member(name, data):
    header = bytearray(512)
    header[: len(name)] = name.encode()
    header[100:148] = b"0000644\0" + b"0000000\0" * 2 + b"%011o\0%011o\0" % (len(data), 946684800)
    header[148:157] = b" " * 8 + b"0"
    header[257:265] = b"ustar\x0000"
    header[148:155] = b"%06o\0" % sum(header)
    return bytes(header) + data + bytes(-len(data) % 512)


def raw_frame(content):
    frame = b"\x28\xb5\x2f\xfd\x80\x38" + struct.pack("<I", len(content))
    for start in range(0, len(content), RAW_BLOCK):
        block = content[start : start + RAW_BLOCK]
        last = start + RAW_BLOCK >= len(content)
        frame += (len(block) << 3 | last).to_bytes(3, "little") + block
    return frame


def sign(user, manifest, secret_key):
    path = user.write("manifest.json", manifest)
    public = secret_key.with_suffix(".pub").read_text().splitlines()[1]
    comments = ["-c", "gapcrate bundle signature", "-t", f"gapcrate signer {public}"]
    user.run("minisign", "-S", "-s", secret_key, "-m", path, *comments)
    return path.with_name("manifest.json.minisig").read_bytes()


def forge(user, plan, members=None, cosigner=None, **fields):
    """A bundle with that plan, signed with the user's key. `fields` replace the manifest's."""
    if not user.key.exists():
        user.gapcrate("keygen")
    if not isinstance(plan, bytes):
        plan = "".join(json.dumps(entry) + "\n" for entry in plan).encode()
    content, places = b"", []
    for path, data in {"plan.jsonl": plan, **(members or {})}.items():
        places.append({"path": path, "offset": len(content) + 512, "size": len(data)})
        content += tar_member(path, data)
    content += bytes(1024)
    pieces = [content[at : at + FRAME_BYTES] for at in range(0, len(content), FRAME_BYTES)]
    frames = [zstandard.compress(piece) for piece in pieces]
    listed = [[len(f), len(piece), blake2b(f)] for f, piece in zip(frames, pieces, strict=True)]
    manifest = {
        **{"format": 1, "name": "forged", "serial": 0, "created_by": "a test", "variables": {}},
        **{
            "target": {"platform": user.platform},
            "stack": {},
            "needs": {"disk_bytes": 1, "files": 1},
        },
        **{"plan_blake2b": blake2b(plan), "sha256sums_blake2b": blake2b(b"")},
        **{"members": places, "frames": listed, **fields},
    }
    text = json.dumps(manifest).encode()
    head = tar_member("manifest.json", text)
    head += tar_member("manifest.json.minisig", sign(user, text, user.key.with_suffix(".key")))
    if cosigner:
        head += tar_member("manifest.json.2.minisig", sign(user, text, cosigner))
    return user.write("forged.tar.zst", raw_frame(head) + b"".join(frames))
