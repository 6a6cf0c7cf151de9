"""Choosing and checking for linux-aarch64. slow/test_release.py runs a real bundle."""

import json

import pytest

from support.binaries import elf
from support.packages import conda, wheel

ARM = "linux-aarch64"
X86, AARCH64 = (f"py3-none-manylinux2014_{cpu}" for cpu in ("x86_64", "aarch64"))


@pytest.fixture
def platform():
    return ARM


def for_arm(code):
    return code[:18] + b"\xb7" + code[19:]


@pytest.fixture
def build(user):
    """The builder's own folder has no Arm unpacker, so it gets a stand-in."""
    user.write(f"bin/{ARM}/gapcrate-unpack", "stand-in")
    user.run("cp", user.programs / "gapcrate", "bin")
    user.programs = user.home / "bin"
    return lambda *words, **options: user.gapcrate("build", *words, "--platform", ARM, **options)


def test_wheels_markers_selectors_and_conda_are_arms(user, registry):
    needs = ["neon; platform_machine == 'aarch64'", "avx; platform_machine == 'x86_64'"]
    registry.add(wheel("a", "1", needs, tag=AARCH64), wheel("a", "2", tag=X86), wheel("neon", "1"))
    registry.add(conda("armpl", "1"))
    text = "dependencies:\n- armpl # [aarch64]\n- mkl # [x86_64]\n- pip: [a]\n"
    lock = user.lock(user.write("environment.yml", text), "--platform", "arm64")
    assert {p["name"]: p.get("subdir", p["version"]) for p in lock["packages"]} == {
        **{"python": ARM, "armpl": ARM},
        **{"a": "1", "neon": "1"},
    }


def test_the_link_check_takes_only_arms_libraries_and_asks_for_no_avx(user, registry, build):
    core = for_arm(elf("libhelper.so", "ld-linux-aarch64.so.1"))
    registry.add(wheel("jaxlib", "0.6.2", files={"jaxlib/_jax.so": core}))
    registry.add(wheel("x86", "1", files={"libhelper.so": elf()}))
    registry.add(wheel("arm", "1", files={"libhelper.so": for_arm(elf())}))
    build("pip:jaxlib x86", code=3, says="no package has libhelper.so")
    result = json.loads(build("pip:jaxlib arm", "--json").stdout)
    assert result["needs"]["cpu_features"] == []
    user.install(result["bundle"], code=3, says=ARM)


@pytest.mark.parametrize(
    ("spec", "card", "cuda"),
    [("torch", "GH200", "13"), ("torch 2.3", None, None), ("jax-gpu 0.6", "GH200", "12")],
)
def test_frameworks_have_a_gpu_build_only_where_arm_has_one(user, spec, card, cuda):
    options = ["--platform", ARM, "--json", *(["--gpu", card] if card else [])]
    plan = json.loads(user.gapcrate("plan", spec, *options).stdout)
    assert (plan["cuda"] and plan["cuda"][:2]) == cuda


@pytest.mark.parametrize("spec", ["tf 2.16", "torch 2.3"])
def test_a_gpu_build_that_arm_lacks_is_refused(user, spec):
    says = f"no GPU build for {ARM}"
    user.gapcrate("plan", spec, "--platform", ARM, "--gpu", "GH200", code=3, says=says)


def test_tensorflow_for_the_cpu_has_its_plain_name(user, registry):
    registry.add(wheel("tensorflow", "2.16.2", tag=AARCH64))
    assert user.pins("tf-cpu 2.16", "--platform", ARM, "--python", "3.9") == {
        "tensorflow": "2.16.2"
    }
