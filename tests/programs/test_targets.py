"""One stack for several machines."""

import json

import pytest

from support.driver import K80, RTX_3090, V100
from support.packages import wheel

H100 = ("NVIDIA H100 80GB HBM3", "9.0")


@pytest.fixture
def probe(user, machine):
    def write(name, driver=None, card=None, **changes):
        if driver:
            machine.driver(driver, cards=[card], cuda=None)
        path = user.write(f"room/{name}", "")
        user.unpack("probe", "-o", path)
        path.write_text(json.dumps({**json.loads(path.read_text()), **changes}))
        return path

    return write


def plan(user, spec, *targets, **options):
    words = [word for target in targets for word in ("--target", target)]
    return json.loads(user.gapcrate("plan", spec, *words, "--json", **options).stdout)


def test_the_stack_fits_the_most_limited_machine(user, probe):
    new, old = probe("new.json", "580.65.06", RTX_3090), probe("old.json", "470.82.01", V100)
    stacks = [plan(user, "torch", *t)["framework"] for t in ([new], [old], [new, old], ["room"])]
    assert stacks[0] != stacks[1] == stacks[2] == stacks[3]


def test_every_machines_card_must_work(user, probe):
    fine = probe("v100.json", "535.104.05", V100)
    probe("ws-07.json", "535.104.05", H100)
    plan(user, "torch 1.12", fine)
    said = user.gapcrate("plan", "torch 1.12", "--target", "room", code=3, says="on ws-07,").stderr
    assert "on v100" not in said
    recipe = user.recipe(stack="torch 1.12", target="room")
    user.gapcrate("plan", recipe, "--driver", "550.54", code=3, says="on ws-07,")


def test_when_nothing_fits_all_the_machines_are_named(user, probe):
    probe("kepler.json", "418.87.01", K80)
    probe("fine.json", "535.104.05", RTX_3090)
    said = user.gapcrate("plan", "torch 2.3", "--target", "room", code=3, says="kepler").stderr
    assert "fine" not in said


def test_wheels_fit_the_oldest_glibc(user, registry, probe):
    for version, glibc in [("1", "2_17"), ("2", "2_28")]:
        registry.add(wheel("app", version, tag=f"py3-none-manylinux_{glibc}_x86_64"))
    probe("rocky.json", glibc="2.28")
    old = probe("centos.json", glibc="2.17")
    old.rename(old.with_name("centos.JSON.txt"))
    user.write("room/README.md", "not a probe")
    assert user.pins("app", "--target", "room") == {"app": "1"}
    assert user.pins(user.recipe(pip=["app"], target="room")) == {"app": "1"}
    user.gapcrate("lock", "app==2", "--target", "room", code=3, says="oldest glibc: centos")


def test_bad_folders(user, probe):
    user.write("empty/notes.txt", "")
    user.gapcrate("plan", "torch", "--target", "empty", code=2, says="has no .json file")
    probe("a.json")
    other = probe("b.json", platform="win-64", glibc=None)
    user.gapcrate("plan", "torch", "--target", "room", code=3, says="one bundle for each platform")
    other.write_text("{")
    user.gapcrate("plan", "torch", "--target", "room", code=2, says="b.json")
