"""The Ansible role, with this machine as its host. slow/test_workstations.py has a room of them."""

import json
import random
import re

import pytest

from support.ansible import Controller
from support.packages import wheel
from support.trees import tree

BROKEN = {"app/__init__.py": "raise ImportError('a bad release')"}
BIG = random.Random(1).randbytes(3 << 20)


@pytest.fixture
def host(user):
    """All that the role may write to, but for the user's trust store and cache."""
    folder = user.home / "host 主机"
    (folder / "work").mkdir(parents=True)
    return folder


@pytest.fixture
def prefix(host):
    return host / "my 环境"


@pytest.fixture
def room(user, registry, host, prefix):
    registry.add(wheel("big", "1", files={"big/__init__.py": "", "big/data": BIG}))
    registry.add(wheel("app", "1"), wheel("app", "2"), wheel("app", "3", files=BROKEN))
    return Controller(
        user,
        {"pc": {"ansible_connection": "local"}},
        gapcrate_prefix=prefix,
        gapcrate_pubkey=user.key,
        gapcrate_work_dir=host / "work",
        gapcrate_bin_dir=host / "bin",
    )


def build(user, version, *options, **keys):
    recipe = user.recipe(name="lab", serial=version, pip=["big", f"app=={version}"], **keys)
    name = f'the "lab\'s" 包/v[{version}] (*).tar.zst'
    (user.home / name).parent.mkdir(exist_ok=True)
    user.build(recipe, "-o", name, *options)
    return name


def trusted(user):
    return [
        key["pubkey"] for key in json.loads(user.unpack("trust", "list", "--json").stdout)["keys"]
    ]


def test_install_update_and_roll_back(user, room, host, prefix):
    first = build(user, 1, "--split", "3M")
    empty, keys = tree(host), trusted(user)
    predicted = room.install(f"{first}.002", "--check").changed
    assert (tree(host), trusted(user)) == (empty, keys)

    assert room.install(f"{first}.002").changed == predicted == {"pc": 4}
    user.run(host / "bin/gapcrate-unpack", "verify", prefix, "--pubkey", user.key)
    assert trusted(user) == [*keys, user.key.read_text().splitlines()[1]]
    assert list((host / "work").iterdir()) == []

    installed = tree(host)
    again = room.install(first)
    assert again.changed == {"pc": 0}
    assert "Copy the bundle" not in again.text

    update = build(user, 2, "--since", first)
    assert room.install(update, "--check").changed == {"pc": 1}
    assert tree(host) == installed
    assert room.install(update).changed == {"pc": 1}
    assert (prefix / user.site / "app-2.dist-info").exists()

    updated = tree(prefix)
    failure = room.install(build(user, 3, "--since", update), code=2).failures["pc"]
    assert "(rolled back)" in failure
    assert "a bad release" in failure
    assert tree(prefix) == updated
    assert list((host / "work").iterdir()) == []


def test_a_first_installation_that_fails_leaves_nothing(user, room, host):
    bundle = build(user, 3)
    before, keys = tree(host), trusted(user)
    assert "(uninstalled)" in room.install(bundle, code=2).failures["pc"]
    assert (tree(host), trusted(user)) == (before, keys)


def test_what_this_run_did_not_install_is_not_rolled_back(user, room, prefix):
    user.install(build(user, 1), prefix=prefix)
    broken = build(user, 3)
    user.install(broken, "--replace", prefix=prefix)
    outcome = room.install(broken, code=2)
    assert re.search(r"\(unchanged\).*a bad release", outcome.failures["pc"])
    assert outcome.changed == {"pc": 0}
    assert (prefix / user.site / "app-3.dist-info").exists()


def test_bad_variables_are_named_and_stop_no_other_batch(user, room, host):
    bundle = build(user, 1)
    wrong = {
        "prefix": "relative",
        "pubkey": user.key.with_suffix(".key"),
        "bundle": "missing.tar.zst",
        "unpacker": "missing",
        "work_dir": "/nonexistent",
    }
    local = room.hosts["pc"]
    room.hosts = {name: {f"gapcrate_{name}": value, **local} for name, value in wrong.items()}
    before = tree(host)
    outcome = room.install(bundle, "-e", "gapcrate_batch=2", code=2)
    assert [name for name in wrong if f"gapcrate_{name}" not in outcome.failures[name]] == []
    assert wrong["pubkey"].read_text().splitlines()[1] not in outcome.text
    assert tree(host) == before
