"""Wheels that are odd, and that pip installs all the same."""

import io
import struct
import zipfile
import zlib
from dataclasses import replace

import pytest

from support.packages import Package, metadata_text, wheel

SITE = "lib/python3.9/site-packages"


def with_dist_info(file, folder, name, version):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        archive.writestr("module.py", "found")
        archive.writestr(f"{folder}/METADATA", metadata_text(name, version))
        archive.writestr(f"{folder}/WHEEL", "Wheel-Version: 1.0\n")
    return Package(name, file, data.getvalue())


def test_the_dist_info_is_found_by_listing(user, registry):
    registry.add(
        with_dist_info(
            "inhouse-1.2-py3-none-any.whl", "inhouse-1.2+7.gabc.dist-info", "inhouse", "1.2+7.gabc"
        ),
        with_dist_info("Web.Kit-0.5-py3-none-any.whl", "web_kit-0.5.dist-info", "Web-Kit", "0.5"),
        with_dist_info("stale-2.0-py3-none-any.whl", "stale-1.0.dist-info", "stale", "1.0"),
    )
    prefix = user.install(user.build("inhouse web-kit", says="warning: inhouse 1.2: its name says"))
    assert sorted(path.parent.name for path in (prefix / SITE).glob("*/RECORD")) == [
        "inhouse-1.2+7.gabc.dist-info",
        "web_kit-0.5.dist-info",
    ]
    user.gapcrate("build", "stale", code=4, says="says version 2.0, but its METADATA says 1.0")


def repacked(package, *, zip64, local_extra=b""):
    """Stored, with every central size and offset in zip64 fields if `zip64`."""
    body = directory = b""
    with zipfile.ZipFile(io.BytesIO(package.data)) as archive:
        members = {name.encode(): archive.read(name) for name in archive.namelist()}
    for name, data in members.items():
        size, offset, start = (
            len(data),
            len(body),
            struct.pack("<5HI", 45, 0, 0, 0, 33, zlib.crc32(data)),
        )
        body += (
            b"PK\3\4"
            + start
            + struct.pack("<2I2H", size, size, len(name), len(local_extra))
            + name
            + local_extra
            + data
        )
        extra = struct.pack("<2H3Q", 1, 24, size, size, offset) if zip64 else b""
        size, offset = (0xFFFFFFFF,) * 2 if zip64 else (size, offset)
        directory += (
            b"PK\1\2-\3"
            + start
            + struct.pack("<2I5H2I", size, size, len(name), len(extra), 0, 0, 0, 0, offset)
            + name
            + extra
        )
    place = (len(members), len(members), len(directory), len(body))
    end = b""
    if zip64:
        end = b"PK\6\6" + struct.pack("<Q2H2I4Q", 44, 45, 45, 0, 0, *place)
        end += b"PK\6\7" + struct.pack("<IQI", 0, len(body + directory), 1)
        place = (0xFFFF, 0xFFFF, 0xFFFFFFFF, 0xFFFFFFFF)
    end += b"PK\5\6" + struct.pack("<4H2IH", 0, 0, *place, 0)
    return replace(package, data=body + directory + end)


@pytest.mark.parametrize(
    "shape", [{"zip64": True}, {"zip64": False, "local_extra": struct.pack("<2HQ", 1, 8, 5 << 30)}]
)
def test_zip64(user, registry, shape):
    package = repacked(wheel("big", "1"), **shape)
    assert zipfile.ZipFile(io.BytesIO(package.data)).testzip() is None
    registry.metadata_files = False
    registry.add(package)
    assert (user.install(user.build("big")) / SITE / "big.py").read_text() == "VERSION = '1'\n"
    package.data = package.data.replace(b"VERSION", b"vERSION")
    user.gapcrate(
        "build", "big", code=4, says="big.py: its stored data does not match its checksum"
    )


def test_a_wrong_record_is_named_and_rewritten(user, registry):
    record = "x.py,sha256=AAAA,1\r\ngone.py,sha256=BBBB,2\r\nx-1.dist-info/RECORD,,\r\n"
    registry.add(
        wheel("x", "1", files={"x.py": "", "unlisted.py": "", "x-1.dist-info/RECORD": record})
    )
    prefix = user.install(user.build("x", says="x 1: its RECORD is wrong about 'x.py' and 1 more"))
    rows = (prefix / SITE / "x-1.dist-info/RECORD").read_text()
    assert "\nx.py,sha256=47DEQpj8HBSa-_TImW-5JCeuQeRkm5NMpJWZG3hSuFU,0\n" in rows
    assert ("unlisted.py" in rows, "gone.py" in rows) == (True, False)


def test_a_later_minor_wheel_version_gives_a_warning(user, registry):
    registry.add(wheel("x", "1", files={"x-1.dist-info/WHEEL": "Wheel-Version: 1.9\n"}))
    user.build("x", says="warning: x 1: its Wheel-Version is 1.9")


def test_a_later_major_metadata_version_is_refused(user, registry):
    metadata = metadata_text("x", "1").replace("2.1", "3.0")
    registry.add(wheel("x", "1", files={"x-1.dist-info/METADATA": metadata}))
    user.gapcrate("build", "x", code=4, says="its Metadata-Version is 3.0")


def test_old_names_and_rare_codecs(user, registry):
    package = wheel("odd", "1", files={"odd/QQQQ.txt": "x", "odd/data\\y.txt": "y"})
    data = io.BytesIO(package.data)
    with zipfile.ZipFile(data, "a") as archive:
        archive.writestr("odd/bzip2.txt", "b" * 999, zipfile.ZIP_BZIP2)
        archive.writestr("odd/lzma.txt", "l" * 999, zipfile.ZIP_LZMA)
    old_name = "说明".encode("gbk")
    registry.add(replace(package, data=data.getvalue().replace(b"QQQQ", old_name)))
    for options in ([], ["--compact"]):
        folder = (
            user.install(user.build("odd", *options), prefix=f"env{len(options)}") / SITE / "odd"
        )
        assert (folder / f"{old_name.decode('cp437')}.txt").read_text() == "x"
        assert (folder / "data/y.txt").read_text() == "y"
        assert (folder / "bzip2.txt").read_text() == "b" * 999
        assert (folder / "lzma.txt").read_text() == "l" * 999


def test_pips_script_is_named_for_the_targets_python(user, registry):
    scripts = "[console_scripts]\npip = pip:main\npip3 = pip:main\npip3.10 = pip:main\n"
    registry.add(wheel("pip", "23.2", entry_points=scripts))
    folder = user.install(user.build("pip")) / "bin"
    assert sorted(path.name for path in folder.glob("pip*")) == ["pip", "pip3", "pip3.9"]
