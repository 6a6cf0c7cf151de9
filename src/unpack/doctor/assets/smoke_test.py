"""Tries a framework, step by step, in the Python of the prefix under examination.

Its argument is JSON: prefix, module, imports, use_gpu, libraries (names to locate) and
gpu_libraries (patterns). The state of all steps is printed before each and at the end, so that the
last line tells which one crashed or hung.
This only observes; src/unpack/doctor judges.
"""

import sys

if sys.path and sys.path[0] == "":  # the current folder may have a random.py, or a torch/
    del sys.path[0]

import ctypes
import faulthandler
import fnmatch
import functools
import importlib
import json
import os
import pkgutil
import random
import re
import site
import subprocess
import time
import traceback
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Callable, Dict, List, Optional, Tuple

MARK = "@gapcrate-doctor "
SIDE = 1024
BATCH, CHANNELS, PIXELS, FILTERS, WINDOW = 8, 16, 64, 32, 3
SAMPLES = 61
RUNS = 3
RTLD_DI_LINKMAP = 2
MODULES_MAX = 4096
IS_WINDOWS = os.name == "nt"

Facts = Dict[str, Any]
Shape = Tuple[int, ...]
Run = Callable[[], Any]


class Matmul:
    name = "matmul"
    shapes: Tuple[Shape, Shape] = ((SIDE, SIDE), (SIDE, SIDE))
    result_size = SIDE * SIDE

    def element(self, left: List[float], right: List[float], index: int) -> float:
        row, column = divmod(index, SIDE)
        return sum(left[row * SIDE + k] * right[k * SIDE + column] for k in range(SIDE))


class Convolution:
    """Channels first, with no padding."""

    name = "convolution"
    shapes: Tuple[Shape, Shape] = (
        (BATCH, CHANNELS, PIXELS, PIXELS),
        (FILTERS, CHANNELS, WINDOW, WINDOW),
    )
    side = PIXELS - WINDOW + 1
    result_size = BATCH * FILTERS * side * side

    def element(self, left: List[float], right: List[float], index: int) -> float:
        index, x = divmod(index, self.side)
        index, y = divmod(index, self.side)
        image, kernel = divmod(index, FILTERS)
        return sum(
            left[((image * CHANNELS + channel) * PIXELS + y + dy) * PIXELS + x + dx]
            * right[((kernel * CHANNELS + channel) * WINDOW + dy) * WINDOW + dx]
            for channel in range(CHANNELS)
            for dy in range(WINDOW)
            for dx in range(WINDOW)
        )


def require_device(wanted: str, actual: str) -> None:
    if (wanted == "cpu") != (actual == "cpu"):
        raise RuntimeError("it was sent to the {}, but ran on: {}".format(wanted.upper(), actual))


class Tensorflow:
    """Sessions are the same from 1.15 on, and can forbid falling back to the CPU."""

    def __init__(self) -> None:
        self.tf: Any = importlib.import_module("tensorflow")
        self.numpy: Any = importlib.import_module("numpy")

    def built_for(self) -> Tuple[bool, Optional[str]]:
        build: Facts = getattr(self.tf.sysconfig, "get_build_info", dict)()  # from 2.3 on
        cuda = re.sub(r"^64_(\d+)(\d)$", r"\1.\2", build.get("cuda_version", ""))  # on Windows
        return bool(self.tf.test.is_built_with_cuda()), cuda or None

    def gpus(self) -> List[str]:
        # Type XLA_GPU is listed even when the CUDA libraries are missing.
        listing: Any = importlib.import_module("tensorflow.python.client.device_lib")
        gpus = [gpu for gpu in listing.list_local_devices() if gpu.device_type == "GPU"]
        return [gpu.physical_device_desc.split("name: ")[-1].split(",")[0] for gpu in gpus]

    def array(self, values: List[float], shape: Shape) -> Any:
        return self.numpy.array(values, dtype="float32").reshape(shape)

    def prepare(self, task: str, device: str, left: Any, right: Any) -> Run:
        tf, v1 = self.tf, self.tf.compat.v1
        graph = tf.Graph()
        with graph.as_default(), tf.device("/device:{}:0".format(device.upper())):
            a, b = (v1.placeholder(tf.float32, array.shape) for array in (left, right))
            if task == Matmul.name:
                result = tf.matmul(a, b)
            else:  # the CPU has only channels last
                images, kernels = tf.transpose(a, [0, 2, 3, 1]), tf.transpose(b, [2, 3, 1, 0])
                result = tf.nn.conv2d(images, kernels, [1, 1, 1, 1], "VALID")
                result = tf.transpose(result, [0, 3, 1, 2])
        session = v1.Session(graph=graph, config=v1.ConfigProto(allow_soft_placement=False))
        return lambda: session.run(result, {a: left, b: right})


class Pytorch:
    def __init__(self) -> None:
        self.torch: Any = importlib.import_module("torch")

    def built_for(self) -> Tuple[bool, Optional[str]]:
        return self.torch.version.cuda is not None, self.torch.version.cuda

    def gpus(self) -> List[str]:
        cuda = self.torch.cuda
        cuda.init()  # unlike is_available, this says why not
        return [cuda.get_device_name(index) for index in range(cuda.device_count())]

    def array(self, values: List[float], shape: Shape) -> Any:
        return self.torch.tensor(values, dtype=self.torch.float32).reshape(shape)

    def prepare(self, task: str, device: str, left: Any, right: Any) -> Run:
        operation = self.torch.matmul if task == Matmul.name else self.torch.nn.functional.conv2d
        place = "cuda:0" if device == "gpu" else "cpu"

        def run() -> Any:
            result = operation(left.to(place), right.to(place))
            require_device(device, result.device.type)
            return result.cpu()

        return run


class Jax:
    def __init__(self) -> None:
        self.jax: Any = importlib.import_module("jax")
        self.numpy: Any = importlib.import_module("numpy")

    def built_for(self) -> Tuple[Optional[bool], None]:
        return None, None  # CUDA is a plugin

    def gpus(self) -> List[str]:
        return [gpu.device_kind for gpu in self.jax.devices() if gpu.platform != "cpu"]

    def array(self, values: List[float], shape: Shape) -> Any:
        return self.numpy.array(values, dtype="float32").reshape(shape)

    def prepare(self, task: str, device: str, left: Any, right: Any) -> Run:
        jax = self.jax
        place = jax.devices(device)[0]

        def run() -> Any:
            a, b = jax.device_put(left, place), jax.device_put(right, place)
            result = a @ b if task == Matmul.name else jax.lax.conv(a, b, (1, 1), "VALID")
            if hasattr(result, "devices"):  # from 0.4 on
                require_device(device, next(iter(result.devices())).platform)
            return jax.device_get(result)

        return run


FRAMEWORKS: Dict[str, Any] = {"tensorflow": Tensorflow, "torch": Pytorch, "jax": Jax}


@functools.lru_cache(maxsize=None)
def numbers(shape: Shape, seed: int) -> List[float]:
    """Exact in 32 bits, and in the shorter floats that newer cards multiply with."""
    draw = random.Random(seed).getrandbits
    return [(draw(7) - 64) / 64 for _ in range(functools.reduce(int.__mul__, shape))]


def compute(framework: Any, task: Any, device: str) -> Facts:
    """Times include the copies to and from the device. `error` is relative to plain Python's
    result, at places spread over the whole."""
    values = [numbers(shape, seed) for seed, shape in enumerate(task.shapes)]
    run = framework.prepare(task.name, device, *map(framework.array, values, task.shapes))
    seconds = []
    for _ in range(1 + RUNS):
        start = time.perf_counter()
        result = run()
        seconds.append(time.perf_counter() - start)
    stride = task.result_size // SAMPLES
    got = result.reshape(-1)[::stride].tolist()
    expected = [task.element(*values, index) for index in range(0, task.result_size, stride)]
    error = sum(abs(got[i] - value) for i, value in enumerate(expected)) / sum(map(abs, expected))
    return {
        "first_seconds": seconds[0],
        "seconds": min(seconds[1:]),
        "error": error if error < float("inf") else None,
    }


class LinkMap(ctypes.Structure):
    _fields_ = (("address", ctypes.c_size_t), ("name", ctypes.c_char_p))


def already_open(name: str) -> Optional[str]:
    """Opens nothing: ctypes searches along Python's RPATH, where a framework may not."""
    try:
        library = ctypes.CDLL(name, mode=os.RTLD_NOLOAD)
    except OSError:
        return None
    link_map = ctypes.POINTER(LinkMap)()
    ctypes.CDLL("libdl.so.2").dlinfo(
        ctypes.c_void_p(library._handle), RTLD_DI_LINKMAP, ctypes.byref(link_map)
    )
    return os.path.realpath(os.fsdecode(link_map.contents.name))


def loaded_dlls() -> List[str]:
    kernel: Any = getattr(ctypes, "WinDLL")("kernel32")  # noqa: B009
    modules, size = (ctypes.c_void_p * MODULES_MAX)(), ctypes.c_ulong()
    kernel.K32EnumProcessModules(
        ctypes.c_void_p(-1), modules, ctypes.sizeof(modules), ctypes.byref(size)
    )
    path, paths = ctypes.create_unicode_buffer(32768), []
    for module in filter(None, modules):
        kernel.GetModuleFileNameW(ctypes.c_void_p(module), path, len(path))
        paths.append(path.value)
    return paths


def mapped_files() -> List[str]:
    with open("/proc/self/maps", "rb") as maps:
        paths = {os.fsdecode(line.rstrip(b"\n").split(None, 5)[-1]) for line in maps}
    return [path for path in paths if ".so" in os.path.basename(path)]


def open_libraries(names: List[str], patterns: List[str]) -> Dict[str, str]:
    """The file behind each of `names` that is open, and any other open file of the GPU's."""
    mapped = loaded_dlls() if IS_WINDOWS else mapped_files()
    # Of two DLLs with one name, Windows gives the first to whoever asks for that name.
    first = {os.path.basename(path).lower(): path for path in reversed(mapped)}
    found = {name: first.get(name.lower()) if IS_WINDOWS else already_open(name) for name in names}
    paths = {name: path for name, path in found.items() if path}
    for path in sorted(set(mapped) - set(paths.values())):
        name = os.path.basename(path)
        if any(fnmatch.fnmatch(name, pattern) for pattern in patterns):
            paths[path if name in paths else name] = path
    return paths


def library_versions(paths: Dict[str, str]) -> Facts:
    versions = {}
    for path in paths.values():
        name = os.path.basename(path)
        if re.match(r"libcudnn[.-]|cudnn64_", name) and hasattr(
            ctypes.CDLL(path), "cudnnGetVersion"
        ):
            number = ctypes.CDLL(path).cudnnGetVersion()
            major, rest = divmod(number, 1000 if number < 10000 else 10000)
            versions["cudnn"] = "{}.{}.{}".format(major, *divmod(rest, 100))
        elif re.match(r"libcudart[.-]|cudart64_", name):
            # Some runtimes answer only with a driver. A soname is no version: 11.8's is 11.0.
            answer, ask = ctypes.c_int(), getattr(ctypes.CDLL(path), "cudaRuntimeGetVersion", None)
            full_name = re.search(r"\.so\.(\d+\.\d+)\.\d+$", name)
            if ask and ask(ctypes.byref(answer)) == 0:
                versions["cuda"] = "{}.{}".format(answer.value // 1000, answer.value % 1000 // 10)
            elif full_name:
                versions["cuda"] = full_name.group(1)
    return versions


def in_any_locale(path: str) -> str:
    return os.fsencode(path).decode("utf-8", "replace").replace(os.sep, "/")


def modules_in(folders: List[str]) -> List[str]:
    return [module[1] for module in pkgutil.iter_modules(folders)]


def surroundings(prefix: str) -> Facts:
    """`shadows` are the prefix's packages that Python will find somewhere else first."""
    path = [os.path.realpath(folder) for folder in sys.path]
    start = os.path.normcase(os.path.realpath(prefix) + os.sep)
    own = [f for f in path if os.path.normcase(f).startswith(start) and f.endswith("site-packages")]
    ours = set(modules_in(own))
    user_site = os.path.realpath(site.getusersitepackages())
    listed = os.environ["PYTHONPATH"].split(os.pathsep) if os.environ.get("PYTHONPATH") else []
    outside = {user_site, *map(os.path.realpath, listed)} - set(own)
    shadows = [
        {"module": module, "folder": in_any_locale(folder), "user_site": folder == user_site}
        for folder in (path[: path.index(own[0])] if own else [])
        if folder in outside
        for module in sorted(ours.intersection(modules_in([folder])))
    ]
    return {
        "version": "{}.{}.{}".format(*sys.version_info),
        "shadows": shadows,
        "frameworks": [name for name in FRAMEWORKS if name in ours],
        "visible_devices": os.environ.get("CUDA_VISIBLE_DEVICES"),
    }


def import_alone(module: str) -> Optional[str]:
    """The last line of the error, if there is one. A crash ends only that process."""
    code = "import sys; sys.path[:] = filter(None, sys.path); __import__(sys.argv[1])"
    with subprocess.Popen(
        [sys.executable, "-c", code, module], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    ) as child:
        lines = child.communicate()[1].decode("utf-8", "replace").strip().splitlines()
    if child.returncode == 0:
        return None
    errors = [line for line in lines if re.match(r"[\w.]+(Error|Exception)\b", line)] or lines
    return errors[-1][:300] if errors else "exit code {}".format(child.returncode)


def import_each(modules: List[str]) -> Facts:
    with ThreadPoolExecutor(min(os.cpu_count() or 1, 4)) as pool:
        results = {module: pool.submit(import_alone, module) for module in modules}
    return {"failures": {name: job.result() for name, job in results.items() if job.result()}}


class Trial:
    def __init__(self, order: Facts) -> None:
        self.order = order
        self.steps: Dict[str, Facts] = {}
        self.framework: Any = None
        self.paths: Dict[str, str] = {}

    def report(self, running: Optional[str]) -> None:
        sys.stderr.flush()
        text = json.dumps({"running": running, "steps": self.steps}, ensure_ascii=False)
        sys.stdout.buffer.write("\n{}{}\n".format(MARK, text).encode("utf-8", "replace"))
        sys.stdout.flush()

    def step(self, name: str, action: Callable[..., Facts], *arguments: Any) -> Facts:
        self.report(name)
        try:
            self.steps[name] = action(*arguments)
        except Exception as error:
            traceback.print_exc()
            first_line = str(error).strip().split("\n")[0][:300]
            self.steps[name] = {"raised": "{}: {}".format(type(error).__name__, first_line)}
        return self.steps[name]

    def load(self, module: str) -> Facts:
        imported = importlib.import_module(module)
        self.framework = FRAMEWORKS[module]()
        has_cuda, cuda = self.framework.built_for()
        return {"module": module, "version": imported.__version__, "gpu": has_cuda, "cuda": cuda}

    def loaded(self) -> Facts:
        shadows = self.steps["python"].get("shadows", [])
        self.paths = open_libraries(self.order["libraries"], self.order["gpu_libraries"])
        return {
            "paths": {name: in_any_locale(path) for name, path in self.paths.items()},
            "imported": [row["module"] for row in shadows if row["module"] in sys.modules],
        }

    def look_at_libraries(self) -> None:
        self.step("libraries", self.loaded)
        self.step("versions", library_versions, self.paths)

    def run(self) -> None:
        installed = self.step("python", surroundings, self.order["prefix"]).get("frameworks", [])
        module = self.order["module"] or next(iter(installed), None)
        self.step("packages", import_each, [m for m in self.order["imports"] if m != module])
        if not module:
            return
        if not self.order["use_gpu"]:
            os.environ.update(CUDA_VISIBLE_DEVICES="-1", JAX_PLATFORMS="cpu")
        imported = "raised" not in self.step("import", self.load, module)
        self.look_at_libraries()
        if not imported:
            return
        devices = ["cpu"]
        if self.order["use_gpu"]:
            seen = self.step("devices", lambda: {"gpus": self.framework.gpus()})
            devices += ["gpu"] if seen.get("gpus") else []
        for device in devices:
            for task in (Matmul(), Convolution()):
                self.step(task.name + " " + device, compute, self.framework, task, device)
        self.look_at_libraries()  # some are opened only at their first use


if __name__ == "__main__":
    faulthandler.enable()
    os.environ["TF_CPP_MIN_LOG_LEVEL"] = "0"
    # Later releases name a missing library only at this level.
    os.environ.setdefault("TF_CPP_VMODULE", "dso_loader=1")
    # The card may be in use by others.
    os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    trial = Trial(json.loads(sys.argv[1]))
    trial.run()
    trial.report(None)
    os._exit(0)
