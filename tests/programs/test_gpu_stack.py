"""The example, on stand-ins for TensorFlow and CUDA."""

import json
from pathlib import Path

import pytest

from support import cuda
from support.cuda import EXAMPLE, OPENED_BY_TF_2_0
from support.packages import wheel

pytestmark = pytest.mark.usefixtures("gpu_stack")
OPEN_LIBRARIES = Path(cuda.__file__).with_name("open_libraries.py")


def test_the_example_gets_both_toolkits_and_a_note(user):
    says = ["libcudart.so.10.0", "PREFIX/cuda", " kB", '"tf-gpu 2.1 + CUDA 10.1 + cuDNN 7.6"']
    lock = user.lock(EXAMPLE, says=[*says, "gast 0.2.2", "protobuf<3.21"])
    assert sorted((p.get("into", ""), p["file"]) for p in lock["packages"]) == [
        ("", "cudatoolkit-10.0.130-0.conda"),
        ("", "cudnn-7.6.5-cuda10.0.conda"),
        ("", "gast-0.2.2-0.conda"),
        ("", "libgcc-12-0.conda"),
        ("", "numpy-1.18.5-py3-none-any.whl"),
        ("", "protobuf-3.20.3-py3-none-any.whl"),
        ("", "python-3.7.12-0_cpython.conda"),
        ("", "tensorflow_gpu-2.0.4-py3-none-any.whl"),
        ("cuda", "cudatoolkit-10.1.243-0.conda"),
        ("cuda", "libgcc-12-0.conda"),
    ]
    assert (lock["stack"]["cuda"], lock["stack"]["extra_cuda"]) == ("10.0", "10.1")


def test_strict_refuses_the_example(user, registry):
    user.gapcrate("build", EXAMPLE, "--strict", code=3, says='"tf-gpu 2.0 + CUDA 10.0 + cuDNN 7.6"')
    assert registry.requests == []


def test_a_matching_spec_gets_one_toolkit(user):
    lock = user.lock("tf-gpu 2.1 + CUDA 10.1 + cuDNN 7.6", "--strict")
    assert [p["version"] for p in lock["packages"] if p["name"] == "cudatoolkit"] == ["10.1.243"]


def test_an_old_driver_rules_a_toolkit_out(user):
    says = ["__cuda >=10.1", "--driver"]
    user.gapcrate("lock", "conda:cudatoolkit=10.1", "--driver", "410.48", code=3, says=says)


def test_tensorflow_among_the_requirements_is_still_the_framework(user):
    pins = user.pins(user.recipe(pip=["tensorflow==2.0.0"]), says="is called tensorflow-gpu")
    assert (pins["tensorflow-gpu"], pins["cudatoolkit"]) == ("2.0.0", "10.0.130")
    assert user.pins("tf-gpu <2.1")["tensorflow-gpu"] == "2.0.4"


def test_a_specifier_that_only_pip_can_read(user):
    assert user.pins(user.recipe(pip=["tensorflow-gpu===2.0.0"]))["tensorflow-gpu"] == "2.0.0"


def test_a_range_takes_the_release_that_fits_the_rest(user):
    lock = user.lock("tensorflow-gpu>=2.0 + python 3.7 + CUDA 10.0", "--strict")
    assert lock["stack"]["framework"] == "tensorflow-gpu 2.0.4"


def test_a_marker_on_tensorflow_is_judged_for_the_target(user):
    lines = ["tensorflow-gpu==2.0.0; sys_platform == 'linux'", "tensorflow==2.10; os_name == 'nt'"]
    assert user.lock(user.recipe(pip=lines))["stack"]["cuda"] == "10.0"


def test_tensorflow_as_a_dependency(user, registry):
    registry.add(
        *(
            wheel("tensorflow", v, files={"tensorflow.py": "CPU"})
            for v in ("2.0.0", "2.0.4", "2.11.0")
        )
    )
    registry.add(wheel("detector", "1", ["tensorflow"]))
    user.lock("detector", says=["run on the CPU", 'add "tf-gpu 2.11"'])
    assert user.pins("tf-gpu==2.0.0 + detector")["tensorflow"] == "2.0.0"
    prefix = user.install(
        user.build("tf-gpu 2.0 + detector", says="The copy from tensorflow-gpu 2.0.4 is installed")
    )
    assert (prefix / "lib/python3.7/site-packages/tensorflow.py").read_text() == ""


def test_newer_releases_get_cuda_from_nvidias_wheels(user, registry):
    names = ["cudart.so.12", "nvJitLink.so.12", "cublasLt.so.12", "cublas.so.12", "cufft.so.11"]
    names += ["curand.so.10", "cusparse.so.12", "cusolver.so.11"]

    def nvidia(project, version, libraries):
        files = {f"nvidia/lib/lib{name}": cuda.library(f"lib{name}") for name in libraries}
        return wheel(f"nvidia-{project}-cu12", version, files=files)

    needs = [f"nvidia-{part}-cu12; extra == 'and-cuda'" for part in ("cuda-runtime", "cudnn")]
    registry.add(wheel("tensorflow", "2.20.0", needs))
    registry.add(nvidia("cuda-runtime", "12.9.79", names), nvidia("cudnn", "9.10", ["cudnn.so.9"]))
    prefix = user.install(user.build("tf 2.20", says="CUDA 12.9, cuDNN 9.10"))
    extension = user.write("opener.so", cuda.runpath_extension())
    result = user.run(
        prefix / "bin/python", OPEN_LIBRARIES, extension, "tensorflow", "libcudnn.so.9"
    )
    assert json.loads(result.stdout)["libcudnn.so.9"].startswith(
        f"{prefix}/lib/python3.9/site-packages/nvidia"
    )


def test_a_cap_gives_way_to_the_user(user):
    assert user.pins("tf-gpu 2.0 + protobuf>=3")["protobuf"] == "3.20.3"
    pins = user.pins("tf-gpu 2.0 + protobuf>=4", says="outside the catalog's limit protobuf<3.21")
    assert pins["protobuf"] == "4.21.0"


def test_a_toolkit_that_lacks_a_library_does_not_build(user, registry):
    registry.add(cuda.toolkit("10.0.131", cuda.CUDA_10_0[:-1]))
    user.gapcrate("build", EXAMPLE, code=3, says="no package has libcusparse.so.10.0")
    assert list(user.home.glob("*.tar.zst")) == []


def test_the_framework_finds_cuda_without_activation(user):
    prefix = user.install(user.build(EXAMPLE), prefix="my env", says=cuda.NOTICE)
    extension = user.write("opener.so", cuda.runpath_extension())

    def opened(module, **variables):
        command = [prefix / "bin/python", OPEN_LIBRARIES, extension, module, *OPENED_BY_TF_2_0]
        return json.loads(user.run(*command, env=variables).stdout)

    ours = {name: str(prefix / "lib" / name) for name in OPENED_BY_TF_2_0}
    assert opened("tensorflow") == ours
    assert opened("numpy") == dict.fromkeys(ours)
    decoy = user.write("stale/libcublas.so.10.0", cuda.library("libcublas.so.10.0"))
    assert opened("tensorflow", LD_LIBRARY_PATH=decoy.parent) == ours

    (prefix / "lib/libcudnn.so.7.1").unlink()
    user.run(prefix / "bin/python", "-c", "import tensorflow", says=["WARNING", "libcudnn.so.7"])


def test_the_second_toolkit_has_a_folder_of_its_own(user):
    prefix = user.install(user.build(EXAMPLE))
    assert (prefix / "lib/libdevice.10.bc").read_text() == "10.0.130"
    assert (prefix / "cuda/lib/libdevice.10.bc").read_text() == "10.1.243"
    assert (prefix / "cuda/lib/where").read_text() == f"{prefix}/cuda/lib"
    assert not (prefix / "lib/libcudart.so.10.1").exists()
    assert user.unpack("run", prefix, "printenv", "CUDA_HOME").stdout == f"{prefix}/cuda\n"
    user.unpack("verify", prefix)
