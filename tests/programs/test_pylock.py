"""pylock.toml (PEP 751), and a pyproject.toml's dependencies."""

import pytest

from support.packages import python, sdist, wheel
from support.registry import Registry

ALPHA = wheel("alpha", "1.0", ["unlisted"], requires_python=">=3")
WINDOWS = wheel("alpha", "1.0", tag="py3-none-win_amd64")
DEV, DOCS = wheel("dev", "1"), wheel("docs", "1")


@pytest.fixture
def origin():
    with Registry(ALPHA, WINDOWS, DEV, DOCS) as server:
        yield server


@pytest.fixture
def text(origin):
    def file(package):
        url = f"{origin.url}/f/{package.file}"
        hashes = f'hashes = {{sha256 = "{package.sha256}"}}'
        return f'{{ url = "{url}", upload-time = 2024-01-02T03:04:05Z, {hashes} }}'

    return f"""\
# 锁定文件
lock-version = "1.0"
created-by = 'a "tool"'
requires-python = ">= 3.8, < 3.10"
environments = ["sys_platform == 'linux'", "sys_platform == 'darwin'"]
default-groups = ['dev']

[[packages]]
name = "Alpha"
version = "1.0"
wheels = [
    {file(WINDOWS)},  # not ours
    {file(ALPHA)},
]

[[packages]]
name = "dev"
marker = "'dev' in dependency_groups and 'x' not in extras"
[[packages.wheels]]
url = '''{origin.url}/f/{DEV.file}'''
[packages.wheels.hashes]
sha256 = "{DEV.sha256}"

[[packages]]
name = "docs"
marker = "'de' in dependency_groups or sys_platform == \\"win32\\""
wheels = [{file(DOCS)}]

[tool.other]
a.b = [[1, 2.5e3], {{c = true}}]
"""


def test_a_pylock_gives_its_very_files(user, registry, origin, text):
    registry.add(python("3.12.0"), wheel("alpha", "1.0", files={"other.py": ""}), wheel("dev", "2"))
    lock = user.lock(user.write("pylock.toml", text))
    assert lock["stack"]["python"] == "3.9.1"
    assert [p["sha256"] for p in lock["packages"][1:]] == [ALPHA.sha256, DEV.sha256]
    user.build("pylock.toml")
    assert origin.asked_for(ALPHA.file)


def test_a_mirror_is_asked_first(user, registry, origin, text):
    registry.add(ALPHA, DEV)
    user.build(user.write("pylock.toml", text))
    assert origin.requests == []


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gbk"])
def test_it_gives_one_lock_however_it_is_saved(user, text, encoding):
    saved = text.replace("\n", " \r\n  ").encode(encoding)
    assert user.lock(user.write("a/pylock.toml", saved)) == user.lock(
        user.write("pylock.toml", text)
    )


def test_its_conditions_hold_for_the_target(user, text):
    path = user.write("pylock.toml", text)
    user.gapcrate(
        "lock", path, "--wheels-only", "--python", "3.11", code=3, says="line 4 allows only"
    )
    user.gapcrate(
        "lock", path, "--wheels-only", "--platform", "win-64", code=3, says="line 5 allows only"
    )


@pytest.mark.parametrize(
    ("old", "new", "says"),
    [
        ('"1.0"\ncreated', '"2.0"\ncreated', ["line 2", "lock-version 1"]),
        ('name = "Alpha"', 'name = "Alpha', ["line 9", "quote is not closed"]),
        ('name = "Alpha"', 'name = "Alpha"\nname = "b"', ["line 10", "given twice"]),
        ('name = "Alpha"', 'path = "C:\\Users"', ["line 9", "single quotes"]),
        ('name = "Alpha"', "", ["line 8", "no name"]),
        ("},  # not ours", "}", ["line 13", "comma"]),
        ("\nsha256", "\nmd5", ["line 16", "SHA-256"]),
        ("[[1, 2.5e3]", "[" * 100, ["line 30", "limit of 64"]),
    ],
)
def test_a_bad_line_is_named(user, text, old, new, says):
    path = user.write("pylock.toml", text.replace(old, new))
    user.gapcrate("lock", path, code=2, says=["pylock.toml", *says])


def test_a_supplied_wheel_replaces_a_locked_source(user):
    locked, supplied = sdist("tint", "1.1"), wheel("tint", "1.1")
    user.write(locked.file, locked.data)
    entry = f'sdist = {{ path = "{locked.file}", hashes = {{ sha256 = "{locked.sha256}" }} }}'
    path = user.write(
        "pylock.toml",
        f'lock-version = "1.0"\n[[packages]]\nname = "tint"\nversion = "1.1"\n{entry}\n',
    )
    user.gapcrate("build", path, "--no-build", code=3, says="tint 1.1 is published only as source")
    assert list(user.home.glob("*.zst")) == []
    user.write(f"wheels/{supplied.file}", supplied.data)
    lock = user.lock(path, "-f", "wheels")
    assert lock["packages"][1]["sha256"] == supplied.sha256
    assert lock["notes"] == [f"{supplied.file} replaces the locked source of tint 1.1"]


def test_a_projects_dependencies(user, registry):
    registry.add(DEV)
    path = user.write("pyproject.toml", '[project]\nname = "p"\ndependencies = [\n"dev>=1",\n]\n')
    assert user.pins(path) == {"dev": "1"}
    user.gapcrate(
        "lock", user.write("other.toml", "[tool.other]\n"), code=2, says="export a pylock.toml"
    )
