"""conda's link scripts, and the other things that a package does to its environment."""

import json
import os
import signal
import time

import pytest

from support.packages import PLACEHOLDER, File, conda
from support.trees import tree
from support.user import in_namespace

SPEC = "python 3.9 + conda:loaders"
WRITES = 'echo "$PKG_NAME $PKG_VERSION $PKG_BUILDNUM" > "$PREFIX/loaders.cache"\n'


@pytest.fixture
def bundle_with(user, registry):
    def build(script, version="1", files=None):
        files = {"bin/.loaders-post-link.sh": script, "etc/list": "as packed\n", **(files or {})}
        registry.add(conda("loaders", version, files=files))
        return user.build(f"{SPEC}={version}", "-o", f"{version}.tar.zst")

    return build


def test_they_run_in_order_in_the_active_environment(user, registry):
    tool = File('#!/bin/sh\necho "$1 $FROM_HOOK" >> "$PREFIX/order"\n', executable=True)
    first = {"bin/tool": tool, "etc/conda/activate.d/a.sh": "export FROM_HOOK=yes\n"}
    last = WRITES + 'tool loaders\necho "See $PKG_NAME" >> "$PREFIX/.messages.txt"\n'
    registry.add(
        conda("loaders", "1", ["zlib"], {"bin/.loaders-post-link.sh": last}, build_number=7),
        conda("zlib", "1", files={**first, "bin/.zlib-post-link.sh": "[[ a ]] && tool zlib\n"}),
    )
    bundle = user.build(SPEC)
    assert "bin/.loaders-post-link.sh" in user.unpack("info", bundle).stdout
    prefix = user.install(bundle, "--scripts", prefix="my $env 环境", says="See loaders")
    assert (prefix / "order").read_text() == "zlib yes\nloaders yes\n"
    assert (prefix / "loaders.cache").read_text() == "loaders 1 7\n"


@pytest.mark.parametrize("platform", ["win-64"])
def test_on_windows_the_batch_file_runs(user, registry):
    script = (
        'echo %PKG_NAME%> "%PREFIX%\\loaders.cache"\r\nif exist "%PREFIX%\\..\\fail" exit 1\r\n'
    )
    files = {"Scripts/.loaders-post-link.bat": script, "bin/.loaders-post-link.sh": "exit $X"}
    registry.add(conda("loaders", "1", files=files))
    bundle = user.build(SPEC)
    prefix = user.install(bundle, "--scripts", prefix="my env")
    assert (prefix / "loaders.cache").read_text().strip() == "loaders"
    user.unpack("verify", prefix)
    user.write("fail", "")
    user.install(bundle, "--scripts", prefix="other", code=1, says="loaders 1 failed")
    assert not (user.home / "other").exists()


def test_root_must_choose_and_others_need_not(user, bundle_with):
    bundle = bundle_with(WRITES)
    install = [*user.unpacker, "install", bundle, "--pubkey", user.key, "--prefix"]
    user.run(*in_namespace(), *install, "root", code=2, says=["--scripts", "--no-scripts"])
    assert not (user.home / "root").exists()
    user.run(*in_namespace(), *install, "root", "--no-scripts", says="loaders are skipped")
    assert not (user.home / "root/loaders.cache").exists()
    user.run("unshare", "--map-user=1000", *install, "other")
    assert (user.home / "other/loaders.cache").exists()


def test_a_dry_run_runs_none(user, bundle_with):
    user.install(bundle_with('touch "$HOME/ran"'), "--scripts", "--dry-run")
    assert not (user.home / "ran").exists()


def test_verify_accepts_what_they_did_and_nothing_later(user, bundle_with):
    script = WRITES + 'cd "$PREFIX"; echo more >> etc/list; rm etc/gone; mkdir d; ln -s ../etc d/l'
    prefix = user.install(bundle_with(script, files={"etc/gone": ""}), "--scripts")
    user.unpack("verify", prefix)
    (prefix / "etc/list").write_text("edited")
    assert "1 changed and 0 missing" in user.unpack("verify", prefix, code=4).stderr


def test_what_they_wrote_is_not_taken_for_the_users(user, bundle_with):
    script = WRITES + 'echo "$PKG_VERSION" >> "$PREFIX/etc/list"'
    prefix = user.install(bundle_with(script), "--scripts")
    (prefix / "notes").write_text("mine")
    user.install(bundle_with(script, "2"), "--scripts", "--replace")
    assert (prefix / "loaders.cache").read_text() == "loaders 2 0\n"
    assert (prefix / "etc/list").read_text() == "as packed\n2\n"
    user.unpack("rollback", prefix)
    assert (prefix / "loaders.cache").read_text() == "loaders 1 0\n"
    assert not (prefix / "set-aside").exists()
    (prefix / "notes").unlink()
    user.unpack("uninstall", prefix)
    assert not (prefix / "loaders.cache").exists()


def test_an_update_carries_them_and_runs_them_again(user, bundle_with):
    script = 'echo "$PKG_VERSION" > "$PREFIX/etc/list"'
    first = bundle_with(script)
    prefix = user.install(first, "--scripts")
    bundle_with(script, "2")
    update = user.build(f"{SPEC}=2", "--since", first, "-o", "update.tar.zst")
    user.install(update, "--scripts", "--replace")
    assert (prefix / "etc/list").read_text() == "2\n"
    user.unpack("verify", prefix)


FAILS = WRITES + 'echo "no such loader" >&2; exit 3'


def test_a_failure_leaves_nothing(user, bundle_with):
    user.install(bundle_with(FAILS), "--scripts", code=1, says=["no such loader", "--no-scripts"])
    assert list(user.home.glob("*env*")) == []


def test_a_failure_leaves_the_old_prefix_and_its_rollback(user, bundle_with):
    prefix = user.install(bundle_with(WRITES), "--scripts")
    user.install(bundle_with(WRITES, "2"), "--scripts", "--replace")
    (prefix / "notes").write_text("mine")
    (prefix / "etc/list").write_text("edited")
    before = tree(prefix)
    user.install(bundle_with(FAILS, "3"), "--scripts", "--replace", "--force", code=1)
    assert tree(prefix) == before
    user.unpack("rollback", prefix)
    assert (prefix / "loaders.cache").read_text() == "loaders 1 0\n"
    assert list(user.home.glob("env.set-aside*")) == []


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGINT])
def test_after_a_kill_the_next_command_puts_the_old_prefix_back(user, bundle_with, ending):
    prefix = user.install(bundle_with(WRITES), "--scripts")
    slow = bundle_with(WRITES + 'touch "$HOME/began"; sleep 60', "2")
    install = ["install", slow, "--prefix", prefix, "--pubkey", user.key, "--replace", "--scripts"]
    with user.start(*user.unpacker, *install, start_new_session=True) as process:
        while not (user.home / "began").exists():
            assert process.poll() is None
            time.sleep(0.02)
        if ending == signal.SIGKILL:
            (prefix / "results").write_text("saved meanwhile")
        os.killpg(process.pid, ending)
    user.unpack("verify", prefix)
    assert (prefix / "loaders.cache").read_text() == "loaders 1 0\n"
    if ending == signal.SIGKILL:
        assert (user.home / "env.set-aside-1/results").read_text() == "saved meanwhile"
    assert not list(user.home.glob(".env*withdrawn*"))


@pytest.mark.parametrize(
    ("line", "downloader"),
    [
        ('if ! /usr/bin/curl -L "$URL" > "$PREFIX/data"; then exit 1; fi', "curl"),
        ('X=$(wget -q -O- "$URL")', "wget"),
        ('"$PREFIX/bin/python" -m pip install tool', "pip install"),
        ("installBiocDataPackage.sh genome", "installbiocdatapackage.sh"),
        ('pip install --no-index "$PREFIX/a.whl"', None),
        ('# curl is not needed\necho "use wget for $PKG_NAME"', None),
        ("cat <<EOF\nRun wget in $PREFIX\nEOF", None),
        ('ln -s libcurl.so.4 "$PREFIX/lib/libcurl.so"', None),
    ],
)
def test_a_script_that_downloads_is_refused(user, registry, line, downloader):
    registry.add(conda("loaders", "1", files={"bin/.loaders-post-link.sh": line}))
    says = f"downloads with `{downloader}`" if downloader else ()
    user.gapcrate("build", SPEC, code=3 if downloader else 0, says=says)


def test_one_that_only_prints_is_a_notice_and_needs_no_choice(user, bundle_with):
    bundle = bundle_with('echo "Read the licence" >> "$PREFIX/.messages.txt"')
    assert json.loads(user.unpack("info", bundle, "--json").stdout)["scripts"] == []
    user.install(bundle, says="Read the licence")


def test_an_absolute_link_costs_only_itself(user, registry):
    links = {"lib/in": File(link=f"{PLACEHOLDER}/etc/list"), "lib/out": File(link="/etc/passwd")}
    registry.add(conda("loaders", "1", files={"etc/list": "ours", **links}))
    prefix = user.install(user.build(SPEC, says="its link lib/out is left out"))
    assert (prefix / "lib/in").read_text() == "ours"
    assert not (prefix / "lib/out").is_symlink()
