"""Each package's own GPU code, against the target's card and driver."""

import json

import pytest

from support.binaries import pe
from support.driver import K80, RTX_3090
from support.gpu_code import LZ4, ZSTD, container, gpu_library, with_section
from support.packages import conda, wheel
from support.sources import OWN_SERIES, source

SPEC = "python 3.9 + boost"
GTX_1080 = ("--gpu", "GTX 1080", "--driver", "550.54")
AMPERE = ("--gpu", "RTX 3090", "--driver", "550.54")


def boost(version, code):
    return wheel("boost", version, files={"boost/__init__.py": "", "boost/libboost.so": code})


def manifest_of(user, *arguments, **options):
    return json.loads(user.unpack("info", user.build(*arguments, **options), "--json").stdout)


def gpu_packages(user, *arguments, **options):
    return manifest_of(user, *arguments, **options)["stack"]["gpu"]["packages"]


@pytest.mark.parametrize(
    ("targets", "card", "driver", "outcome"),
    [
        ("sm_80", "8.6", "550.54", "fits"),
        ("sm_86", "8.0", "550.54", "no kernels"),
        ("sm_75", "8.6", "550.54", "no kernels"),
        ("sm_75 compute_75", "8.6", "550.54", "first start"),
        ("sm_75 compute_75", "8.6", "530.30", "no kernels"),
        ("compute_80", "7.5", "550.54", "no kernels"),
        ("sm_120a", "12.0", "580.95", "fits"),
        ("sm_120a compute_120a", "12.1", "580.95", "no kernels"),
        ("sm_100f", "10.3", "580.95", "fits"),
        ("compute_100f", "12.0", "580.95", "no kernels"),
        ("sm_86", "8.6", "470.82", "driver 470.82 is too old for boost 1"),
    ],
)
def test_which_code_runs_where(user, registry, targets, card, driver, outcome):
    registry.add(boost("1", gpu_library(targets)))
    code = 0 if outcome in ("fits", "first start") else 3
    said = user.gapcrate("build", SPEC, "--gpu", card, "--driver", driver, code=code).stderr
    assert "warning" not in said if outcome == "fits" else outcome in said


@pytest.mark.parametrize(
    ("cuda", "compression"), [("10.1", 0), ("11.8", LZ4), ("12.9", ZSTD), ("13.0", ZSTD)]
)
def test_a_cuda_that_is_linked_in_is_read_from_the_code(user, registry, cuda, compression):
    registry.add(boost("1", with_section(container("sm_75", cuda, compression))))
    (package,) = gpu_packages(user, SPEC)
    assert (package["name"], package["cuda"], package["kernels"]) == ("boost", cuda, ["7.5"])


def test_a_card_needs_more_than_a_stray_container_and_less_than_all(user, registry):
    code = container("sm_86") * 20 + container("sm_90") * 180 + container("sm_70") + container("")
    registry.add(boost("1", with_section(code)))
    assert gpu_packages(user, SPEC)[0]["kernels"] == ["8.6", "9.0"]


def test_a_package_is_judged_by_its_largest_code_and_not_by_the_linkers_input(user, registry):
    files = {
        "boost/a_helper.so": gpu_library("sm_90"),
        "boost/main.so": gpu_library("sm_70 sm_86"),
        "boost/input.so": with_section(container("sm_50") * 9, name="__nv_relfatbin"),
    }
    registry.add(wheel("boost", "1", files=files))
    assert gpu_packages(user, SPEC, *AMPERE)[0]["kernels"] == ["7.0", "8.6"]


def test_a_library_for_each_cuda_needs_only_one_that_fits(user, registry):
    files = {
        "boost/lib_cuda118.so": gpu_library("sm_60", "11.8"),
        "boost/lib_cuda130.so": gpu_library("sm_75 sm_86 sm_90", "13.0"),
    }
    registry.add(wheel("boost", "1", files=files))
    assert gpu_packages(user, SPEC, *GTX_1080)[0]["cuda"] == "11.8"


@pytest.mark.parametrize("platform", ["win-64"])
def test_a_dll_has_padding_between_its_containers(user, registry):
    code = container("sm_75") + bytes(24) + container("sm_90")
    registry.add(wheel("boost", "1", files={"boost/boost.dll": pe(gpu_code=code)}))
    says = "boost 1 has no kernels for GTX 1080 (compute capability 6.1), only for 7.5, 9.0"
    user.gapcrate("build", SPEC, *GTX_1080, code=3, says=says)


@pytest.fixture
def releases(registry):
    """Only the first two have code for a GTX 1080, and the third has none at all."""
    old, new = gpu_library("sm_60 sm_86"), gpu_library("sm_75 sm_86")
    registry.add(boost("1", old), boost("2", old), boost("3", b""), boost("4", new))


@pytest.mark.usefixtures("releases")
class TestGoingBack:
    def test_the_newest_release_that_fits_is_taken(self, user):
        (package,) = gpu_packages(user, SPEC, *GTX_1080, says="so an older release is used")
        assert package["version"] == "2"
        assert gpu_packages(user, SPEC, *AMPERE)[0]["version"] == "4"

    def test_a_pin_stays(self, user):
        says = ["boost 4 has no kernels", "--cpu-only boost"]
        user.gapcrate("build", f"{SPEC}==4", *GTX_1080, code=3, says=says)
        assert list(user.home.glob("*.tar.zst")) == []

    def test_a_lock_stays(self, user):
        user.gapcrate("lock", SPEC, *GTX_1080, "-o", "a.json", says="`build` also checks")
        user.gapcrate("build", "a.json", code=3, says=["boost 4", "A lock never changes"])

    def test_five_releases_are_tried_at_most(self, user, registry):
        registry.add(*(boost(str(n), gpu_library("sm_75")) for n in (5, 6, 7)))
        assert gpu_packages(user, SPEC, *GTX_1080)[0]["version"] == "2"
        registry.add(boost("8", gpu_library("sm_75")))
        user.gapcrate("build", SPEC, *GTX_1080, code=3, says="none fits: 7, 6, 5, 4, 3")

    def test_cpu_only_takes_the_newest_and_expects_no_gpu(self, user, machine):
        recipe = user.recipe(stack=SPEC, **{"cpu-only": ["boost"]})
        for arguments in ([recipe], [SPEC, "--cpu-only", "Boost"]):
            assert user.pins(*arguments, *GTX_1080) == {"boost": "4"}
            bundle = user.build(*arguments, *GTX_1080)
        machine.driver(cards=[K80])
        user.unpack("doctor", user.install(bundle))

    def test_a_dependency_is_only_warned_about_and_the_target_hears_of_it(self, user, registry):
        registry.add(wheel("app", "1", ["boost"]))
        says = "boost 4 has no kernels"
        bundle = user.build("python 3.9 + app", *GTX_1080, says=says)
        assert says in user.unpack("info", bundle).stdout
        assert says in user.unpack("doctor", user.install(bundle, says=says)).stderr


def test_condas_packages_are_judged_too(user, registry):
    for version, targets in [("1", "sm_60"), ("2", "sm_75")]:
        registry.add(conda("sim", version, files={"lib/libsim.so": gpu_library(targets)}))
    assert gpu_packages(user, "python 3.9 + conda:sim", *GTX_1080)[0]["version"] == "1"


def test_with_no_card_named_install_and_doctor_check_the_real_one(user, registry, machine):
    registry.add(boost("1", gpu_library("sm_86")))
    bundle = user.build(SPEC)
    prefix = user.install(bundle, prefix="no card")
    user.unpack("doctor", prefix)
    machine.driver("550.54", [K80])
    user.install(bundle, code=3, says="boost 1 has no kernels for Tesla K80")
    user.unpack("doctor", prefix, code=3, says="boost 1 has no kernels")
    machine.driver("550.54", [RTX_3090])
    user.install(bundle)


def test_a_source_package_without_its_cuda_parts_is_not_passed_off(user, registry):
    registry.add(source("ops", "1", more={"csrc/kernel.cu": ""}))
    registry.add(source("plain", "1", more={"examples/kernel.cu": ""}))
    options = ("--wheels-only", "--python", OWN_SERIES)
    says = "ops 1 was built from source without its CUDA parts"
    user.gapcrate("build", "pip:ops", *options, *AMPERE, code=3, says=says)
    user.build("pip:ops", *options, says=says)
    assert manifest_of(user, "pip:plain", *options, *AMPERE)["warnings"] == []
