"""The unpacker's dealings with Windows itself, under wine."""

import json
import os
import re
import shutil
import time
from pathlib import Path

import pytest

from support import driver, windows
from support.forge import forge
from support.packages import wheel
from support.user import RELEASE, ROOT
from support.windows import UNPACKER, Window, native

FILE_CALLS = ["CreateFileW", "CreateDirectory", "FindFirstFile", "MoveFile", "GetFileAttributes"]
GPU_STACK = {"cuda": "11.2", "gpu": {"driver": "460.82", "driver_floor": "452.39"}}


@pytest.fixture
def platform():
    return windows.WINDOWS


@pytest.fixture
def bundle(user):
    return user.build("python", "-o", "usb/环境.tar.zst")


def test_it_is_one_small_file_that_needs_only_windows_own_dlls(user):
    listing = user.run("x86_64-w64-mingw32-objdump", "-p", UNPACKER).stdout
    needed = {name.lower() for name in re.findall(r"DLL Name: (\S+)\.dll", listing)}
    assert needed == {"advapi32", "kernel32", "msvcrt", "setupapi", "shell32", "ws2_32"}
    assert UNPACKER.stat().st_size < 3_000_000
    on_linux = user.run(RELEASE / "gapcrate-unpack", "--help").stdout
    assert user.unpack("--help").stdout == on_linux


def test_an_installed_gapcrate_carries_it(user):
    user.run("cmake", "--install", RELEASE, "--prefix", user.home / "opt")
    build = ["opt/bin/gapcrate", "build", "python", "--platform", "win-64"]
    user.run(*build, env={"GAPCRATE_WINDOWS_DIR": None})
    assert (user.home / UNPACKER.name).read_bytes() == UNPACKER.read_bytes()
    shutil.rmtree(user.home / "opt/lib")
    user.run(*build, env={"GAPCRATE_WINDOWS_DIR": None}, code=1, says="./run")


def test_run_is_started_again_when_the_programs_are_first_needed(user):
    script = user.write("run", '#!/bin/sh\necho "$GAPCRATE_WANTS" "$@"\n')
    script.chmod(0o755)
    user.programs = Path(shutil.copy(RELEASE / "gapcrate", user.home)).parent
    env = {"GAPCRATE_RUN": script, "GAPCRATE_WINDOWS_DIR": None}
    said = user.gapcrate("build", "python", env=env).stdout
    assert said == "win-64 build python --platform win-64\n"
    assert "GAPCRATE_WANTS" in (ROOT / "run").read_text()


def test_every_path_reaches_the_system_in_the_long_form(user, registry):
    """wine would open a long path without it too, so its log of the calls is read."""
    deep = "/".join(["深" * 50] * 6) + "/module.py"
    registry.add(wheel("deep", "1", files={deep: "deep"}))
    bundle = user.build("deep", "-o", "usb/deep.zst")
    calls = []
    for command in (
        ["install", "usb\\deep.zst", "-p", ".\\new\\..\\my env\\", "--pubkey", user.key],
        ["install", native(bundle), "-p", "my env", "--pubkey", user.key, "--replace", "--force"],
        ["verify", "MY ENV"],
    ):
        log = user.unpack(*command, env={"WINEDEBUG": "-all,trace+file"}).stderr
        assert ("LongPathsEnabled" in log, "was installed as" in log) == (
            command[0] == "install",
            False,
        )
        calls += re.findall(rf":file:(?:{'|'.join(FILE_CALLS)})\w* \(?L\"(.*)", log)
    assert (user.home / "my env/Lib/site-packages" / deep).read_text() == "deep"
    assert len(calls) > 100
    ours = [call for call in calls if not call.startswith("C:\\\\windows")]
    assert [call for call in ours if not call.startswith("\\\\\\\\?\\\\")] == []


def test_a_chinese_user_has_a_home_and_a_trust_store(user, bundle):
    home = user.home / "用户/张三"
    user.write(home / "AppData/gapcrate/trusted/实验室.pub", user.key.read_text())
    result = user.batch(
        *(
            'set "USERPROFILE=%H%"',
            'set "APPDATA=%H%\\AppData"',
            '"%U%" install "%B%" --prefix ~\\env',
        ),
        env={"H": native(home), "U": native(UNPACKER), "B": native(bundle)},
    )
    assert f"Run:       {native(home)}\\env\\python.exe\n" in result.stdout
    assert (home / "env/python.exe").exists()


@pytest.mark.parametrize(
    ("prefix", "says"),
    [
        ("a;b", "semicolon"),
        ("aux/env", "device"),
        ("a?b", "one of"),
        ("Q:\\env", "'Q:' is not a folder"),
        ("Z:\\", "was not changed"),
    ],
)
def test_an_unusable_prefix(user, bundle, prefix, says):
    user.unpack("install", bundle, "-p", prefix, "--pubkey", user.key, code=2, says=says)


@pytest.mark.parametrize("path", ["con", "a/nul.txt", "a:stream", "a.", "C:/x"])
def test_a_signed_plan_cannot_name_a_device_or_a_stream(user, path):
    plan = [{"op": "template", "path": path, "mode": "644", "parts": ["x"]}]
    user.install(forge(user, plan), code=4, says="Windows cannot have")
    assert ((user.home / "env").exists(), user.leftovers()) == (False, [])


def test_a_scanner_that_lets_go_is_waited_for(user, bundle):
    with user.holding(bundle, 2):
        prefix = user.install(bundle)
    with user.holding(prefix, 4):
        start = time.monotonic()
        user.install(bundle, "--replace", "--force")
        assert time.monotonic() - start > 2
    with user.holding(prefix / "conda-meta/history", 2):
        user.unpack("uninstall", prefix)
    assert (prefix.exists(), user.leftovers()) == (False, [])


def test_an_environment_in_use_is_explained_and_left_alone(user, bundle):
    prefix = user.install(bundle)
    user.install(bundle, "--replace", "--force")
    with user.holding(user.key.with_suffix(".key"), 60, prefix / "python.exe"):
        says = ["is in use by python.exe (process ", "close Python"]
        user.install(bundle, "--replace", "--force", code=1, says=says)
        user.unpack("rollback", prefix, code=1, says=says)
        user.unpack("uninstall", prefix, code=1, says=says)
    with user.holding(prefix, 60):
        user.install(
            bundle, "--replace", "--force", code=1, says=["cannot replace", "Explorer window"]
        )
    user.unpack("verify", prefix)
    assert user.leftovers() == [".env.gapcrate-previous"]


@pytest.mark.parametrize("held", ["env/Lib/os.py", ".env.gapcrate-previous"])
def test_uninstall_removes_nothing_while_a_part_is_held(user, bundle, held):
    prefix = user.install(bundle)
    user.install(bundle, "--replace", "--force")
    with user.holding(user.home / held, 60):
        user.unpack("uninstall", prefix, code=1, says=[held, "it is in use"])
    user.unpack("verify", prefix)
    user.unpack("uninstall", prefix)
    assert (prefix.exists(), user.leftovers()) == (False, [])


def test_what_would_hold_the_prefix_is_found_before_unpacking(user, bundle):
    prefix = user.home / "env"
    prefix.mkdir()
    user.install(bundle, "--dry-run", cwd=prefix, code=1, says="this terminal")
    inside = shutil.copy(bundle, user.install(bundle))
    user.install(inside, "--replace", "--force", "--dry-run", code=2, says="move the bundle")


def test_wheels_alone_need_the_machines_visual_cpp_runtime(user, registry):
    registry.add(wheel("app", "1"))
    bundle = user.build("app", "--wheels-only", "--python", "3.9")
    install = ["install", bundle, "-p", "env", "--pubkey", user.key]
    assert "msvcp140.dll" not in user.unpack(*install, code=2, says="--python").stderr
    runtime = windows.WINE_PREFIX / "drive_c/windows/system32/msvcp140.dll"
    aside = runtime.rename(runtime.with_suffix(".aside"))
    try:
        user.unpack(*install, code=2, says="lacks msvcp140.dll")
    finally:
        aside.rename(runtime)


def test_only_a_dead_runs_stage_is_removed(user, bundle):
    dead, alive = (user.write(f".env.gapcrate-stage-{name}/file", "").parent for name in "ab")
    lock = user.home / f"{alive.name}.lock"
    lock.mkdir()
    with user.holding(lock, 60):
        user.install(bundle)
    assert (dead.exists(), alive.exists()) == (False, True)


@pytest.fixture
def gpu(user):
    """Makes a driver, in the folder where older ones put nvidia-smi, and two CUDAs on PATH."""

    def install(version):
        folder = user.write("NVSMI/nvidia-smi.exe", windows.stand_in()).parent
        user.write(
            folder / "smi.txt",
            driver.table(version, [driver.V100], "11.4").replace("Persistence-M", "     TCC/WDDM"),
        )
        others = [
            user.write(f"{name}/cudart64_101.dll", "").parent
            for name in ("CUDA/v10.1/bin", "PhysX/Common")
        ]
        user.env["WINEPATH"] = ";".join(map(native, [folder, *others]))
        return f"another CUDA: Z:{others[0]}, with cudart64_101.dll"

    return install


def test_probe(user, gpu):
    report = json.loads(user.unpack("probe", "--json").stdout)
    assert (report["platform"], report["glibc"], report["status"]) == ("win-64", None, "no_card")
    on_linux = user.run(
        RELEASE / "gapcrate", "probe", "--json", env={"GAPCRATE_SYSTEM_ROOT": None, "PATH": ""}
    )
    assert report["cpu_features"] == json.loads(on_linux.stdout)["cpu_features"]

    user.unpack("probe", "-o", "机器.json", says=gpu("471.11"))
    report = json.loads((user.home / "机器.json").read_text())
    assert (report["driver"], report["gpus"][0]["compute_capability"]) == ("471.11", "7.0")
    assert report["stray_cuda"] == [f"Z:{user.home}/CUDA/v10.1/bin"]
    user.gapcrate("plan", "tf 2.11", "--target", "机器.json", code=3, says="Windows")
    with (user.home / "NVSMI/smi.txt").open() as pasted:
        assert "471.11" in user.unpack("probe", "--smi", "-", stdin=pasted).stdout


def test_the_install_check_and_the_doctor(user, gpu):
    carried = [{"member": "installers/472.12-desktop-win10.exe", "driver": "472.12"}]
    bundle = forge(user, [], stack=GPU_STACK | {"python": "3.9.1"}, carried=carried)
    gpu("442.19")
    says = ["442.19 is too old", "nvidia-driver-472.12\\installers\\472.12-desktop-win10.exe\n"]
    user.install(bundle, code=3, says=says)
    stray = gpu("471.11")
    prefix = user.install(bundle, says=stray)
    layers = json.loads(user.unpack("doctor", prefix, "--json", code=3).stdout)["layers"]
    found = {layer["name"]: (layer["status"], layer["summary"]) for layer in layers}
    assert found["driver"] == ("ok", "471.11")
    assert found["surroundings"] == ("warning", f"PATH has {stray}")
    assert "starting python.exe failed" in found["python"][1]


def test_a_double_click_shows_asks_installs_and_waits(user, bundle):
    built = json.loads(user.gapcrate("build", "python", "-o", "usb/a.tar.zst", "--json").stdout)
    taken = user.write("taken/file", "").parent
    window = Window(user, bundle.with_name(UNPACKER.name))
    window.expect("2. 环境.tar.zst")
    window.answer("its number:", "3")
    window.answer("its number:", "2")
    window.expect("Python 3.9.1")
    window.expect(built["fingerprint"])
    window.answer("[yes/no]", "yes")
    window.answer("which folder?", native(taken))
    window.expect("not an empty folder")
    window.answer("which folder?", f'"{native(user.home)}\\我的 env"')
    window.expect("Installing")
    window.expect("我的 env\\python.exe")
    assert window.close_with_a_key() == 0
    user.unpack("verify", "我的 env", "--pubkey", user.key)


def test_a_dropped_bundle_with_an_unconfirmed_signer_is_not_installed(user, bundle):
    before = os.listdir(user.home)
    window = Window(user, UNPACKER, native(bundle))
    window.answer("[yes/no]", "no")
    window.expect("no trusted key")
    assert window.close_with_a_key() == 4
    window = Window(user, UNPACKER)
    window.expect("there is no bundle")
    assert window.close_with_a_key() == 2
    assert os.listdir(user.home) == before
