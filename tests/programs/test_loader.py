"""What the loader would refuse: symbols, versions, numpy's ABI, clashes and system libraries."""

import json

import pytest

from support.binaries import calling, elf, linked, offering
from support.cuda import library_files
from support.gpu_code import gpu_library
from support.packages import File, conda, wheel
from support.sources import OWN_SERIES, source

OLD_NAME, NEW_NAME = "_ZN3c104cuda9SetDeviceEi", "_ZN3c104cuda9SetDeviceEa"
NATIVE = "py3-none-manylinux2014_x86_64"
WHEELS_ONLY = ("--wheels-only", "--python", OWN_SERIES)
HOST = ("--python", "/usr/bin/python3")


def warnings_of(user, *arguments, **options):
    bundle = user.build(*arguments, **options)
    return json.loads(user.unpack("info", bundle, "--json").stdout)["warnings"]


def installed(prefix, name):
    return [path.name for path in prefix.glob(f"lib/*/site-packages/{name}-*.dist-info")]


def extension(release, function, **options):
    code = calling(function, offering("libc10.so", function, **options))
    return wheel("flash", release, ["core"], {"flash.so": code})


def core(*functions, **options):
    return wheel(
        "core", "1", files={"core/libc10.so": offering("libc10.so", *functions, **options)}
    )


def test_an_extension_for_another_release_of_its_library_is_refused(user, registry):
    registry.add(core(NEW_NAME), extension("2", OLD_NAME))
    user.gapcrate("build", "python 3.9 + flash", code=3, says=[OLD_NAME, "flash 2", "core 1"])


def test_an_older_extension_that_fits_is_taken(user, registry):
    registry.add(core(NEW_NAME), extension("2", OLD_NAME), extension("1", NEW_NAME))
    prefix = user.install(user.build("python 3.9 + flash"))
    assert installed(prefix, "flash") == ["flash-1.dist-info"]


def test_a_symbols_version_counts(user, registry):
    registry.add(core(NEW_NAME, version="V_1"), extension("1", NEW_NAME, version="V_2"))
    user.gapcrate("build", "python 3.9 + flash", code=3, says="the version V_2, which")


def test_symbols_of_python_of_other_libraries_and_weak_ones_raise_no_alarm(user, registry):
    code = f"""int {NEW_NAME}(void), PyErr_Clear(void), _ZN4more1fEv(void);
        __attribute__((weak)) int _ZN4weak1fEv(void);
        int call(void) {{
            return {NEW_NAME}() + PyErr_Clear() + _ZN4more1fEv() + _ZN4weak1fEv(); }}"""
    files = {
        "flash.so": linked(code, against=[offering("libc10.so", NEW_NAME)]),
        "libmore.so": offering("libmore.so", "_ZN4more1fEv"),
    }
    registry.add(core(NEW_NAME), wheel("flash", "1", ["core"], files))
    assert warnings_of(user, "python 3.9 + flash") == []


def for_numpy(name, *modules, requires=("numpy",)):
    texts = ",".join(f'"{text}"' for text in ("_ARRAY_API", *modules))
    code = linked(f"const char *const names[] = {{{texts}}};")
    return wheel(name, "1", requires, {f"{name}.so": code})


def test_an_extension_for_numpy_1_gets_numpy_1_unless_2_is_pinned(user, registry):
    first, second = "numpy.core._multiarray_umath", "numpy._core._multiarray_umath"
    registry.add(wheel("numpy", "1.26.4"), wheel("numpy", "2.0.2"))
    registry.add(for_numpy("old", first), for_numpy("new", first, second))
    registry.add(for_numpy("forgets", first, requires=()))
    for name, version in [("old", "1.26.4"), ("new", "2.0.2"), ("forgets", "1.26.4")]:
        prefix = user.install(user.build(f"python 3.9 + {name}"), prefix=name)
        assert installed(prefix, "numpy") == [f"numpy-{version}.dist-info"]
    user.gapcrate("build", "python 3.9 + old + numpy>=2", code=3, says="compiled for numpy 1")


def sqlite(name, *functions, depends=()):
    real = f"libsqlite3.so.0.{name}"
    files = {
        f"lib/{real}": offering("libsqlite3.so.0", *functions),
        "lib/libsqlite3.so.0": File(link=real),
    }
    return conda(name, "1", depends, files)


def needing(name, function, depends):
    code = calling(function, offering("libsqlite3.so.0", function), "-Wl,-rpath,$ORIGIN")
    return conda(name, "1", depends, {f"lib/{name}.so": code})


def test_a_clash_goes_to_the_library_that_every_importer_can_use(user, registry):
    registry.add(
        sqlite("libsqlite", "sqlite3_open", "sqlite3_deserialize"),
        needing("module", "sqlite3_deserialize", ["libsqlite"]),
        sqlite("sqlite", "sqlite3_open", depends=["module"]),
    )
    says = "libsqlite 1 and sqlite 1 both install libsqlite3.so.0. The first is installed"
    prefix = user.install(user.build("python 3.9 + conda:sqlite", says=says))
    user.run(prefix / "bin/python", "-c", f"import ctypes; ctypes.CDLL('{prefix}/lib/module.so')")
    user.unpack("verify", prefix)


def test_a_clash_that_no_winner_settles_is_refused(user, registry):
    registry.add(sqlite("a", "sqlite3_a"), needing("one", "sqlite3_a", ["a"]))
    registry.add(sqlite("b", "sqlite3_b"), needing("two", "sqlite3_b", ["b"]))
    says = ["neither copy works for all", "needs sqlite3_a", "needs sqlite3_b"]
    user.gapcrate("build", "python 3.9 + conda:one + conda:two", code=3, says=says)


def test_of_two_nccls_the_one_that_is_imported_stays(user, registry):
    path = "nvidia/nccl/lib/libnccl.so.2"
    nccl = {major: offering("libnccl.so.2", "ncclInit", result=major) for major in (12, 13)}
    registry.add(*(wheel(f"nvidia-nccl-cu{n}", "2", files={path: nccl[n]}) for n in nccl))
    files = {"trainer.so": gpu_library("sm_86", "12.4", "libnccl.so.2")}
    registry.add(wheel("trainer", "1", ["nvidia-nccl-cu12"], files))
    registry.add(wheel("boost", "1", ["nvidia-nccl-cu13"]))
    prefix = user.install(user.build("python 3.9 + trainer + boost", says="for CUDA 13"))
    assert (prefix / user.site / path).read_bytes() == nccl[12]


@pytest.fixture
def desktop(registry):
    """A wheel whose run path hides Python's, and the channel's library for it."""
    code = linked("int x;", "-Wl,--enable-new-dtags,-rpath,$ORIGIN", against=[libgl()])
    loads = "import ctypes\nctypes.CDLL(__path__[0] + '/cv.so')\n"
    registry.add(wheel("cv", "1", files={"cv/__init__.py": loads, "cv/cv.so": code}, tag=NATIVE))
    registry.add(conda("libgl", "1.7", files=library_files(["libGL.so.1"])))


@pytest.mark.usefixtures("desktop")
def test_so_does_that_of_a_wheel_which_only_adds_to_anothers_folder(user, registry):
    code = linked("int x;", "-Wl,--enable-new-dtags,-rpath,$ORIGIN", against=[libgl()])
    registry.add(wheel("qt", "1", ["qt-libs"], {"qt/__init__.py": ""}))
    registry.add(wheel("qt-libs", "1", files={"qt/lib/libgui.so": code}, tag=NATIVE))
    prefix = user.install(user.build("python 3.9 + qt"))
    code = "import qt; print(open('/proc/self/maps').read())"
    assert f"{prefix}/lib/libGL.so.1" in user.run(prefix / "bin/python", "-c", code).stdout


def libgl():
    return elf(soname="libGL.so.1")


@pytest.mark.usefixtures("desktop")
def test_a_desktops_library_comes_from_conda_and_is_the_one_that_loads(user):
    prefix = user.install(user.build("python 3.9 + cv", says="added conda's libgl"))
    code = "import cv; print(open('/proc/self/maps').read())"
    assert f"{prefix}/lib/libGL.so.1" in user.run(prefix / "bin/python", "-c", code).stdout


@pytest.mark.usefixtures("desktop")
def test_one_that_the_probe_found_is_left_to_the_target(user):
    variables = {"LD_LIBRARY_PATH": user.write("gl/libGL.so.1", libgl()).parent}
    probe = user.write("probe.json", user.unpack("probe", "--json", env=variables).stdout)
    result = user.gapcrate("build", "python 3.9 + cv", "--target", probe, "--json")
    assert "libgl" not in result.stderr
    assert json.loads(result.stdout)["needs"]["libraries"][0]["name"] == "libGL.so.1"


def test_install_looks_for_what_a_bundle_needs_of_the_target(user, registry):
    registry.add(wheel("viewer", "1", files={"viewer.so": elf("libsite.so.3")}))
    bundle = user.build("pip:viewer", *WHEELS_ONLY, says="no package has libsite.so.3")
    assert "libsite.so.3, for viewer 1" in user.unpack("info", bundle).stdout
    user.install(
        bundle, *HOST, code=3, says="viewer 1 needs libsite.so.3, which this machine lacks"
    )
    user.install(bundle, *HOST, "--force", prefix="forced")
    user.install(
        bundle, *HOST, env={"LD_LIBRARY_PATH": user.write("lib/libsite.so.3", elf()).parent}
    )


def test_the_cxx_runtime_must_be_new_enough(user, registry):
    runtime = offering("libstdc++.so.6", "_ZNSt4wait", version="GLIBCXX_3.4.99")
    registry.add(wheel("cxx", "1", files={"cxx.so": calling("_ZNSt4wait", runtime)}))
    bundle = user.build("pip:cxx", *WHEELS_ONLY, says="GLIBCXX_3.4.99 for cxx 1")
    user.install(bundle, *HOST, code=3, says="needs GLIBCXX_3.4.99")
    registry.add(conda("libstdcxx", "99", files={"lib/libstdc++.so.6": runtime}))
    assert warnings_of(user, "python 3.9 + cxx", says="added conda's libstdcxx") == []


def test_a_source_package_that_did_without_its_compiler_says_so(user, registry):
    registry.add(source("fast", "1", extension="int x;", optional=True))
    (warning,) = warnings_of(user, "pip:fast", *WHEELS_ONLY, "--platform", "win-64")
    assert "fast 1 was built without its compiled parts" in warning
