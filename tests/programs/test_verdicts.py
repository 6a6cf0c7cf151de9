"""`lock` and `build` apply the verdict that `plan` shows, on stand-ins for the frameworks."""

import pytest

from support import cuda
from support.packages import conda, python, wheel
from support.registry import Registry

CUDA_11 = ["libcudart.so.11.0", "libcublasLt.so.11", "libcublas.so.11", "libcufft.so.10"]
CUDA_11 += ["libcurand.so.10", "libcusparse.so.11"]


@pytest.fixture
def pytorch(registry):
    registry.add(python("3.11.9"), wheel("numpy", "1.26.4"), wheel("numpy", "2.1.0"))
    for torch, vision, runtime in [
        ("2.0.1", "0.15.2", "nvidia-cuda-runtime-cu11==11.7.99"),
        ("2.3.1", "0.18.1", "nvidia-cuda-runtime-cu12==12.1.105"),
        ("2.12.1", "0.27.1", "nvidia-cuda-runtime==13.0.96"),
    ]:
        registry.add(wheel("torch", torch, ["numpy", f"{runtime}; os_name == 'posix'"]))
        registry.add(wheel("torchvision", vision, [f"torch=={torch}"]), wheel(*runtime.split("==")))
    registry.add(wheel("detector", "1", ["torch"]), wheel("old-detector", "1", ["torch<2.1"]))


@pytest.fixture
def variants():
    releases = [("torch", "2.3.0"), ("torch", "2.3.1"), ("torchvision", "0.18.1")]
    labels = ["cpu", "cu118", "cu121"]
    wheels = [wheel(name, f"{version}+{label}") for name, version in releases for label in labels]
    with Registry(*wheels) as server:
        yield server.index


def stack(user, *arguments, **options):
    found = user.lock(*arguments, "--upgrade", **options)["stack"]
    return found["framework"], found["cuda"]


@pytest.mark.usefixtures("pytorch")
def test_pytorch_is_the_newest_that_the_target_runs(user):
    assert stack(user, "torch") == ("torch 2.12.1", "13.0")
    assert stack(user, "torch", "--gpu", "V100") == ("torch 2.3.1", "12.1")
    assert stack(user, "torch + CUDA 12.1") == ("torch 2.3.1", "12.1")
    says = "older than the driver that came with CUDA 11.7"
    assert stack(user, "torchvision", "--driver", "470.82", says=says) == ("torch 2.0.1", "11.7")


@pytest.mark.usefixtures("pytorch")
def test_the_lock_records_what_the_wheel_needs(user):
    lock = user.lock("torch 2.3 + CUDA 12.1")
    assert lock["name"] == "torch-2.3-cuda12.1"
    assert (lock["stack"]["gpu"]["driver_floor"], lock["stack"]["libraries"]) == ("525.60.13", [])
    assert "8.6" in lock["stack"]["gpu"]["kernels"]
    assert [p["name"] for p in lock["packages"] if p["kind"] == "conda"] == ["python"]


@pytest.mark.usefixtures("pytorch")
def test_another_package_may_choose_the_release_which_then_gets_its_caps(user):
    for spec in ("torch + old-detector", "old-detector"):
        pins = user.pins(spec)
        assert (pins["torch"], pins["numpy"]) == ("2.0.1", "1.26.4")
        assert user.lock(spec)["target"]["glibc"] == "2.17"


@pytest.mark.usefixtures("pytorch")
def test_a_companion_that_names_no_pytorch_is_still_paired(user, registry):
    registry.add(*(wheel("torchaudio", version) for version in ("2.0.2", "2.3.1", "2.11.0")))
    assert user.pins("torch 2.3 + torchaudio")["torchaudio"] == "2.3.1"
    assert user.pins("old-detector + torchaudio")["torchaudio"] == "2.0.2"


@pytest.mark.usefixtures("pytorch")
def test_pytorch_as_a_dependency_is_fitted_to_the_target(user):
    assert stack(user, "detector") == ("torch 2.12.1", "13.0")
    assert stack(user, "detector", "--driver", "535.104.05") == ("torch 2.3.1", "12.1")
    user.gapcrate("lock", "old-detector", "--gpu", "RTX 5090", code=3, says="torch")


@pytest.mark.usefixtures("pytorch")
def test_a_variant_comes_with_its_companions(user, variants):
    spec = "torch 2.3 + CUDA 11.8 + torchvision"
    user.gapcrate("lock", spec, code=3, says=["ends in /cu118", "--extra-index-url"])
    pins = user.pins(spec, "--extra-index-url", variants)
    assert (pins["torch"], pins["torchvision"]) == ("2.3.1+cu118", "0.18.1+cu118")
    assert stack(user, "torch-cpu 2.3", "--extra-index-url", variants) == ("torch 2.3.1+cpu", None)


@pytest.mark.usefixtures("pytorch")
def test_a_label_on_one_of_them_holds_for_all(user, variants):
    for spec in ("torch==2.3.1+cu118 + torchvision", "torch==2.3.1 + torchvision==0.18.1+cu118"):
        pins = user.pins(spec, "--extra-index-url", variants)
        assert (pins["torch"], pins["torchvision"]) == ("2.3.1+cu118", "0.18.1+cu118")


@pytest.mark.usefixtures("pytorch")
def test_an_index_with_cpu_wheels_is_noticed(user):
    with Registry(wheel("torch", "2.3.1+cpu")) as cpu:
        index = ["--extra-index-url", cpu.index]
        user.gapcrate("lock", "torch-gpu 2.3", *index, code=3, says="gave torch 2.3.1+cpu")
        assert stack(user, "torch 2.3", *index, says="CPU build")[1] is None


@pytest.mark.usefixtures("pytorch")
def test_releases_before_the_catalog_stay_open(user, registry):
    registry.add(wheel("torch", "1.6.0"), wheel("torch", "1.7.1"))
    registry.add(
        wheel("torchvision", "0.7.0", ["torch==1.6.0"]), wheel("torchvision", "0.2.2", ["torch"])
    )
    for spec in ("torch<1.7", "torch<1.8 + torchvision==0.7.0", "torch + torchvision==0.7.0"):
        lock = user.lock(spec, "--upgrade")
        assert (lock["stack"]["framework"], lock["target"]["glibc"]) == ("torch 1.6.0", "2.17")
    assert user.pins("torch==1.7.1 + torchvision==0.2.2")["torchvision"] == "0.2.2"


def test_jax_as_a_dependency_is_not_left_on_the_cpu_unasked(user, registry):
    registry.add(wheel("flax", "1", ["jaxlib"]), wheel("jaxlib", "0.6.2"))
    user.gapcrate("lock", "flax", "--gpu", "A100", code=3, says="it would run on the CPU")
    user.lock("flax", "--gpu", "A100", "--cpu-only", "jax")


def test_conda_supplies_cuda_where_the_extra_cannot_be_met(user, registry):
    parts = ["cuda-cudart", "cuda-cupti", "cuda-nvrtc", "cuda-nvcc-tools", "libcublas", "libcufft"]
    parts += ["libcurand", "libcusolver", "libcusparse", "libnvjitlink", "cuda-version"]
    registry.add(conda("cudnn", "8.9.7"), *(conda(name, "12.2") for name in parts))
    registry.add(wheel("tensorflow", "2.15.0", ["tensorrt-libs; extra == 'and-cuda'"]))
    assert user.pins("tensorflow==2.15.0")["cuda-version"] == "12.2"


@pytest.mark.usefixtures("pytorch")
def test_windows_never_gets_the_cpu_wheel_in_silence(user, variants):
    windows = ["--platform", "win-64", "--wheels-only", "--python", "3.11"]
    assert stack(user, "torch 2.3", *windows, says="CPU build") == ("torch 2.3.1", None)
    assert stack(user, "detector", *windows, says="CPU build")[1] is None
    windows += ["--gpu", "RTX 4060"]
    user.gapcrate("lock", "torch 2.3", *windows, code=3, says="ends in /cu121")
    assert stack(user, "torch 2.3", *windows, "--extra-index-url", variants)[1] == "12.1"


def test_jax_gets_its_plugin_and_a_cudnn_for_the_card(user, registry):
    registry.add(python("3.11.9"), wheel("jax", "0.6.2", ["plugin; extra == 'cuda12'"]))
    registry.add(wheel("plugin", "1", ["nvidia-cuda-runtime-cu12", "nvidia-cudnn-cu12"]))
    registry.add(wheel("nvidia-cuda-runtime-cu12", "12.9.79"))
    registry.add(wheel("nvidia-cudnn-cu12", "9.10.2"), wheel("nvidia-cudnn-cu12", "9.14.0"))
    assert stack(user, "jax", says="CPU build") == ("jax 0.6.2", None)
    newest = user.lock("jax-gpu")["stack"]
    assert (newest["cuda"], newest["cudnn"], newest["gpu"]["oldest_card"]) == (
        "12.9",
        "9.14.0",
        "7.5",
    )
    assert user.pins("jax 0.6", "--gpu", "V100")["nvidia-cudnn-cu12"] == "9.10.2"
    registry.add(wheel("jax", "0.5.3"))
    user.gapcrate("lock", "jax-gpu 0.5", code=3, says="brings no CUDA")


def test_an_unknown_release_still_builds(user, registry):
    registry.add(wheel("torch", "3.7.0", ["nvidia-cuda-runtime-cu12"]))
    registry.add(wheel("nvidia-cuda-runtime-cu12", "12.9.79"))
    assert user.build("torch 3.7", says="the catalog lacks PyTorch 3.7").exists()
    user.gapcrate("lock", "torch 3.7", "--driver", "470.82", code=3, says="too old for CUDA 12.9")


@pytest.mark.usefixtures("gpu_stack")
def test_build_refuses_before_it_asks_for_anything(user, registry):
    user.gapcrate(
        "build", "tf-gpu 2.0", "--gpu", "RTX 3090", code=3, says='"tf-gpu 2.4 + CUDA 11.0'
    )
    user.gapcrate("build", "tf-gpu 2.1", "--driver", "410.48", code=3, says="needs 418.39")
    user.gapcrate("build", "tf-nightly-gpu 2.5.0-dev20201121", code=3, says='"tf-gpu 2.5')
    assert registry.requests == []


@pytest.mark.usefixtures("gpu_stack")
def test_a_lock_is_judged_for_another_target(user):
    user.gapcrate("lock", "tf-gpu 2.0", "-o", "tf.json")
    user.gapcrate("plan", "tf.json", "--gpu", "V100", "--driver", "450.80.02", "--glibc", "2.31")
    for command in ("plan", "build"):
        user.gapcrate(command, "tf.json", "--gpu", "RTX 3090", code=3, says="too new")


def test_tensorflow_2_4_gets_the_real_cusolver_10_and_ptxas(user, registry):
    registry.add(conda("libgcc", "12"), python("3.8.20"), wheel("tensorflow", "2.4.4"))
    registry.add(cuda.toolkit("11.0.3", [*CUDA_11, "libcusolver.so.10"]))
    registry.add(cuda.toolkit("11.1.1", [*CUDA_11, "libcusolver.so.11"]))
    registry.add(conda("cudnn", "8.0.5", ["cudatoolkit 11.0.*"]))
    lock = user.lock("tf 2.4 + CUDA 11.1", says="ptxas, which XLA runs, is not bundled")
    toolkits = {p.get("into"): p["version"] for p in lock["packages"] if p["name"] == "cudatoolkit"}
    assert toolkits == {None: "11.0.3", "cuda": "11.1.1"}
    assert "libcusolver.so.10" in lock["stack"]["libraries"]
    registry.add(wheel("nvidia-cuda-nvcc-cu11", "11.8.89"))
    assert user.pins("tf 2.4")["nvidia-cuda-nvcc-cu11"] == "11.8.89"


def test_a_driver_of_the_same_family_does_not_rule_the_toolkit_out(user, registry):
    registry.add(conda("libgcc", "12"), wheel("tensorflow", "2.6.5"), cuda.toolkit("11.2.2", []))
    registry.add(conda("cudnn", "8.1.0"))
    assert (
        stack(
            user,
            "tf 2.6",
            "--driver",
            "450.80.02",
            says="older than the driver that came with CUDA 11.2",
        )[1]
        == "11.2"
    )
