"""The link check, and what the import hook shows to cuDNN, the profiler and XLA."""

import json
import shlex
from pathlib import Path

import pytest

from support import cuda
from support.binaries import elf, pe
from support.cuda import CUDA_10_0, EXAMPLE, library, library_files
from support.packages import File, conda, wheel
from support.user import ROOT

SITE = "lib/python3.9/site-packages"
OPEN_LIBRARIES = Path(cuda.__file__).with_name("open_libraries.py")
MATCHED = "tf-gpu 2.0 + CUDA 10.0 + cuDNN 7.6"
CUDNN_8_PARTS = [
    f"libcudnn_{area}_{use}.so.8" for area in ("ops", "cnn", "adv") for use in ("infer", "train")
]


@pytest.fixture
def hold(user, registry):
    """Makes a lock of just these packages and Python, whatever the catalog would say of them."""

    def make(*packages, stack=None, target=None):
        registry.add(*packages)
        lock = user.lock("python 3.9")
        lock["stack"].update(stack or {})
        lock["target"].update(target or {})
        for package in packages:
            pin = {"name": package.name, "file": package.file, "sha256": package.sha256}
            pin["size"] = len(package.data)
            if package.file.endswith(".whl"):
                pin |= {"kind": "wheel", "source": "pypi", "version": package.file.split("-")[1]}
            else:
                pin |= {"version": package.details["version"], "record": package.details}
                pin = lock["packages"][0] | pin
            lock["packages"].append(pin)
        return user.write("held.lock.json", json.dumps(lock))

    return make


def holding(name, files):
    return wheel(name, "1", files=files)


def torch(*needed, **options):
    return holding("torch", {"torch/lib/libtorch_cuda.so": elf(*needed, **options)})


def warnings_of(user, *arguments):
    lines = user.gapcrate("build", *arguments).stderr.splitlines()
    return [line for line in lines if line.startswith("warning")]


def needs_of(user, *arguments):
    return json.loads(user.gapcrate("build", *arguments, "--json").stdout)["needs"]


@pytest.mark.usefixtures("gpu_stack")
@pytest.mark.parametrize("removed", CUDA_10_0)
def test_removing_one_library_fails_by_name(user, registry, removed):
    registry.add(cuda.toolkit("10.0.131", [name for name in CUDA_10_0 if name != removed]))
    result = user.gapcrate("build", MATCHED, code=3, says=f"{removed}, which tensorflow-gpu 2.0.4")
    assert result.stderr.count("no package has") == 1
    assert list(user.home.glob("*.tar.zst")) == []


def test_pytorch_needs_its_cuda_wheels_and_what_they_import(user, hold):
    framework = torch("libcublas.so.12", "libcuda.so.1", "libc.so.6")
    cublas = holding("cublas", {"nvidia/lib/libcublas.so.12": elf("libnvJitLink.so.12")})
    jit = holding("jit", {"nvidia/jit/libnvJitLink.so.12": elf()})
    says = f"libcublas.so.12, which {SITE}/torch/lib/libtorch_cuda.so (torch 1) needs"
    user.gapcrate("build", hold(framework, jit), code=3, says=says)
    says = f"libnvJitLink.so.12, which {SITE}/nvidia/lib/libcublas.so.12 (cublas 1) needs"
    user.gapcrate("build", hold(framework, cublas), code=3, says=says)
    assert warnings_of(user, hold(framework, cublas, jit), "--strict") == []


def test_jax_needs_what_its_plugin_opens_unless_cuda_is_left_to_the_target(user, hold):
    plugin = holding("jax-cuda12-pjrt", {"jax_plugins/xla_cuda_plugin.so": elf()})
    says = "libcublas.so.12, which jax-cuda12-pjrt 1 needs"
    user.gapcrate("build", hold(plugin, stack={"cuda": "12.9"}), code=3, says=says)
    assert warnings_of(user, hold(plugin)) == []


def test_the_target_supplies_only_cuda_and_only_if_the_lock_says_so(user, hold):
    stack = {"host_cuda": "CUDA 12.1"}
    warnings = warnings_of(user, hold(torch("libcublas.so.12"), stack=stack))
    assert warnings == ["warning: the target must supply CUDA 12.1"]
    other = wheel("torch", "2", files={"torch/libtorch.so": elf("libnuma.so.1")})
    user.gapcrate("build", hold(other, stack=stack), code=3, says="libnuma.so.1")


def test_python_needs_its_libraries(user, registry):
    files = {"bin/python3.9": File(elf("libgone.so.1"), executable=True)}
    registry.add(conda("python", "3.9.2", files=files, build="0_cpython"))
    says = "libgone.so.1, which bin/python3.9 (python 3.9.2) needs"
    user.gapcrate("build", "python 3.9", code=3, says=says)


UNFIT_PROVIDERS = {
    "stub": lambda: {"lib/stubs/libx.so.1": elf()},
    "compat": lambda: {"cuda-compat/libx.so.1": elf()},
    "link to a stub": lambda: {"lib/stubs/x": elf(), "lib/libx.so.1": File(link="stubs/x")},
    "dangling link": lambda: {"lib/libx.so.1": File(link="libx.so.1.2")},
    "loop": lambda: {"lib/libx.so.1": File(link="y"), "lib/y": File(link="libx.so.1")},
    "text": lambda: {"lib/libx.so.1": "not a library"},
    "windows": lambda: {"lib/libx.so.1": pe()},
    "aarch64": lambda: {"lib/libx.so.1": elf()[:18] + b"\xb7" + elf()[19:]},
    "other letter case": lambda: {"lib/libX.so.1": elf()},
    "cut short": lambda: {"lib/libx.so.1": elf()[:5000]},
}


@pytest.mark.parametrize("kind", UNFIT_PROVIDERS)
def test_what_the_loader_would_not_take_satisfies_nothing(user, hold, kind):
    provider = conda("x", "1", files=UNFIT_PROVIDERS[kind]())
    says = "libx.so.1 (x 1) is cut short" if kind == "cut short" else "no package has libx.so.1"
    user.gapcrate("build", hold(provider, torch("libx.so.1")), code=3, says=says)


def test_links_are_followed_across_folders_and_packages(user, hold):
    real = conda("real", "1", files={"targets/lib/x.1.2": elf("libdeep.so")}, old_format=True)
    links = {"lib/libx.so.1": File(link="../lib64/x.1.2"), "lib64": File(link="targets/lib")}
    lock = hold(real, conda("links", "1", files=links), torch("libx.so.1"))
    result = user.gapcrate("build", lock, code=3, says="libdeep.so, which lib/libx.so.1")
    assert result.stderr.count("no package has") == 1


def test_files_too_large_for_memory_are_read_one_after_another(user, hold):
    files = {
        "lib/libbig.so": elf("libsmaller.so", padding=9_000_000),
        "lib/libsmaller.so": elf("libgone.so", padding=3_000_000),
    }
    lock = hold(conda("big", "1", files=files), torch("libbig.so", padding=5_000_000))
    user.gapcrate("build", lock, code=3, says="libgone.so, which lib/libsmaller.so")
    assert user.leftovers() == []


def test_other_packages_get_one_warning_each_and_strict_refuses(user, hold):
    many = holding("many", {f"many/{n}.so": elf(f"lib{n}.so.1") for n in "abcde"})
    lock = hold(many, holding("one", {"one.so": elf("libcudart.so.11.0")}))
    first, second = warnings_of(user, lock)
    assert f"liba.so.1, which {SITE}/many/a.so (many 1) needs" in first
    assert "libb.so.1, libc.so.1 and more; that file loads only if" in first
    assert "libcudart.so.11.0" in second
    user.gapcrate("build", lock, "--strict", code=3, says=["liba.so.1", "leave out --strict"])


def test_known_plugins_test_data_and_foreign_files_pass_in_silence(user, hold):
    files = {
        "a/trt.so": elf("libnvinfer.so.7", "libtbb.so.12", "libEGL.so.1", "libnvidia-ml.so.1"),
        "a/tests/sample.so": elf("libgone.so", glibc="2.99"),
        "a/launcher.exe": pe("gone.dll"),
        "a/broken.so": b"\x7fELF",
        "a/notes.txt": "MZ is how this text starts",
    }
    assert warnings_of(user, hold(holding("a", files)), "--strict") == []


def test_nothing_is_optional_for_the_framework(user, hold):
    user.gapcrate("build", hold(torch("libmpi.so.40")), code=3, says="libmpi.so.40")


@pytest.mark.usefixtures("gpu_stack")
def test_the_extra_toolkit_is_an_environment_of_its_own(user, registry):
    files = {"lib/libcudart.so.10.1": elf("libcudnn.so.7")}
    registry.add(conda("cudatoolkit", "10.1.244", files=files))
    (warning,) = warnings_of(user, EXAMPLE)
    assert "libcudnn.so.7, which cuda/lib/libcudart.so.10.1" in warning


@pytest.mark.usefixtures("gpu_stack")
def test_a_package_for_the_extra_toolkit_finds_it(user, registry):
    loads = "import ctypes\nctypes.CDLL(__path__[0] + '/tool.so')\n"
    files = {"tool/__init__.py": loads, "tool/tool.so": elf("libcudart.so.10.1")}
    registry.add(holding("tool", files))
    prefix = user.install(user.build(f"{EXAMPLE} + tool", "-o", "b"))
    code = "import tool; print(open('/proc/self/maps').read())"
    assert "env/cuda/lib/libcudart.so.10.1" in user.run(prefix / "bin/python", "-c", code).stdout


def test_a_newer_catalog_can_add_to_the_base_system(user, hold):
    section = json.loads((ROOT / "recipes/catalog/system.json").read_text())
    section["linux-64"]["base"].append({"names": ["libsite.so.*"]})
    newer = user.write("system.json", json.dumps(section))
    lock = hold(torch("libsite.so.2"))
    assert warnings_of(user, lock, "--catalog", newer) == []
    del section["cores"]
    user.write("system.json", json.dumps(section))
    user.gapcrate("build", lock, "--catalog", newer, code=2, says=["system section", "cores"])


def test_glibc_is_read_from_symbol_versions(user, hold):
    framework = torch(glibc="2.27")
    says = ["libtorch_cuda.so (torch 1) needs glibc 2.27, and the target has 2.17", "--glibc 2.27"]
    user.gapcrate("build", hold(framework), code=3, says=says)
    assert needs_of(user, hold(framework, target={"glibc": "2.31"}))["glibc"] == "2.27"


def test_a_newer_glibc_elsewhere_warns_and_does_not_block_the_install(user, hold):
    lock = hold(holding("a", {"old.so": elf(glibc="2.14"), "new.so": elf(glibc="2.34")}))
    (warning,) = warnings_of(user, lock)
    assert "new.so (a 1) needs glibc 2.34" in warning
    assert needs_of(user, lock)["glibc"] == "2.14"


@pytest.mark.parametrize(
    ("package", "features"),
    [
        (lambda: wheel("tensorflow-cpu", "1"), ["avx"]),
        (lambda: wheel("jaxlib", "0.11.2"), ["avx"]),
        (lambda: wheel("jaxlib", "0.12.0.post1"), ["avx", "avx2", "fma"]),
        (lambda: conda("jaxlib", "1"), []),
        (lambda: conda("_x86_64-microarch-level", "2"), ["sse4_2"]),
        (lambda: torch(level=3), ["avx", "avx2", "fma", "sse4_2"]),
        (lambda: holding("variants", {"fast.so": elf(level=4)}), []),
    ],
)
def test_cpu_features_are_recorded_and_held_against_the_target(user, hold, package, features):
    package = package()
    assert needs_of(user, hold(package))["cpu_features"] == features
    user.gapcrate("build", hold(package, target={"cpu_features": ["sse2", *features]}))
    for absent in features:
        others = ["sse2", *(name for name in features if name != absent)]
        says = [package.name, f"needs a CPU with {absent},"]
        user.gapcrate("build", hold(package, target={"cpu_features": others}), code=3, says=says)


def test_info_shows_the_cpu_features(user, hold):
    bundle = user.build(hold(wheel("jaxlib", "0.6.2")))
    assert "a CPU with avx" in user.unpack("info", bundle).stdout


def test_windows_imports_in_any_letter_case(user, hold):
    def check(*packages, **options):
        lock = json.loads(hold(*packages).read_text())
        lock["target"] = {"platform": "win-64"}
        del lock["packages"][0]
        return user.gapcrate("build", user.write("win.json", json.dumps(lock)), **options).stderr

    system = ["KERNEL32.dll", "api-ms-win-crt-heap-l1-1-0.dll", "nvcuda.dll", "python39.dll"]
    core = pe(*system, "cublas64_12.dll", delayed=["later.dll"])
    framework = holding("torch", {"torch/lib/torch_cuda.dll": core, "a.so": elf("libgone.so")})
    check(framework, code=3, says=["cublas64_12.dll, which", "torch_cuda.dll (torch 1)"])
    narrow = holding("narrow", {"cublas64_12.dll": pe(machine=0x14C)})
    check(framework, narrow, code=3, says="no package has cublas64_12.dll")
    text = check(framework, holding("cublas", {"bin/CUBLAS64_12.DLL": pe()}))
    assert text.count("warning") == text.count("no package has later.dll") == 1
    assert "also lacks" not in text


def cudnn_8(parts):
    files = {f"nvidia/cudnn/{name}": elf("libnvrtc.so.11.2", soname=name) for name in parts}
    files["nvidia/cudnn/libcudnn.so.8"] = library("libcudnn.so.8")
    return holding("cudnn", files | {"tensorflow.py": ""})


HOOKED = {"cuda": "11.8", "libraries": ["libcudnn.so.8"], "modules": ["tensorflow", "jaxlib"]}


def test_cudnn_needs_all_its_parts(user, hold):
    says = f"libcudnn_adv_train.so.8, which {SITE}/nvidia/cudnn/libcudnn.so.8 (cudnn 1) needs"
    user.gapcrate("build", hold(cudnn_8(CUDNN_8_PARTS[:-1]), stack=HOOKED), code=3, says=says)


def test_cudnns_parts_their_imports_and_cupti_load_without_activation(user, hold):
    others = ["libnvrtc.so.11.2", "libcupti.so.11.8"]
    toolkit = conda("toolkit", "1", files=library_files([*others, "libcupti.so.12"]))
    prefix = user.install(user.build(hold(toolkit, cudnn_8(CUDNN_8_PARTS), stack=HOOKED)))
    extension = user.write("opener.so", cuda.runpath_extension())
    names = [*CUDNN_8_PARTS, *others, "libcupti.so.12"]
    result = user.run(prefix / "bin/python", OPEN_LIBRARIES, extension, "tensorflow", *names)
    assert result.stderr == ""
    assert json.loads(result.stdout) == {
        **{name: str(prefix / SITE / "nvidia/cudnn" / name) for name in CUDNN_8_PARTS},
        **{name: str(prefix / "lib" / name) for name in others},
        "libcupti.so.12": None,
    }


def xla_settings(user, prefix, module="tensorflow", **variables):
    code = f"import os, shutil, {module}\n"
    code += "print(os.getenv('XLA_FLAGS')); print(shutil.which('ptxas'))"
    return user.run(prefix / "bin/python", "-c", code, env=variables).stdout.splitlines()


@pytest.mark.parametrize(
    ("kind", "ptxas", "libdevice"),
    [
        (conda, "bin/ptxas", "nvvm/libdevice/libdevice.10.bc"),
        (conda, "bin/ptxas", "lib/libdevice.10.bc"),
        (wheel, "nvidia/cuda_nvcc/bin/ptxas", "nvidia/cuda_nvcc/nvvm/libdevice/libdevice.10.bc"),
    ],
)
def test_xla_is_shown_ptxas_and_libdevice(user, hold, kind, ptxas, libdevice):
    files = {ptxas: File(elf("libc.so.6"), executable=True), libdevice: "bitcode"}
    triton = holding("triton", {"triton/backends/nvidia/bin/ptxas": File(elf(), executable=True)})
    lock = hold(triton, kind("nvcc", "1", files=files), cudnn_8([]), stack=HOOKED)
    prefix = user.install(user.build(lock), prefix="my env")
    flags, on_path = xla_settings(user, prefix)
    (flag,) = shlex.split(flags)
    folder = Path(flag.removeprefix("--xla_gpu_cuda_data_dir="))
    assert (folder / "nvvm/libdevice/libdevice.10.bc").read_text() == "bitcode"
    assert (folder / "bin/ptxas").read_bytes() == files[ptxas].data
    assert on_path == str(folder / "bin/ptxas")
    user.unpack("verify", prefix)


def test_the_users_own_xla_flags_are_kept(user, hold):
    files = {"lib/libdevice.10.bc": "", **library_files(["libcudnn.so.8"])}
    modules = holding("modules", {"tensorflow.py": "", "jaxlib.py": ""})
    prefix = user.install(user.build(hold(conda("kit", "1", files=files), modules, stack=HOOKED)))
    ours = f"--xla_gpu_cuda_data_dir={prefix}/share/gapcrate/xla"
    assert xla_settings(user, prefix, XLA_FLAGS="--xla_dump_to=x")[0] == f"--xla_dump_to=x {ours}"
    for own in ["--xla_gpu_cuda_data_dir=/opt/cuda", "/etc/flags.txt"]:
        assert xla_settings(user, prefix, XLA_FLAGS=own)[0] == own
    assert xla_settings(user, prefix, "jaxlib")[0] == "None"
