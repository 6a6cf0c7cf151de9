"""What `install` makes of the machine's driver, cards and CPU, with a mock driver."""

import pytest

from support.cuda import EXAMPLE
from support.driver import K80, MISMATCH, NOT_RUNNING, RTX_3090, V100
from support.forge import forge

NEEDS = {
    "driver": "520.61.05",
    "driver_floor": "450.80.02",
    "kernels": ["6.0", "7.0"],
    "kernels_confirmed": True,
}


@pytest.fixture
def bundle(user):
    return forge(user, [], stack={"cuda": "11.8", "gpu": NEEDS})


def installed(user, bundle, *options):
    return user.unpack("install", bundle, "--prefix", "env", "--pubkey", user.key, *options)


def test_a_fit_machine_gets_no_warning_and_is_sent_to_the_doctor(user, machine, bundle):
    machine.driver("580.65.06", [V100])
    result = installed(user, bundle)
    assert "warning" not in result.stderr
    assert f"doctor {user.home / 'env'}" in result.stdout


@pytest.mark.parametrize(
    ("driver", "cards", "reasons"),
    [
        ("418.87.00", [V100], ["418.87.00 is too old", "450.80.02"]),
        ("535.104.05", [RTX_3090], ["no kernels for NVIDIA GeForce RTX 3090"]),
        ("470.82.01", [K80, RTX_3090], ["Tesla K80", "RTX 3090"]),
        ("418.87.00", [K80], ["too old for CUDA 11.8", "Tesla K80"]),
    ],
)
def test_an_unfit_machine_is_refused_unless_forced(user, machine, bundle, driver, cards, reasons):
    machine.driver(driver, cards)
    for options in ([], ["--dry-run"]):
        assert not user.install(bundle, *options, code=3, says=[*reasons, "--force"]).exists()
    assert user.install(bundle, "--force", says=["warning", *reasons]).exists()


def test_the_kernel_shows_an_old_driver_without_nvidia_smi(user, machine, bundle):
    machine.module("418.87.00", [V100])
    user.install(bundle, code=3, says="418.87.00 is too old")


@pytest.mark.parametrize(
    ("arrange", "warning"),
    [
        (lambda machine: machine, "no NVIDIA card"),
        (lambda machine: machine.module("418.87.00", []), "no NVIDIA card"),
        (lambda machine: machine.pci().failing(NOT_RUNNING), "no NVIDIA driver"),
        (lambda machine: machine.module("418.87.00", [V100]).failing(MISMATCH), "reboot"),
        (
            lambda machine: machine.driver("470.82.01", [V100]),
            "older than the driver that came with CUDA 11.8",
        ),
        (lambda machine: machine.driver(cards=[RTX_3090, V100]), "CUDA_VISIBLE_DEVICES"),
        (lambda machine: machine.module(cards=[("NVIDIA X1", None)]), "cannot tell whether"),
    ],
)
def test_a_doubt_only_warns(user, machine, bundle, arrange, warning):
    arrange(machine)
    assert user.install(bundle, says=["warning", warning]).exists()


def test_a_recalled_capability_refuses_only_once_the_driver_confirms_it(user, machine, bundle):
    cards = [("NVIDIA A10G", "8.6")]
    machine.driver("470.82.01", cards)
    user.install(bundle, "--dry-run", says="no kernels for NVIDIA A10G")
    machine.driver("535.104.05", cards)
    user.install(bundle, code=3, says="no kernels for NVIDIA A10G")


def test_a_cpu_bundle_asks_nothing_of_the_gpu(user, machine):
    machine.driver("340.29", [K80])
    result = installed(user, user.build("python"))
    assert machine.calls() == []
    assert "warning" not in result.stderr
    assert "doctor" not in result.stdout


def test_cpu_features(user, machine):
    bundle = forge(user, [], needs={"disk_bytes": 1, "files": 1, "cpu_features": ["sse2", "avx"]})
    user.install(bundle, "--dry-run")  # what cannot be read is not refused
    machine.cpu("fpu sse2 avx_vnni")
    user.install(bundle, code=3, says="CPU lacks avx,")
    user.install(bundle, "--force", prefix="forced", says="CPU lacks avx,")
    machine.cpu("fpu sse2 avx")
    user.install(bundle)


@pytest.mark.usefixtures("gpu_stack")
def test_a_bundle_built_for_a_probe_installs_there_and_not_on_an_older_driver(user, machine):
    machine.driver("418.87.00", [V100], cuda="10.1")
    user.unpack("probe", "-o", "machine.json")
    bundle = user.build(EXAMPLE, "--target", "machine.json")
    assert "warning" not in installed(user, bundle).stderr
    machine.driver("396.26", [V100], cuda=None)
    user.install(bundle, prefix="other", code=3, says="396.26 is too old for CUDA 10.0")
