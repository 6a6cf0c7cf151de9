"""A named card or CUDA gives GPU builds with their CUDA, whichever package needs it."""

import pytest

from support.binaries import calling, offering
from support.gpu_code import gpu_library
from support.packages import conda, python, wheel

AMPERE = ("--gpu", "RTX 3090", "--driver", "550.54")
EXTRAS = ["cublas", "cudart", "cufft", "cupti", "curand", "cusolver", "cusparse", "nvcc", "nvrtc"]
LOADS = "import ctypes\nRESULT = ctypes.CDLL(__path__[0] + '/provider.so').call()\n"


def cublas(major):
    return offering(f"libcublas.so.{major}", "cublasCreate", result=major)


@pytest.fixture
def nvidia_wheels(registry):
    for version in ("11.8.0", "12.4.1", "12.9.1", "13.0.1"):
        major = version[:2]
        needs = [f"nvidia-{part}-cu{major}=={version}" for part in ("cuda-runtime", "cublas")]
        files = {f"nvidia/cublas/lib/libcublas.so.{major}": cublas(major)}
        registry.add(
            wheel("cuda-toolkit", version, needs, extras=[*EXTRAS, "nvjitlink"]),
            wheel(f"nvidia-cuda-runtime-cu{major}", version),
            wheel(f"nvidia-cublas-cu{major}", version, files=files),
        )
    registry.add(*(wheel("nvidia-cudnn-cu12", version) for version in ("9.10.2", "9.12.0")))


def importing_cublas(name, version, major):
    provider = calling("cublasCreate", cublas(major))
    return wheel(name, version, files={"ops/__init__.py": LOADS, "ops/provider.so": provider})


@pytest.mark.usefixtures("nvidia_wheels")
class TestWheelsThatNeedCuda:
    @pytest.mark.parametrize("name", ["cupy-cuda12x", "not-in-the-catalog"])
    def test_they_get_the_cuda_of_the_driver_and_find_it(self, user, registry, name):
        registry.add(importing_cublas(name, "1", 12))
        bundle = user.build(f"python 3.9 + {name}", *AMPERE, says=f"added CUDA 12.4, which {name}")
        code = "import ops; print(ops.RESULT, open('/proc/self/maps').read())"
        prefix = user.install(bundle)
        result, maps = user.run(prefix / "bin/python", "-c", code).stdout.split(maxsplit=1)
        assert result == "12"
        assert f"{prefix}/{user.site}/nvidia/cublas/lib/libcublas.so.12" in maps

    def test_lock_goes_back_for_the_driver_and_keeps_cudnn_to_the_card(self, user, registry):
        registry.add(*(wheel("onnxruntime-gpu", version) for version in ("1.26.0", "1.32.0")))
        pins = user.pins("python 3.9 + onnxruntime-gpu", "--gpu", "GTX 1080", "--driver", "550.54")
        assert (pins["onnxruntime-gpu"], pins["nvidia-cudnn-cu12"]) == ("1.26.0", "9.10.2")

    def test_another_cuda_is_refused_with_the_project_that_fits(self, user, registry):
        registry.add(wheel("cupy-cuda12x", "13.6.0"), conda("cudatoolkit", "11.8.0"))
        says = ["needs CUDA 12, and the bundle has CUDA 11.8", "cupy-cuda11x"]
        user.gapcrate("lock", "python 3.9 + cupy-cuda12x + CUDA 11.8", code=3, says=says)

    def test_a_default_glibc_is_no_obstacle(self, user, registry):
        registry.add(wheel("onnxruntime-gpu", "1.26.0", tag="py3-none-manylinux_2_28_x86_64"))
        assert user.lock("python 3.9 + onnxruntime-gpu")["target"]["glibc"] == "2.28"
        user.gapcrate("lock", "python 3.9 + onnxruntime-gpu", "--glibc", "2.17", code=3)

    def test_cpu_only_adds_nothing(self, user, registry):
        registry.add(wheel("onnxruntime-gpu", "1.26.0"))
        pins = user.pins("python 3.9 + onnxruntime-gpu", "--cpu-only", "onnxruntime-gpu")
        assert list(pins) == ["onnxruntime-gpu"]


def test_a_wheel_from_elsewhere_is_judged_by_its_bytes_alone(user):
    own = wheel("xgboost", "3.5.0", files={"xgboost.so": gpu_library("sm_86", "11.8")})
    folder = user.write(f"wheels/{own.file}", own.data).parent
    user.build("python 3.9 + xgboost", "--find-links", folder, *AMPERE)


def test_cuda_that_cannot_be_had_is_a_refusal(user, registry):
    registry.add(wheel("cupy-cuda12x", "13.6.0"))
    user.gapcrate("lock", "python 3.9 + cupy-cuda12x", code=3, says="which the bundle lacks")


def test_the_default_glibc_does_not_cost_the_gpu_but_a_named_one_stays(user, registry):
    tags = ("py3-none-manylinux2014_x86_64", "py3-none-manylinux_2_28_x86_64")
    registry.add(*(wheel("xgboost", "2.1.4", tag=tag) for tag in tags))
    lock = user.lock("python 3.9 + xgboost", *AMPERE, says="must have glibc 2.28")
    assert lock["packages"][-1]["file"].endswith("2_28_x86_64.whl")
    says = "has GPU code only in its wheel for glibc 2.28"
    user.gapcrate("lock", "python 3.9 + xgboost", *AMPERE, "--glibc", "2.17", code=3, says=says)


def build_of(lock, name):
    return next(p["record"]["build"] for p in lock["packages"] if p["name"] == name)


@pytest.fixture
def condas_pytorch(registry):
    """The GPU build needs another Python and a later glibc."""
    needs = ["python 3.10.*", "__glibc >=2.28", "cuda-version >=12,<13"]
    registry.add(
        python("3.10.1"),
        conda("cuda-version", "12.4"),
        conda("pytorch", "2.5.1", ["python 3.9.*"], build="cpu_mkl_py39"),
        conda("pytorch", "2.5.1", ["python 3.10.*"], build="cpu_mkl_py310"),
        conda("pytorch", "2.4.1", needs, build="cuda120_py310"),
    )


@pytest.mark.usefixtures("condas_pytorch")
class TestCondasBuilds:
    def test_a_card_selects_the_gpu_build(self, user):
        lock = user.lock("conda:pytorch", *AMPERE)
        assert (build_of(lock, "pytorch"), lock["stack"]["cuda"]) == ("cuda120_py310", "12.4")
        assert lock["stack"]["gpu"]["driver_floor"] == "525.60.13"

    @pytest.mark.parametrize("named", [("--python", "3.9"), ("--glibc", "2.17")])
    def test_what_is_named_stays_and_no_cpu_build_slips_in(self, user, named):
        user.gapcrate("lock", "conda:pytorch", *AMPERE, *named, code=3, says="is a CPU build")

    def test_a_request_for_the_cpu_stays(self, user):
        for arguments in (["conda:pytorch=*=cpu*"], ["conda:pytorch", "--cpu-only", "pytorch"]):
            assert build_of(user.lock(*arguments, *AMPERE), "pytorch").startswith("cpu")

    def test_torch_cpu_does_without_pytorchs_index(self, user, registry):
        registry.add(wheel("torch", "2.5.1"))
        lock = user.lock("torch-cpu 2.5 + python 3.10", says="taken from conda")
        assert build_of(lock, "pytorch") == "cpu_mkl_py310"
        assert "torch" not in [package["name"] for package in lock["packages"]]


def test_caps_apply_to_condas_frameworks(user, registry):
    registry.add(conda("pytorch", "1.13.1", ["python", "numpy"], build="cpu"))
    registry.add(conda("numpy", "1.26.4"), conda("numpy", "2.0.2"))
    assert user.pins("python 3.9 + conda:pytorch")["numpy"] == "1.26.4"


@pytest.mark.usefixtures("gpu_stack")
def test_a_framework_that_comes_as_a_dependency_gets_its_cuda_and_caps(user, registry):
    registry.add(wheel("hub", "1", ["tensorflow-gpu<2.1"]))
    pins = user.pins("python 3.7 + hub", says="TensorFlow comes as a dependency")
    assert (pins["cudatoolkit"], pins["protobuf"]) == ("10.0.130", "3.20.3")
    user.gapcrate("lock", "python 3.7 + hub", *AMPERE, code=3, says="--cpu-only tensorflow")
    assert "cudatoolkit" not in user.pins("python 3.7 + hub", *AMPERE, "--cpu-only", "tensorflow")


@pytest.mark.parametrize(("project", "version"), [("tensorflow", "2.16.2"), ("jax", "0.6.2")])
def test_one_whose_cuda_cannot_be_had_is_not_left_on_the_cpu(user, registry, project, version):
    registry.add(python("3.11.1"), wheel("jaxlib", version), wheel("hub", "1", [project]))
    registry.add(wheel(project, version, ["jaxlib"] * (project == "jax")))
    user.gapcrate("lock", "python 3.11 + hub", *AMPERE, code=3, says=f"--cpu-only {project}")


def test_tensorflow_shares_pytorchs_cuda(user, registry):
    tensorflows = ["nvidia-cublas-cu12==12.3.4.1; extra == 'and-cuda'"]
    torchs = {"nvidia-cublas-cu12": "12.1.3.1", "nvidia-cuda-runtime-cu12": "12.1.105"}
    registry.add(
        python("3.11.1"),
        wheel("tensorflow", "2.16.2", tensorflows, extras=["and-cuda"]),
        wheel("torch", "2.3.1", [f"{name}=={version}" for name, version in torchs.items()]),
        *(wheel(name, version) for name, version in torchs.items()),
        wheel("nvidia-cublas-cu12", "12.3.4.1"),
        wheel("nvidia-cuda-nvcc-cu12", "12.1.105"),
    )
    pins = user.pins("tf 2.16 + torch 2.3 + python 3.11", *AMPERE, says="one set of them")
    assert pins["nvidia-cublas-cu12"] == "12.1.3.1"


@pytest.mark.parametrize(
    ("spec", "card", "says"),
    [
        ("tf 2.16 + torch 2.6", "A100", '"tf 2.16 + torch 2.3"'),
        ("tf 2.20 + torch 1.12", "RTX 5090", "RTX 5090"),
        ("torch 2.3 + CUDA 12.1", "NVIDIA H20", "Floating point exception"),
        ("torch", "AMD Radeon RX 7900 XTX", "not one of NVIDIA's cards"),
        ("torch", "昇腾 910B", "not one of NVIDIA's cards"),
    ],
)
def test_plan_refuses(user, spec, card, says):
    user.gapcrate("plan", spec, "--gpu", card, code=3, says=says)


def test_the_h20s_fault_is_no_other_cards_or_cudas(user):
    user.gapcrate("plan", "torch 2.3 + CUDA 12.1", "--gpu", "H200")
    user.gapcrate("plan", "torch 2.6 + CUDA 12.4", "--gpu", "H20")
