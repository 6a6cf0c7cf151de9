"""environment.yml, and conda's exports and explicit lists."""

import hashlib
import re

import pytest

from support.packages import conda, noarch_python, python, wheel
from support.registry import Registry

ENVIRONMENT = """\
# 实验室的环境
name: lab
channels:
  - defaults
  - conda-forge
dependencies:
  - python=3.9
  - pip
  - conda-forge::table=2  # 表格
  - pip:
      - report>=1
      - -r more.txt
"""
WINDOWS_EXPORT = """\
name: work
channels:
  - defaults
dependencies:
  - blas=1.0=mkl
  - jpeg=9b=hb83a4c4_2
  - onlyanaconda=3=h2_0
  - report=1=py39haa95532_0
  - python=3.9.7=h6244533_1
  - table=2.0=py39hd77b12b_0
  - vs2015_runtime=14.27.29016=h5e58377_2
  - zlib=1.2.11=h62dcd97_4
  - pip:
    - extra==1
prefix: C:\\Users\\张三\\envs\\work
"""


@pytest.fixture(autouse=True)
def packages(user, registry):
    registry.add(python("3.12.0"), noarch_python("pip", "23.0"))
    registry.add(*(noarch_python("table", v, depends=["python", "turbo"]) for v in ("2.0", "3.0")))
    registry.add(conda("turbo", "1", constrains=["jpeg <0"]), conda("jpeg", "9e"))
    registry.add(conda("zlib", "1.2.13"), conda("zlib", "1.3"))
    registry.add(wheel("report", "1", ["table>=1"]), wheel("extra", "1"))
    registry.add(wheel("table", "1.5"), wheel("table", "2.1"))
    user.write("more.txt", "extra\n")


def files(lock):
    return [package["file"] for package in lock["packages"]]


def test_an_environment_file(user):
    lock = user.lock(user.write("environment.yml", ENVIRONMENT))
    assert (lock["name"], lock["stack"]["python"]) == ("lab", "3.9.1")
    assert "table-2.0-0.conda" in files(lock)
    assert [file for file in files(lock) if "whl" in file] == [
        "extra-1-py3-none-any.whl",
        "report-1-py3-none-any.whl",
    ]
    assert user.lock("environment.yml", "--python", "3.12")["stack"]["python"] == "3.12.0"


@pytest.mark.parametrize(
    "saved",
    [
        ENVIRONMENT.encode("utf-8-sig"),
        ENVIRONMENT.replace("\n", " \r\n").encode("utf-16"),
        ENVIRONMENT.encode("gbk"),
        ENVIRONMENT.upper().replace("LAB", "lab").replace("MORE.TXT", "more.txt").encode(),
        ENVIRONMENT.replace("python=3.9", "python = 3.9").encode(),
    ],
    ids=["bom", "utf-16", "gbk", "case", "spaces"],
)
def test_it_gives_one_lock_however_it_is_saved(user, saved):
    assert user.lock(user.write("a.yml", saved)) == user.lock(user.write("b", ENVIRONMENT))


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("dependencies:\n  - numpy: 1.19\n", ["line 2", "write '='"]),
        ("dependencies:\n  - pip:\n    - a=1\n", ["line 3", "==1.2"]),
        ("dependencies: [a]\npip: [b]\n", ["line 2", "under 'dependencies'"]),
        ("dependencies: [a]\nchanels: [b]\n", ["line 2", "did you mean 'channels'"]),
        ("dependencies: numpy\n", ["line 1", "takes a list"]),
        ("a=1=0\n# \0\nb=1=0\n", ["not a text file"]),
        ("@EXPLICIT\nnumpy\n", ["line 2", "not the file of a conda package"]),
        ("@EXPLICIT\n./a-1-0.conda#12\n", ["line 2", "neither an MD5"]),
    ],
)
def test_a_bad_line_is_named(user, registry, text, says):
    user.gapcrate("lock", user.write("e.yml", text), code=2, says=["e.yml", *says])
    assert registry.requests == []


def test_pip_may_not_overwrite_conda(user, registry):
    registry.add(wheel("pip", "23.0"))
    path = user.write("e.yml", "dependencies:\n  - pip\n  - table=2\n  - pip:\n    - table<2\n")
    user.gapcrate("lock", path, code=3, says=["line 5 asks for table<2", "line 3 asks for table=2"])


def test_a_files_channels_come_before_this_machines(user):
    with Registry(conda("zlib", "0.1")) as private:
        text = f"channels: [{private.url}/lab]\ndependencies: [zlib, turbo]\n"
        assert user.pins(user.write("e.yml", text)) == {"zlib": "0.1", "turbo": "1"}
        alone = user.write("e.yml", text.replace("lab]", "lab, nodefaults]"))
        user.gapcrate("lock", alone, code=3, says="no channel has that package")


def test_an_export_from_windows_and_anaconda(user):
    path = user.write("environment.yml", WINDOWS_EXPORT.replace("\n", "\r\n").encode("utf-16"))
    says = [
        "did not ask for blas, vs2015_runtime",
        "left out onlyanaconda, jpeg",
        "took report from the Python index",
        "took python 3.9.1 for 3.9.7, zlib 1.2.13 for 1.2.11",
    ]
    pins = user.pins(path, says=says)
    assert pins == {
        "pip": "23.0",
        "table": "2.0",
        "turbo": "1",
        "zlib": "1.2.13",
        "report": "1",
        "extra": "1",
    }
    user.gapcrate("lock", path, "--strict", code=3, says="without --strict")


def test_an_export_that_fits_is_taken_as_it_is(user, registry):
    registry.add(conda("new", "1", ["__glibc >=2.28"], build="a"), conda("new", "1", build="b"))
    lock = user.lock(user.write("list.txt", "# platform: linux-64\nnew=1=a\nextra=1=pypi_0\n"))
    assert ("new-1-a.conda" in files(lock), "extra-1-py3-none-any.whl" in files(lock)) == (
        True,
        True,
    )
    assert (lock["target"]["glibc"], lock["notes"]) == ("2.28", [])


def test_a_gpu_build_never_becomes_a_cpu_one(user, registry):
    registry.add(
        conda("frame", "1.0", ["__cuda", "__glibc >=2.17"], build="cuda112_200", build_number=200),
        conda("frame", "1.0", build="cpu_100", build_number=100),
        conda("plain", "1.0", build="cpu_0"),
    )

    def export(line):
        text = f"name: work\ndependencies:\n  - {line}\n  - vs2015_runtime=14.27\nprefix: C:\\w\n"
        return user.write("exported.yml", text)

    assert files(user.lock(export("frame=1.0=py3.9_cuda11.3_0"))) == ["frame-1.0-cuda112_200.conda"]
    assert files(user.lock(export("frame=1.0=py39_cu102"))) == ["frame-1.0-cuda112_200.conda"]
    assert files(user.lock(export("frame=1.0=py3.9_cpu_0"), "--driver", "470.82")) == [
        "frame-1.0-cpu_100.conda"
    ]
    says = ["exported.yml, line 3: frame=1.0=py39hwin_0", "vs2015_runtime", "*cuda*"]
    user.gapcrate("lock", export("frame=1.0=py39hwin_0"), code=3, says=says)
    assert files(user.lock(export("frame=1.0=*cuda*"))) == ["frame-1.0-cuda112_200.conda"]
    user.gapcrate("lock", export("plain=1.0=gpu_0"), code=3, says="only CPU builds")


@pytest.mark.usefixtures("gpu_stack")
@pytest.mark.parametrize(
    "lines",
    [
        "[python=3.7, cudatoolkit=10.1, cudnn=7.6, pip: [tensorflow-gpu==2.0.0]]",
        "[cudatoolkit=10.1, tensorflow=2.0.0=mkl_0, pip: [tensorflow-gpu==2.0.0]]",
        "[cudatoolkit=10.1.243=h74a9793_0, tensorflow=2.0.0=gpu_py37_0, tensorflow-base=2.0.0=g_0,"
        " tensorflow-gpu=2.0.0=h0_0, numpy-base=1.20=py37_0, gast=0.4.0=py_0]",
    ],
)
def test_a_framework_gets_its_cuda_and_caps(user, lines):
    lock = user.lock(user.write("e.yml", f"dependencies: {lines}\n"), says="protobuf<3.21")
    assert list(lock["stack"].values())[:5] == [
        "tensorflow-gpu 2.0.0",
        "3.7.12",
        "10.0",
        "7.6.5",
        "10.1",
    ]
    assert "gast-0.2.2-0.conda" in files(lock)


def explicit_list(user, base, *packages, label=lambda package: ""):
    lines = [f"{base}/{p.details['subdir']}/{p.file}{label(p)}" for p in packages]
    return user.write("spec-file.txt", "\r\n".join(["# platform: linux-64", "@EXPLICIT", *lines]))


def md5(package):
    return "#" + hashlib.md5(package.data).hexdigest()


@pytest.mark.parametrize("label", [md5, lambda p: f"#sha256:{p.sha256}", lambda p: ""])
def test_an_explicit_list_needs_no_repodata(user, registry, label):
    packages = [
        python(),
        conda("x", "1", ["missing", "__glibc >=2.28"], old_format=True),
        noarch_python("table", "0.5"),
    ]
    with Registry(*packages) as host:
        path = explicit_list(
            user, f"http://me:secret@{host.host}/t/token/lab", *packages, label=label
        )
        lock = user.lock(path)
        assert files(lock) == [package.file for package in packages]
        assert (lock["target"]["glibc"], lock["packages"][0]["source"]) == ("2.28", "lab")
        assert "secret" not in str(lock)
        assert "token" not in str(lock)
        prefix = user.install(user.build(path, "extra"))
        assert registry.asked_for("repodata.json.zst") + host.asked_for("repodata.json.zst") == []
    assert (
        user.run(prefix / "bin/python", "-c", "import table, extra; print(table.VERSION)").stdout
        == "0.5\n"
    )


def test_an_explicit_list_is_checked_and_uses_the_mirror(user, registry):
    with Registry() as origin:
        path = explicit_list(
            user, origin.channel, conda("zlib", "1.3"), label=lambda p: "#" + "0" * 32
        )
        user.gapcrate("lock", path, code=4, says=["spec-file.txt, line 3", "MD5"])
        assert origin.requests == []


def test_an_explicit_list_for_another_platform_is_an_export(user):
    packages = [
        conda("zlib", "1.2.13", subdir="win-64", build="w"),
        conda("vc", "14", subdir="win-64"),
    ]
    with Registry() as origin:
        assert user.pins(
            explicit_list(user, origin.channel, *packages), says="did not ask for vc"
        ) == {"zlib": "1.2.13"}
        assert origin.requests == []


def test_an_export_without_builds_in_gbk(user):
    text = re.sub(r"(- \S+=\S+)=\S+", r"\1", WINDOWS_EXPORT.replace("extra==1", "extra"))
    for saved in (text.encode("gbk"), text.partition("prefix")[0]):
        pins = user.pins(user.write("e.yml", saved), says="left out onlyanaconda, report, jpeg")
        assert (pins["table"], pins["zlib"]) == ("2.0", "1.2.13")
    by_hand = user.write("e.yml", "dependencies: [mkl=2024, tabel=2.0]")
    user.gapcrate("lock", by_hand, code=3, says="no channel has that package")


def test_a_cpu_build_beside_cuda_is_refused(user, registry):
    registry.add(
        conda("cudatoolkit", "11.2.2"),
        conda("cudatoolkit", "11.3.1"),
        conda("frame", "1", build="cpu_0"),
    )
    registry.add(
        conda("frame", "1", ["__cuda", "cudatoolkit 11.2.*"], build="cuda_0", build_number=1)
    )
    assert "frame-1-cuda_0.conda" in files(
        user.lock(user.write("e.yml", "dependencies: [frame, cudatoolkit]"))
    )
    path = user.write("e.yml", "dependencies: [frame, cudatoolkit=11.3]")
    user.gapcrate("lock", path, code=3, says=["conda's frame 1 is a CPU build", "frame=*=*cuda*"])
    user.gapcrate("lock", path, "--strict", code=3, says="is a CPU build")
    path = user.write("e.yml", "dependencies: [frame=*=*cuda*, cudatoolkit=11.3]")
    user.gapcrate("lock", path, code=3, says="needs cudatoolkit 11.2.*")
    path = user.write("e.yml", "dependencies: [faiss-gpu=1.7=h1_0]")
    user.gapcrate("lock", path, code=3, says="is in none of the channels")


def test_a_package_comes_from_the_channel_that_it_names(user):
    with Registry(conda("zlib", "0.1"), conda("jpeg", "1")) as other:
        other.prefix = "nv/label/"
        label = f"{other.url}/nv/label/v1"
        text = f"channels: [{label}]\ndependencies: [conda-forge::zlib, nv/label/v1::jpeg]"
        lock = user.lock(user.write("e.yml", text))
        assert [(p["version"], p["source"]) for p in lock["packages"]] == [
            ("1", "nv/label/v1"),
            ("1.3", "conda-forge"),
        ]
        assert user.pins(user.write("e.yml", f"dependencies: ['{other.url}/Lab::zlib']")) == {
            "zlib": "0.1"
        }


def test_an_explicit_list_that_is_solved_again_keeps_its_channels_and_hashes(user):
    package = conda("own", "1")
    with Registry(package) as lab:
        path = explicit_list(user, f"{lab.url}/lab", package, label=lambda p: f"#{p.sha256}")
        assert user.pins(path, "conda:zlib", says="solved again") == {"own": "1", "zlib": "1.3"}
        explicit_list(user, f"{lab.url}/lab", package, label=lambda p: "#" + "0" * 64)
        user.gapcrate(
            "lock", path, "conda:zlib", code=4, says="line 3: the channel's own-1-0.conda"
        )


def test_a_pin_on_pip_moves_to_the_index_with_it(user, registry):
    registry.add(
        noarch_python("pip", "22.1", depends=["python", "setuptools"]),
        noarch_python("setuptools", "80"),
    )
    registry.add(wheel("pip", "22.1"), wheel("pip", "23.0"), wheel("setuptools", "58"))
    path = user.write("e.yml", "dependencies: [pip=22, pip: [setuptools==58]]")
    assert user.pins(path) == {"pip": "22.1", "setuptools": "58"}
