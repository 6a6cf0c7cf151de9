"""Shared and linked prefixes, modulefiles, `register`, and installs that change nothing."""

import json
import os
import re
import shutil
import tempfile
from pathlib import Path

import pytest

from support.packages import PLACEHOLDER, File, conda, wheel
from support.trees import tree
from support.user import RELEASE, on_both_platforms

BIG = "big/data"
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as other users")


@pytest.fixture
def bundles(user, registry):
    registry.add(wheel("big", "1", files={BIG: "x" * 100_000, "big/__init__.py": "V = 1"}))
    registry.add(conda("conf", "1", files={"etc/conf": File(PLACEHOLDER, patch="text")}))
    registry.add(wheel("one", "1"), wheel("two", "1"))
    return [user.build(f"big + conda:conf + {n}", "-o", f"{n}.zst") for n in ("one", "two")]


def install(user, bundle, *arguments, prefix="env", **options):
    words = ["install", bundle, "--prefix", prefix, "--pubkey", user.key, "--json", *arguments]
    return json.loads(user.unpack(*words, **options).stdout)


def mode(path):
    return path.stat().st_mode & 0o777


def test_a_shared_prefix_is_open_to_all_and_stays_so(user, bundles):
    prefix = user.home / "lab/envs/env"
    for bundle, how in zip(bundles, ["--shared", "--replace"], strict=True):
        user.install(bundle, how, prefix=prefix, umask=0o077)
        everything = [prefix.parent.parent, prefix.parent, prefix, *prefix.rglob("*")]
        assert {mode(path) for path in everything if path.is_dir()} == {0o755}
        assert {mode(path) & 0o446 for path in everything} == {0o444}
        assert {mode(prefix / user.site / BIG), mode(prefix / "bin/python")} == {0o444, 0o555}
        user.unpack("verify", prefix)
    user.unpack("rollback", prefix, umask=0o077)
    assert mode(prefix / user.site / "one.py") == 0o444


def test_sharing_does_not_open_the_users_own_files(user, bundles):
    prefix = user.install(bundles[0], umask=0o077)
    user.write(prefix / "notes/secret", "mine").chmod(0o600)
    user.install(bundles[0], "--replace", "--shared", umask=0o077)
    assert (mode(prefix), mode(prefix / "notes/secret")) == (0o755, 0o600)


def test_one_that_was_limited_to_a_group_stays_so(user, bundles):
    prefix = user.install(bundles[0], "--shared")
    user.run("chmod", "-R", "o-rwx", prefix)
    user.install(bundles[1], "--replace")
    assert (mode(prefix), mode(prefix / user.site / "two.py")) == (0o750, 0o440)


def test_a_repaired_file_and_a_stopped_install_end_read_only(user, bundles):
    prefix = user.install(bundles[0], "--shared")
    (prefix / user.site / BIG).unlink()
    user.unpack("repair", prefix, bundles[0])
    assert mode(prefix / user.site / BIG) == 0o444
    (prefix / user.site / BIG).chmod(0o600)  # as if it had not come that far
    assert install(user, bundles[0], "--replace", "--shared")["unchanged"]
    assert mode(prefix / user.site / BIG) == 0o444


def test_a_script_can_write_when_it_is_replaced(user, registry):
    for version in "12":
        files = {"bin/.loaders-post-link.sh": 'echo ran >> "$PREFIX/list"; true', "list": ""}
        registry.add(conda("loaders", version, files=files))
        bundle = user.build(f"conda:loaders={version}", "-o", f"{version}.zst")
        words = ["install", bundle, "-p", "env", "--pubkey", user.key, "--shared", "--replace"]
        user.run("unshare", "--map-user=1000", *user.unpacker, *words)
        assert (user.home / "env/list").read_text() == "ran\n"
        assert mode(user.home / "env/list") == 0o444


def test_no_private_channel_gets_a_public_address(user, registry):
    registry.add(conda("tool", "1"))
    bundle = user.build("conda:tool", "--channel", f"{registry.url}/internal")
    record = json.loads((user.install(bundle) / "conda-meta/tool-1-0.json").read_text())
    assert record["url"] == "file:///your-channels/internal/linux-64/tool-1-0.conda"


def test_a_shared_prefix_is_listed_for_every_user(user, bundles):
    def listed():
        result = user.unpack("list", "--json", env={"HOME": user.home / "colleague"})
        return [
            (Path(p["prefix"]).name, p["shared"]) for p in json.loads(result.stdout)["prefixes"]
        ]

    user.install(bundles[0], prefix="private")
    prefix = user.install(bundles[0], "--shared", says="keeps other users out")
    assert listed() == [("env", True)]
    user.unpack("uninstall", prefix)
    assert (listed(), prefix.exists()) == ([], False)


@needs_root
def test_one_who_is_not_root_can_share_too(user, bundles):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "var/tmp").mkdir(parents=True)
        (folder / "etc").mkdir()
        for public in (folder, folder / "var/tmp"):
            public.chmod(0o1777)
        for file in (RELEASE / "gapcrate-unpack", user.key, *bundles):
            shutil.copy(file, folder)

        def run(who, *words):
            become = ["setpriv", f"--reuid={who}", f"--regid={who}", "--clear-groups"]
            env = {"HOME": folder / str(who), "GAPCRATE_SYSTEM_ROOT": folder}
            return user.run(*become, "./gapcrate-unpack", *words, cwd=folder, env=env, umask=0o077)

        shared = ["--shared", "--pubkey", "signing.pub", "--prefix"]
        run(60001, "install", "one.zst", *shared, "a")
        assert str(folder / "a") in run(60002, "list").stdout
        run(60002, "verify", "a")
        # The other's owner could change a linked file at any time.
        run(60002, "install", "two.zst", *shared, "b", "--link-from", "a")
        assert (folder / "b" / user.site / BIG).stat().st_nlink == 1


class TestLinkFrom:
    @pytest.fixture
    def first(self, user, bundles):
        return user.install(bundles[0], "--shared", prefix="first")

    def test_identical_files_are_one(self, user, bundles, first):
        result = install(user, bundles[1], "--shared", "--link-from", first)
        second = user.home / "env"
        assert (second / user.site / BIG).samefile(first / user.site / BIG)
        assert result["linked"]["size"] > 100_000
        assert (second / "etc/conf").read_text() == str(second)
        user.unpack("verify", first)
        user.unpack("uninstall", first)
        user.unpack("verify", second)

    def test_a_changed_file_is_not_taken(self, user, bundles, first):
        changed = first / user.site / BIG
        before = changed.stat()
        changed.chmod(0o644)
        changed.write_text("y" * 100_000)
        changed.chmod(0o444)
        os.utime(changed, ns=(before.st_atime_ns, before.st_mtime_ns))
        second = user.install(bundles[1], "--shared", "--link-from", first)
        assert (second / user.site / BIG).read_text() == "x" * 100_000
        assert changed.read_text() == "y" * 100_000

    @pytest.mark.parametrize("shared", ["first", "second"])
    def test_a_writable_file_is_never_linked(self, user, bundles, shared):
        first = user.install(bundles[0], *["--shared"] * (shared == "first"), prefix="first")
        second = user.install(
            bundles[1], *["--shared"] * (shared == "second"), "--link-from", first
        )
        assert {p.stat().st_nlink for p in second.rglob("*") if p.is_file()} == {1}

    def test_replacing_and_repairing_leave_the_other_alone(self, user, bundles, first):
        before = tree(first)
        second = user.install(bundles[0], umask=0o077)
        user.install(bundles[1], "--replace", "--shared", "--link-from", first)
        assert (second / user.site / BIG).samefile(first / user.site / BIG)
        (second / user.site / "big/__init__.py").unlink()
        user.unpack("repair", second, bundles[1])
        user.unpack("rollback", second)
        user.unpack("uninstall", second)
        assert tree(first) == before

    def test_a_rollback_does_not_change_the_others_access(self, user, bundles, first):
        before = tree(first)
        second = user.install(bundles[1], "--shared", "--link-from", first)
        user.install(bundles[0], "--replace")
        user.run("chmod", "-R", "o-rwx", second)
        user.unpack("rollback", second)
        assert (tree(first), mode(second / user.site / BIG)) == (before, 0o440)

    def test_a_script_cannot_write_through_a_link(self, user, registry, first):
        script = f'chmod u+w "$PREFIX/{user.site}/{BIG}"; echo >> "$PREFIX/{user.site}/{BIG}"'
        registry.add(conda("loaders", "1", files={"bin/.loaders-post-link.sh": script}))
        bundle = user.build("big + conda:loaders")
        second = user.install(bundle, "--shared", "--scripts", "--link-from", first)
        user.unpack("verify", first)
        assert (second / "bin/python3.9").samefile(first / "bin/python3.9")

    def test_it_must_be_a_prefix(self, user, bundles):
        user.install(bundles[0], "--link-from", user.home, code=2, says="--link-from")
        assert not (user.home / "env").exists()


@on_both_platforms
def test_installing_what_is_there_changes_nothing(user, registry):
    registry.add(wheel("one", "1"), wheel("two", "1"))
    old, new = (user.build(name, "-o", f"{name}.zst") for name in ("one", "two"))
    assert [install(user, b, "--replace")["unchanged"] for b in (old, new)] == [False, False]
    file = user.home / "env" / user.site / "two.py"
    inode = file.stat().st_ino
    for more in ([], ["--dry-run"]):
        assert install(user, new, "--replace", *more)["unchanged"]
    assert file.stat().st_ino == inode
    user.unpack("rollback", "env")
    assert (file.exists(), file.with_name("one.py").exists()) == (False, True)


def test_other_options_or_a_fault_install_it_again(user, bundles):
    def is_unchanged(*options):
        return install(user, bundles[0], "--replace", *options)["unchanged"]

    assert not is_unchanged()
    for option in ("--compile", "--shared"):
        assert [is_unchanged(option), is_unchanged(option), is_unchanged()] == [False, True, True]
    assert not is_unchanged("--force")
    (user.home / "env" / user.site / BIG).unlink()
    assert [is_unchanged(), is_unchanged()] == [False, True]


@pytest.mark.parametrize("built_in_tcl", ["yes", "no"])
def test_lmod_loads_and_unloads_it(user, registry, built_in_tcl):
    registry.add(conda("tool", "1", files={"bin/tool": File("#!/bin/sh\necho ran\n", True)}))
    odd = "a [b] {c} \"d\" 'e' $f 值"
    bundle = user.build(user.recipe(name="My Tool", conda=["tool"], env={"ODD": odd}))
    prefix = user.install(bundle, prefix="it's my [env] $x 环境")
    shutil.copytree(prefix / "share/modulefiles", user.home / "modules")
    script = """. /usr/share/lmod/lmod/init/bash; module use "$HOME/modules"; module load my-tool
        tool; printenv ODD CONDA_PREFIX; module unload my-tool; echo "$PATH${ODD-}" """
    said = user.run("bash", "-ec", script, env={"LMOD_FAST_TCL_INTERP": built_in_tcl}).stdout
    assert said.splitlines() == ["ran", odd, str(prefix), user.env["PATH"]]


def test_the_line_that_install_prints_loads_the_module(user, bundles):
    words = ["install", bundles[0], "--shared", "--pubkey", user.key, "--prefix"]
    (line,) = re.findall("Module: +(.*)", user.unpack(*words, "env").stdout)
    script = f". /usr/share/lmod/lmod/init/bash; {line}; command -v python"
    assert user.run("bash", "-ec", script).stdout == f"{user.home}/env/bin/python\n"
    assert "to a folder of MODULEPATH" in user.unpack(*words, "my env").stdout


class TestRegister:
    @pytest.fixture
    def prefix(self, user, registry):
        registry.add(wheel("ipykernel", "1"))
        prefix = user.install(user.build("ipykernel"), prefix="My Env")
        python = prefix / "bin/python3.9"  # the stand-in finds its packages by PYTHONPATH
        python.write_text(python.read_text().replace("here=", '[ "$1" = -E ] && shift\nhere='))
        return prefix

    def test_uninstall_undoes_it_and_other_entries_stay(self, user, prefix):
        listed = user.write(".conda/environments.txt", "/opt/conda\r\n/other")
        foreign = user.write(".local/share/jupyter/kernels/my-env/kernel.json", "{}")
        for _ in range(2):
            name = json.loads(user.unpack("register", prefix, "--json").stdout)["kernel"]
        kernels = foreign.parent.parent
        spec = json.loads((kernels / name / "kernel.json").read_text())
        assert spec["argv"][:3] == [str(prefix / "bin/python"), "-m", "ipykernel_launcher"]
        assert listed.read_bytes() == f"/opt/conda\r\n/other\n{prefix}\n".encode()
        user.unpack("register", prefix, "--name", "my-env", code=2, says="another --name")
        user.unpack("uninstall", prefix)
        assert (list(kernels.iterdir()), foreign.read_text()) == ([foreign.parent], "{}")
        assert listed.read_bytes() == b"/opt/conda\r\n/other\n"

    def test_an_edited_kernel_is_never_lost(self, user, prefix):
        user.unpack("register", prefix, "--name", "tf")
        file = user.home / ".local/share/jupyter/kernels/tf/kernel.json"
        edited = json.dumps({**json.loads(file.read_text()), "env": {"A": "1"}})
        file.write_text(edited)
        user.unpack("register", prefix, "--name", "tf")
        user.unpack("uninstall", prefix, says="you have edited it")
        assert file.read_text() == edited

    def test_it_can_be_undone_when_the_prefix_is_gone(self, user, prefix):
        user.unpack("register", prefix)
        shutil.rmtree(prefix)
        user.unpack("register", prefix, "--remove")
        assert list(user.home.rglob("kernel.json")) == []

    def test_without_ipykernel_there_is_no_kernel(self, user, bundles):
        prefix = user.install(bundles[0])
        user.unpack("register", prefix, "--name", "x", code=3, says="add ipykernel")
        user.unpack("register", prefix, says="no ipykernel")
        assert list(user.home.rglob("kernel.json")) == []
        assert (user.home / ".conda/environments.txt").read_text() == f"{prefix}\n"
