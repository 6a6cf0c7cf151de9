"""No false alarms: varied real stacks build, and work in a root that has only glibc."""

import json

import pytest

from real.bare_server import bare_server
from real.mirror import Mirror
from support.user import ROOT

AMPERE = ("--gpu", "RTX 3090", "--driver", "550.54")
NEWER = ("--glibc", "2.28")
WARNINGS_MAX = 2
# A name, the arguments of `build`, and Python that must run.
STACKS = [
    (
        "science",
        ["numpy + scipy + pandas + matplotlib + scikit-learn"],
        "import sklearn.svm, matplotlib.pyplot",
    ),
    (
        "science-conda",
        ["conda:scipy + conda:pandas + conda:h5py + conda:netcdf4"],
        "import scipy.linalg, netCDF4",
    ),
    ("numba", ["numba + sympy + statsmodels"], "import numba; assert numba.njit(lambda: 1)() == 1"),
    (
        "tables",
        ["polars + pyarrow + duckdb", *NEWER],
        "import pyarrow.parquet, duckdb; duckdb.sql('select 1')",
    ),
    ("boosting", ["lightgbm + catboost"], "import lightgbm, catboost"),
    ("vision", ["scikit-image + opencv-contrib-python + imageio"], "import cv2, skimage.filters"),
    (
        "vision-conda",
        ["conda:pillow + conda:graphviz + conda:pygraphviz"],
        "import pygraphviz as g; assert g.AGraph('graph {a}').draw(format='png', prog='dot')",
    ),
    (
        "geo",
        ["geopandas + rasterio + cartopy", *NEWER],
        "import rasterio, cartopy.crs as c; c.Mercator()",
    ),
    (
        "geo-conda",
        ["conda:gdal + conda:pyproj"],
        "from osgeo import osr; assert osr.SpatialReference().ImportFromEPSG(4326) == 0",
    ),
    ("audio", ["librosa + soundfile", *NEWER], "import soundfile, librosa.feature"),
    (
        "video",
        ["av + conda:ffmpeg"],
        "import av, subprocess; subprocess.run(['ffmpeg', '-version'], check=True)",
    ),
    (
        "mpi",
        ["conda:mpi4py + conda:mpich"],
        "from mpi4py import MPI; assert MPI.COMM_WORLD.size == 1",
    ),
    ("jupyter", ["jupyterlab + ipywidgets"], "import jupyterlab, zmq, ipykernel"),
    (
        "chemistry",
        ["rdkit + ase + biopython", *NEWER],
        "from rdkit import Chem; assert Chem.MolFromSmiles('CC')",
    ),
    (
        "text",
        ["transformers + sentencepiece + spacy", *NEWER],
        "import spacy, tokenizers; spacy.blank('en')('a')",
    ),
    (
        "web",
        ["fastapi + uvicorn + psycopg2-binary + lxml + cryptography"],
        "import psycopg2, lxml.etree",
    ),
    (
        "qt",
        ["pyqt5 + pyqtgraph"],
        "from PyQt5 import QtWidgets as q; q.QApplication(['', '-platform', 'offscreen'])",
    ),
    ("astronomy", ["astropy + xarray + h5py + dask"], "import astropy.io.fits, h5py"),
    ("onnx", ["onnx + onnxruntime", *NEWER], "import onnxruntime"),
    ("torch-cpu", ["torch-cpu + torchvision"], "import torch, torchvision.ops"),
    (
        "jax-cpu",
        ["jax + flax", "--cpu-only", "jax"],
        "import jax.numpy as n; assert n.ones(2).sum() == 2",
    ),
    ("first-try", [ROOT / "recipes/first-try-cpu.yaml"], "import tensorflow"),
]
LOADS_CUDA = "assert '/env/' in next(l for l in open('/proc/self/maps') if 'libcublas' in l)"
GPU_STACKS = [
    (
        "example",
        [ROOT / "recipes/tf-gpu-2.0-cuda10.1-cudnn7.6.yaml"],
        f"import tensorflow; {LOADS_CUDA}",
    ),
    (
        "tf-2.16-torch-2.3",
        ["tf 2.16 + torch 2.3", *AMPERE],
        f"import tensorflow, torch; {LOADS_CUDA}",
    ),
    (
        "cupy",
        ["cupy-cuda12x", *AMPERE],
        f"import cupy; assert cupy.cuda.nvrtc.getVersion()[0] == 12; {LOADS_CUDA}",
    ),
    ("onnxruntime-gpu", ["onnxruntime-gpu", *AMPERE], f"import onnxruntime; {LOADS_CUDA}"),
    (
        "conda-pytorch",
        ["conda:pytorch", *AMPERE],
        f"import torch; assert torch.version.cuda; {LOADS_CUDA}",
    ),
]


def each(stacks):
    cases = [pytest.param(*rest, id=name) for name, *rest in stacks]
    return pytest.mark.parametrize(("arguments", "code"), cases)


@pytest.fixture
def server():
    with Mirror() as mirror, bare_server(mirror) as bare:
        yield bare


def build_and_install(server, *arguments):
    warnings = server.build(*arguments)["warnings"]
    print(json.dumps(warnings, indent=1))
    assert len(warnings) <= WARNINGS_MAX
    server.install()


@each(STACKS)
def test_for_the_cpu(server, arguments, code):
    build_and_install(server, *arguments)
    assert server.failed_layers(code=0) == {}
    server.python(code)


@each(GPU_STACKS)
def test_for_the_gpu_only_the_card_is_missing(server, arguments, code):
    build_and_install(server, *arguments)
    assert set(server.failed_layers(code=3)) <= {"card", "framework"}
    server.python(code)


def test_r(server):
    text = "dependencies: [r-base, r-data.table]"
    build_and_install(server, server.builder.write("environment.yml", text))
    assert server.failed_layers(code=0) == {}
    code = "library(data.table); cat(data.table(a=1:3)[, sum(a)])"
    assert server.run("/gapcrate-unpack", "run", "/env", "Rscript", "-e", code).stdout == "6"
