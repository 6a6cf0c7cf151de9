"""What a Windows prefix holds, and using it, under wine."""

import base64
import csv
import hashlib
import json

import pytest

from support import windows
from support.binaries import pe
from support.packages import PLACEHOLDER, File, conda, wheel
from support.windows import native

SITE = "Lib/site-packages"
POINTS = "[console_scripts]\ntool = tool:main\n[gui_scripts]\nwindow = tool:main\n"
WORDS = ["a b", "中文", 'say "hi"', "ends\\", "", "100%&"]


@pytest.fixture
def platform():
    return windows.WINDOWS


@pytest.fixture
def tool(registry):
    files = {
        "tool.py": "",
        "tool-1.data/scripts/old.py": "#!pythonw -u\nprint()\n",
        "tool-1.data/headers/tool.h": "",
        "tool-1.data/data/share/数据.txt": "data",
    }
    registry.add(wheel("tool", "1", files=files, entry_points=POINTS))


def printed(result):
    return result.stdout.split("\n")[:-1]


@pytest.mark.usefixtures("tool")
def test_a_wheel_is_spread_and_recorded(user):
    prefix = user.install(user.build("tool"), prefix="my env")
    assert (prefix / "Scripts/old.py").read_text() == f'#!"Z:{prefix}/pythonw.exe" -u\nprint()\n'
    *rows, _ = csv.reader((prefix / SITE / "tool-1.dist-info/RECORD").read_text().splitlines())
    assert {row[0].removeprefix("../../") for row in rows if row[0].startswith("..")} == {
        *("Scripts/tool.exe", "Scripts/tool-script.py", "Scripts/old.py", "share/数据.txt"),
        *("Scripts/window.exe", "Scripts/window-script.pyw", "include/tool/tool.h"),
    }
    for path, digest, size in rows:
        data = (prefix / SITE / path).read_bytes()
        actual = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()
        assert (digest, int(size)) == (f"sha256={actual}", len(data))
    assert [path for path in prefix.rglob("*") if path.is_symlink()] == []


def subsystem(program):
    data = program.read_bytes()
    return data[int.from_bytes(data[60:64], "little") + 92]


@pytest.mark.usefixtures("tool")
@pytest.mark.parametrize(
    ("name", "python", "script", "kind"),
    [
        ("tool", "python.exe", "tool-script.py", 3),
        ("window", "pythonw.exe", "window-script.pyw", 2),
    ],
)
def test_a_launcher_passes_on_its_arguments_and_the_exit_code(user, name, python, script, kind):
    prefix = user.install(user.build("tool"), prefix="张三/my env")
    launcher = prefix / f"Scripts/{name}.exe"
    result = user.wine(launcher, *WORDS, code=len(WORDS) + 1)
    assert printed(result) == [native(prefix / python), native(prefix / "Scripts" / script), *WORDS]
    assert subsystem(launcher) == kind
    (prefix / "python.exe").unlink()
    user.wine(prefix / "Scripts/tool.exe", code=101, says=["cannot start", "张三"])


def test_conda_packages_are_placed_and_patched_as_on_windows(user, registry):
    link = {"noarch": {"type": "python", "entry_points": ["pure = pure:main"]}}
    files = {"site-packages/pure.py": "", "python-scripts/old.py": ""}
    registry.add(
        conda("pure", "1", ["python"], files, info={"link.json": json.dumps(link)}, noarch="python")
    )
    files = {
        "Library/x.pc": File(f"prefix={PLACEHOLDER}/Library\n", patch="text"),
        "Library/bin/x.dat": File(f"{PLACEHOLDER}\0", patch="binary"),
        "Scripts/pips.exe": File(
            f"stub {PLACEHOLDER}\0#!{PLACEHOLDER}\\python.exe\nPK", patch="binary"
        ),
        "Scripts/.x-post-link.bat": '@echo off\r\necho "The terms" >> %PREFIX%\\.messages.txt\r\n',
        "Scripts/.x-pre-link.bat": "del *",
    }
    registry.add(conda("x", "1", files=files))
    bundle = user.build("conda:x conda:pure", says="will run 1 of conda's link scripts")
    prefix = user.install(bundle, "--no-scripts", says="The terms")
    assert (prefix / "Library/x.pc").read_text() == f"prefix=Z:{prefix}/Library\n"
    assert (prefix / "Library/bin/x.dat").read_text() == f"{PLACEHOLDER}\0"
    assert (
        prefix / "Scripts/pips.exe"
    ).read_text() == f"stub {PLACEHOLDER}\0#!Z:{prefix}\\python.exe\nPK"
    record = json.loads((prefix / "conda-meta/pure-1-0.json").read_text())
    assert {entry["_path"]: entry["path_type"] for entry in record["paths_data"]["paths"]} == {
        "Scripts/pure-script.py": "windows_python_entry_point_script",
        "Scripts/pure.exe": "windows_python_entry_point_exe",
        f"{SITE}/pure.py": "hardlink",
        "Scripts/old.py": "hardlink",
    }
    assert all((prefix / path).is_file() for path in record["files"])
    user.wine(prefix / "Scripts/pure.exe", code=1)


def test_links_become_copies(user, registry):
    files = {
        "a/real": "bytes",
        "a/link": File(link="real"),
        "again": File(link="a/link"),
        "folder": File(link="a"),
        "nowhere": File(link="missing"),
        "a/up": File(link="../a"),
    }
    registry.add(conda("x", "1", files=files))
    prefix = user.install(
        user.build("conda:x", says="no file of this package and are left out: nowhere, a/up")
    )
    for path in ("a/link", "again", "folder/real", "folder/link"):
        assert ((prefix / path).read_text(), (prefix / path).is_symlink()) == ("bytes", False)
    user.unpack("verify", prefix)


@pytest.mark.parametrize(
    ("paths", "says"),
    [
        (["x/aux.py"], "name of a device"),
        (["COM1/x.py"], "name of a device"),
        (["x/notes."], "ends in a dot"),
        (["x /a"], "or a space"),
        (["x/a.txt:hidden"], "alternate stream"),
        (["x/what?"], "one of"),
        (["x/Image.py", "x/image.py"], "only in letter case"),
        (["É/a.py", "é/a.py"], "only in letter case"),
        (["x/A", "x/a/b"], "but a file or link"),
        (["x-1.data/data/PYTHON.EXE"], "only in letter case"),
    ],
)
def test_what_windows_cannot_have_is_refused_when_building(user, registry, paths, says):
    registry.add(wheel("x", "1", files={path: path for path in paths}))
    user.gapcrate("build", "x", code=3, says=says)
    assert list(user.home.glob("*.zst")) == []


def test_folders_and_equal_files_may_differ_in_case(user, registry):
    files = {"pkg/Same.py": "same", "pkg/same.py": "same", "PKG/other.py": ""}
    registry.add(wheel("x", "1", files=files))
    prefix = user.install(user.build("x"))
    user.unpack("verify", prefix)
    user.unpack("uninstall", prefix)
    assert not prefix.exists()
    user.gapcrate("build", "--carry", user.write("nul.zip", ""), code=4)
    user.gapcrate("build", "--carry", user.write("nul.txt", ""), code=3, says="name of a device")


@pytest.fixture
def activatable(user, registry):
    hooks = {
        "etc/conda/activate.d/x.bat": '@set "HOOKED=%CONDA_PREFIX%"\r\n@echo noise\r\n',
        "etc/conda/deactivate.d/x.bat": "@set HOOKED=\r\n",
    }
    registry.add(conda("x", "1", ["python"], hooks))
    return user.install(user.build("conda:x"), prefix="张三 (lab)/my env")


def test_activation_in_cmd_and_its_undoing(user, activatable):
    show = '"%P%\\python.exe" --variables PATH CONDA_PREFIX HOOKED PYTHONHOME PROMPT'
    activate = 'call "%P%\\Scripts\\activate.bat" >nul'
    result = user.batch(
        *(
            "set PROMPT=$G",
            show,
            activate,
            activate,
            show.replace('"%P%\\python.exe"', "python"),
            "call deactivate",
            show,
        ),
        env={"P": native(activatable), "PYTHONHOME": "mine"},
    )
    lines, root = printed(result), native(activatable)
    folders = [
        "",
        "\\Library\\mingw-w64\\bin",
        "\\Library\\usr\\bin",
        "\\Library\\bin",
        "\\Scripts",
        "\\bin",
    ]
    assert lines[5:10] == [
        "".join(f"{root}{f};" for f in folders) + lines[0],
        root,
        root,
        "",
        "(my env) $G",
    ]
    assert lines[10:] == lines[:5]


def test_run(user, activatable):
    result = user.unpack("run", native(activatable), "--", "python", *WORDS, code=len(WORDS))
    assert printed(result) == [native(activatable / "python.exe"), *WORDS]
    result = user.unpack("run", activatable, "python", "--variables", "CONDA_PREFIX", "HOOKED")
    assert printed(result) == [native(activatable)] * 2
    user.unpack("run", activatable, "missing", code=1, says="cannot run 'missing'")


def test_the_hooks_name_the_dlls_and_their_folders(user, registry):
    names = [
        "cudart64_110",
        "cublasLt64_11",
        "cublas64_11",
        "cufft64_10",
        "curand64_10",
        "cusparse64_11",
        "cusolver64_11",
    ]
    toolkit = {f"nvidia/{name[:6]}/bin/{name}.dll": pe() for name in names}
    toolkit["nvidia/cuda_nvcc/nvvm/libdevice/libdevice.10.bc"] = ""
    cudnn = {"nvidia/cudnn/bin/cudnn64_8.dll": pe("ZLIBWAPI.dll", "ucrtbase.dll")}
    registry.add(wheel("tensorflow", "2.6.0"), wheel("cuda-toolkit", "11.8.0", files=toolkit))
    registry.add(wheel("nvidia-cudnn-cu11", "8.9.0", files=cudnn))
    registry.add(
        conda(
            "libzlib-wapi",
            "1.3",
            files={f"Library/bin/{n}.dll": pe() for n in ("zlibwapi", "ucrtbase")},
        )
    )
    site = user.install(user.build("tf 2.6", "--cuda-from", "wheels")) / SITE
    assert (site / "_gapcrate_cuda.txt").read_text().splitlines() == [
        *list(toolkit)[:-1],
        "../../Library/bin/zlibwapi.dll",
        *cudnn,
        "nvidia/cuda_nvcc/",
    ]
    folders = (site / "_gapcrate_dlls.txt").read_text().splitlines()
    assert {"nvidia/cudnn/bin", "nvidia/cudart/bin", "../../Library/bin"} <= set(folders)
