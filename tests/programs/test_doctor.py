"""`doctor PREFIX`, with a mock driver and stand-in frameworks: each layer fails in turn."""

import json

import pytest

from support import cuda, patient
from support.driver import K80, MISMATCH, RTX_3090, V100
from support.packages import conda, wheel

TENSORFLOW, PYTORCH, JAX = (
    "tf-gpu 2.0",
    "torch 2.3 + CUDA 12.1 + python 3.11",
    "jax 0.6 + CUDA 12 + python 3.11",
)
LAYERS = ["card", "driver", "python", "libraries", "versions", "surroundings", "framework"]
LAYERS += ["cpu", "gpu", "packages"]


class Report(dict):
    """The layers by name."""

    def __init__(self, result):
        self.whole, self.error = json.loads(result.stdout), result.stderr
        super().__init__((layer["name"], layer) for layer in self.whole["layers"])

    def having(self, status):
        return [name for name, layer in self.items() if layer["status"] == status]


@pytest.fixture
def install(user, registry):
    registry.add(*patient.packages())
    return lambda spec=TENSORFLOW: user.install(user.build(spec), prefix="my 环境")


@pytest.fixture
def doctor(user):
    def examine(*arguments, code=3, **variables):
        return Report(user.unpack("doctor", *arguments, "--json", code=code, env=variables))

    return examine


@pytest.fixture
def with_gpu(user, machine, install):
    def prepare(spec=TENSORFLOW):
        prefix = install(spec)
        machine.driver(cards=[V100])
        user.env["STAND_IN_GPU"] = V100[0]
        return prefix

    return prepare


def test_a_working_gpu(user, with_gpu, doctor):
    prefix = with_gpu()
    report = doctor(prefix, code=0)
    assert report.having("ok") == LAYERS
    assert (report.whole["ok"], report.whole["computed_on_gpu"]) == (True, True)
    ours = {name: str((prefix / "lib" / name).resolve()) for name in cuda.OPENED_BY_TF_2_0}
    assert report["libraries"]["facts"]["paths"] == ours
    assert report["versions"]["summary"] == "CUDA 10.0, cuDNN 7.6.5"
    assert report["framework"]["facts"]["gpus"] == [V100[0]]
    assert report["gpu"]["facts"]["convolution"]["seconds"] > 0
    shown = " ".join(user.gapcrate("doctor", prefix).stdout.split())
    assert '"CUDA Version: 12.2" is only the newest CUDA' in shown
    assert "libcudnn.so.7: PREFIX/lib/libcudnn.so.7" in shown
    assert "times the CPU's speed" in shown
    assert shown.endswith("The GPU works.")
    assert user.unpack("doctor", prefix, "--quiet").stdout == ""


def test_without_a_prefix_it_takes_the_active_one_or_checks_the_machine(user, with_gpu, doctor):
    assert doctor().having("failed") == ["card"]
    prefix = with_gpu()
    assert list(doctor(code=0, CONDA_PREFIX=user.home)) == ["card", "driver"]
    program = user.programs / "gapcrate-unpack"
    assert "The GPU works." in user.unpack("run", prefix, program, "doctor").stdout
    with user.write("empty", "").open() as empty:
        assert "nothing was computed" in user.unpack("doctor", stdin=empty).stdout


def test_with_no_gpu_the_other_layers_are_still_checked(install, doctor):
    prefix = install()
    report = doctor(prefix)
    assert report.having("failed") == ["card", "framework"]
    assert report.having("skipped") == ["driver", "gpu"]
    assert (report.whole["first_failure"], report.whole["computed_on_gpu"]) == ("card", False)
    assert "THE GPU CANNOT BE USED" in report.error

    (prefix / "lib/libcufft.so.10.0.1").unlink()
    report = doctor(prefix)
    assert report["libraries"]["facts"]["not_loaded"] == ["libcufft.so.10.0"]
    assert "missing from the prefix: lib/libcufft.so.10.0," in report.error


def test_a_bundle_for_the_cpu_passes_on_the_cpu(user, machine, install, doctor):
    prefix = install("tf-cpu 2.0")
    assert user.unpack("doctor", prefix).stdout.endswith("It works, on the CPU.\n")
    assert doctor(prefix, STAND_IN_FAULT="cpu-conv:wrong").having("failed") == ["cpu"]
    machine.driver()
    report = doctor(prefix, code=0, STAND_IN_GPU="unused")
    assert "goes unused" in report["card"]["summary"]
    assert not report.whole["computed_on_gpu"]


def test_a_bundle_with_no_framework(install, doctor):
    report = doctor(install("six + python 3.11"), code=0)
    assert report.having("ok") == ["python", "surroundings", "packages"]


@pytest.mark.parametrize(
    ("driver", "card", "layer", "says"),
    [
        ("390.48", V100, "driver", "driver 390.48 is too old for CUDA 10.0"),
        ("535.104.05", RTX_3090, "card", "RTX 3090"),
    ],
)
def test_an_unfit_machine_is_not_computed_on(with_gpu, machine, doctor, driver, card, layer, says):
    prefix = with_gpu()
    machine.driver(driver, [card])
    report = doctor(prefix, STAND_IN_FAULT="devices:crash")
    assert report.having("failed") == [layer]
    assert (report["cpu"]["status"], report["gpu"]["status"]) == ("ok", "skipped")
    assert says in report.error
    assert "--target" in report.whole["error"]["hint"]


def test_one_unfit_card_among_others_is_a_warning(with_gpu, machine, doctor):
    prefix = with_gpu()
    machine.driver("470.82.01", [K80, RTX_3090])
    assert "CUDA_VISIBLE_DEVICES" in doctor(prefix, code=0)["card"]["fix"]


def test_a_broken_driver(install, machine, doctor):
    prefix = install()
    machine.failing(MISMATCH)
    report = doctor(prefix)
    assert report.whole["first_failure"] == "driver"
    assert "hint: reboot" in report.error


def test_a_gpu_that_works_without_nvidia_smi(install, doctor):
    assert doctor(install(), code=0, STAND_IN_GPU="T4").having("warning") == ["card"]


def test_a_python_that_does_not_start(with_gpu, doctor):
    prefix = with_gpu()
    report = doctor(prefix, PYTHONHOME="/nowhere")
    assert report.having("failed") == ["python"]
    assert "Unset PYTHONHOME" in report.error
    (prefix / "bin/python").unlink()
    assert "No such file" in doctor(prefix)["python"]["summary"]


def test_a_framework_that_was_removed(with_gpu, doctor):
    prefix = with_gpu()
    next(prefix.rglob("tensorflow.py")).unlink()
    layer = doctor(prefix)["framework"]
    assert "No module named 'tensorflow'" in layer["summary"]
    assert layer["fix"].startswith("Install the bundle again")


def test_libraries_that_only_ctypes_would_find(with_gpu, doctor):
    prefix = with_gpu()
    next(prefix.glob("lib/*/site-packages/*cuda.pth")).unlink()
    report = doctor(prefix)
    assert report["libraries"]["facts"]["missing"] == []
    assert sorted(report["libraries"]["facts"]["not_loaded"]) == sorted(cuda.OPENED_BY_TF_2_0)


def test_a_truncated_library(with_gpu, doctor):
    prefix = with_gpu()
    (prefix / "lib/libcudnn.so.7").write_bytes(b"")
    assert "shorter than when installed: lib/libcudnn.so.7" in doctor(prefix).error


def test_a_replaced_cudnn(with_gpu, doctor):
    prefix = with_gpu()
    (prefix / "lib/libcudnn.so.7").write_bytes(patient.cudnn_library("libcudnn.so.7", 7402))
    report = doctor(prefix)
    assert report.having("failed") == ["versions"]
    assert "cuDNN 7.4.2 is loaded, but the bundle has 7.6.5" in report.error


def test_a_stale_cuda_warns_until_it_is_really_loaded(user, with_gpu, doctor):
    prefix = with_gpu()
    stale = user.write("old/libcublas.so.10.0", cuda.library("libcublas.so.10.0"))
    user.write("old/nvcc", "").chmod(0o755)
    path = f"{stale.parent}:{user.env['PATH']}"
    report = doctor(prefix, code=0, LD_LIBRARY_PATH=stale.parent, PATH=path)
    assert report.having("warning") == ["surroundings"]
    assert str(stale.parent) in report["surroundings"]["summary"]
    assert "nvcc -V" in report["surroundings"]["details"][0]
    assert doctor(prefix, code=0, LD_LIBRARY_PATH=prefix / "lib").having("warning") == []

    unchecked = user.env["ASAN_OPTIONS"] + ":verify_asan_link_order=0"
    report = doctor(prefix, LD_PRELOAD=stale, ASAN_OPTIONS=unchecked)
    assert f"libcublas.so.10.0 loads from {stale}, not from the prefix" in report.error
    assert "from LD_PRELOAD" in report["libraries"]["fix"]


def test_packages_that_shadow_ours(user, with_gpu, doctor):
    prefix = with_gpu()
    folder = user.write("mine/six.py", "").parent
    user.write("mine/unrelated.py", "")
    user.write("random.py", "raise SystemExit('the current folder must not count')")
    report = doctor(prefix, code=0, PYTHONPATH=folder)
    assert [row["module"] for row in report["surroundings"]["facts"]["shadows"]] == ["six"]
    for numpy in (patient.FRAMEWORK, "raise ImportError('broken')"):
        user.write("mine/numpy.py", numpy)
        report = doctor(prefix, PYTHONPATH=folder)
        assert report.whole["first_failure"] == "surroundings"
        assert f"numpy in {folder} hides" in report.error


@pytest.mark.parametrize("value", ["", "-1", "1", "NoDevFiles"])
def test_cuda_visible_devices(with_gpu, doctor, value):
    report = doctor(with_gpu(), CUDA_VISIBLE_DEVICES=value)
    assert report.having("failed") == ["surroundings", "framework"]
    assert f"CUDA_VISIBLE_DEVICES is '{value}', which hides every card" in report.error


def test_falling_back_to_the_cpu_is_loud_and_explained(with_gpu, doctor):
    prefix = with_gpu()
    says = "kernel version 470.57.2 does not match DSO version 470.82.0"
    report = doctor(prefix, STAND_IN_GPU=None, STAND_IN_SAYS=says)
    assert report.having("failed") == ["framework"]
    assert report["framework"]["facts"]["cause"] == "driver-mismatch"
    assert "THE GPU CANNOT BE USED" in report.error
    details = doctor(prefix, STAND_IN_FAULT="devices:unheard of")["framework"]["details"]
    assert details == ["RuntimeError: unheard of"]
    assert "built without CUDA" in doctor(prefix, STAND_IN_GPU=None, STAND_IN_CPU_BUILD=1).error


def test_a_warning_in_the_output_is_passed_on_unless_harmless(with_gpu, doctor):
    prefix = with_gpu()
    assert doctor(prefix, code=0, STAND_IN_SAYS="Could not find TensorRT").having("ok") == LAYERS
    report = doctor(prefix, code=0, STAND_IN_SAYS="Failed to launch ptxas")
    assert "cuda-nvcc" in report["gpu"]["fix"]


@pytest.mark.parametrize(
    ("fault", "layer", "says"),
    [
        ("import:Descriptors cannot be created directly", "framework", "protobuf<3.21"),
        ("import:crash", "framework", "importing the framework failed: it crashed (Segmentation"),
        ("devices:crash", "framework", "looking for a GPU failed: it crashed"),
        ("matmul:CUDA out of memory", "gpu", "Lower the batch size"),
        ("matmul:wrong", "gpu", "the matrix product gave a wrong result"),
        ("conv:nan", "gpu", "the convolution gave a wrong result"),
        ("conv:crash", "gpu", "the convolution failed: it crashed"),
        ("conv:\x1b[2Jnews", "gpu", "RuntimeError: \\x1b[2Jnews"),
    ],
)
def test_a_failure_is_put_down_to_its_step(with_gpu, doctor, fault, layer, says):
    report = doctor(with_gpu(), STAND_IN_FAULT=fault)
    assert report.having("failed") == [layer]
    assert says in report.error


def test_a_hang_is_put_down_to_its_step(with_gpu, doctor):
    report = doctor(with_gpu(), "--timeout", 5, STAND_IN_FAULT="import:hang")
    assert "importing the framework failed: it had not finished after 5 s" in report.error
    assert "--timeout" in report["framework"]["fix"]


@pytest.mark.parametrize("spec", [PYTORCH, JAX])
def test_pytorch_and_jax(with_gpu, doctor, spec):
    prefix = with_gpu(spec)
    assert doctor(prefix, code=0).whole["computed_on_gpu"]
    assert "sees no GPU" in doctor(prefix, STAND_IN_GPU=None).error
    assert (
        "sent to the GPU, but ran on: cpu" in doctor(prefix, STAND_IN_FAULT="conv:fall back").error
    )
    next(prefix.rglob("libcudnn.so.*")).unlink()
    assert "nvidia/cudnn/lib/libcudnn.so." in doctor(prefix)["libraries"]["summary"]


def test_a_stale_cudnn_that_pytorch_prefers(user, with_gpu, doctor):
    stale = user.write("old/libcudnn.so.8", patient.cudnn_library("libcudnn.so.8", 8005))
    report = doctor(with_gpu(PYTORCH), LD_LIBRARY_PATH=stale.parent)
    assert report["versions"]["facts"] == {
        "cuda": "12.1",
        "cudnn": "8.0.5",
        "built_for_cuda": "12.1",
    }
    assert f"Remove {stale.parent} from LD_LIBRARY_PATH" in report.whole["error"]["hint"]


def test_each_package_that_was_asked_for_is_imported(user, registry, doctor):
    registry.add(
        wheel("Py-Sound", "1", ["unused"], {"sound/__init__.py": "", "tests/__init__.py": "1/0"}),
        wheel("unused", "1", files={"unused.py": "1/0"}),
        wheel("broken", "1", files={"broken.py": "import absent"}),
        wheel("crashes", "1", files={"crashes.py": "import os; os.abort()"}),
    )
    healthy = doctor(user.install(user.build("python 3.9 + py-sound")), code=0)
    assert healthy["packages"]["summary"] == "imported sound"
    prefix = user.install(user.build("python 3.9 + py-sound + broken + crashes"), prefix="ill")
    failures = doctor(prefix)["packages"]["facts"]["failures"]
    assert sorted(failures) == ["broken", "crashes"]
    assert "absent" in failures["broken"]


def test_an_environment_with_no_python_is_healthy(user, registry, doctor):
    registry.add(conda("r-base", "4.4"))
    prefix = user.install(user.build(user.write("environment.yml", "dependencies: [r-base]")))
    assert not (prefix / "bin/python").exists()
    report = doctor(prefix, code=0)
    assert report.having("failed") == report.having("warning") == []
