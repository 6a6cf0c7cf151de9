"""Real packages that install without an error and then fail, unless the builder steps in."""

import re

import pytest

AMPERE = ("--gpu", "RTX 3090", "--driver", "550.54")


def versions(lock):
    return {package["name"]: package["version"] for package in lock["packages"]}


def test_xgboost_for_an_old_card_and_driver(server, mirror):
    target = ("--gpu", "GTX 1080", "--driver", "470.82")
    info = server.build("xgboost", *target, says="so an older release is used")
    (code,) = info["stack"]["gpu"]["packages"]
    assert code["cuda"].startswith("11.")
    assert "6.0" in code["kernels"]
    server.install()
    assert server.python("import xgboost; print(xgboost.build_info()['USE_CUDA'])") == "True\n"

    cuobjdump = mirror.store.tools("cuda-cuobjdump=12.9") / "cuobjdump"
    library = next(server.root.glob("env/lib/python3*/site-packages/xgboost/lib/libxgboost.so"))
    for option, key in [("--list-elf", "kernels"), ("--list-ptx", "ptx")]:
        listed = re.findall(
            r"sm_(\d+)(\d)\.", server.builder.run(cuobjdump, option, library).stdout
        )
        assert set(code[key]) == set(map(".".join, listed))


def test_onnxruntime_gets_the_cuda_that_the_driver_runs(server):
    pins = versions(server.builder.lock("onnxruntime-gpu", *AMPERE))
    assert pins["nvidia-cublas-cu12"].startswith("12.")
    assert pins["nvidia-cudnn-cu12"].startswith("9.")


def test_cupy_for_another_cuda_is_refused(server):
    server.builder.gapcrate("build", "cupy-cuda12x + CUDA 11.8", code=3, says="cupy-cuda11x")


def test_condas_pytorch_for_a_card_is_a_gpu_build(server):
    lock = server.builder.lock("conda:pytorch", *AMPERE)
    assert "cuda" in next(p["file"] for p in lock["packages"] if p["name"] == "pytorch")
    assert lock["stack"]["cuda"] >= "11.1"


@pytest.mark.parametrize(("more", "says"), [("", "added numpy<2"), ("numpy", "limited to numpy<2")])
def test_faiss_gets_numpy_1(server, more, says):
    server.build(f"faiss-gpu==1.7.2 {more}", "--glibc", "2.28", says=says)
    server.install()
    code = "import faiss, numpy; i = faiss.IndexFlatL2(2); i.add(numpy.eye(2, dtype='f'))"
    assert server.python(f"{code}; print(i.ntotal)") == "2\n"


@pytest.mark.parametrize("sqlite", ["sqlite", "sqlite=3.32.3"])
def test_sqlite3_imports_beside_any_sqlite(server, sqlite):
    server.build(f"python 3.12 + conda:{sqlite}")
    server.install()
    code = "import sqlite3; print(sqlite3.connect(':memory:').execute('select 1').fetchone())"
    assert server.python(code) == "(1,)\n"


def test_opencv_gets_libgl(server):
    assert server.build("opencv-python", says="libgl")["warnings"] == []
    server.install()
    assert server.failed_layers(code=0) == {}
    code = "import cv2, numpy; print(cv2.resize(numpy.ones((2, 2)), (3, 3)).sum())"
    assert server.python(code) == "9.0\n"
