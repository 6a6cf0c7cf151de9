"""The Ansible role on a room of workstations: real Ansible, ssh and `serve`, and mock drivers."""

import json
import os
import random
import re
import signal
import sys
import time

import pytest

from support import patient
from support.ansible import Controller
from support.driver import V100
from support.hub import Hub
from support.packages import conda, python, wheel
from support.registry import Registry
from support.room import CONTROLLER, Room
from support.serving import add
from support.sources import OWN_PYTHON, OWN_SERIES, write_project
from support.user import RELEASE, User

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="sshd needs root")

PREFIX = "/opt/实验室 env"
MIRROR = f"http://{CONTROLLER}:8080/bundles"
DATA = {"data/__init__.py": "", "data/weights": random.Random(1).randbytes(20 << 20)}
BROKEN = {"app/__init__.py": "raise ImportError('a bad release')"}
HANG_UP = """
    pid=$$
    until grep -q ^sshd /proc/$pid/comm; do pid=$(awk '/^PPid/ {print $2}' /proc/$pid/status); done
    [ $pid = 1 ] || kill $pid
"""
AS_NOBODY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]


@pytest.fixture
def registry():
    apps = [wheel("app", "1"), wheel("app", "2"), wheel("app", "3", files=BROKEN)]
    with Registry(python(), *patient.packages(), wheel("data", "1", files=DATA), *apps) as registry:
        yield registry


@pytest.fixture
def user(tmp_path, registry):
    addresses = {"PIP_INDEX_URL": registry.index, "CONDA_CHANNEL_ALIAS": registry.url}
    return User(tmp_path, addresses, RELEASE)


@pytest.fixture
def room(user):
    with Room(user) as room:
        yield room


def controller(user, room, **variables):
    settings = {"gapcrate_prefix": PREFIX, "gapcrate_pubkey": user.key, **variables}
    return Controller(user, room.inventory(), room.inside, **room.connection(), **settings)


def publish(user, room, *bundles):
    command = [*user.unpacker, "serve", add(user, *bundles), "--bind", CONTROLLER]
    server = room.enter_context(user.start(*room.inside, *command))
    room.callback(server.send_signal, signal.SIGINT)
    assert "http://" in server.stdout.readline()


def build(user, version, *options, **keys):
    packages = ["data", f"app=={version}"]
    recipe = user.recipe(name="lab", serial=version, python="3.9", pip=packages, **keys)
    return user.build(recipe, "-o", f"lab {version} 包.tar.zst", *options)


def timed(what, play, *arguments, **options):
    start = time.monotonic()
    outcome = play(*arguments, **options)
    print(f"{what}: {time.monotonic() - start:.0f} s")
    return outcome


def test_twenty_hosts_of_which_two_are_unfit(user, room):
    for number in range(1, 21):
        room.add(f"pc{number:02}", STAND_IN_GPU=V100[0]).machine.driver(cards=[V100])
    ansible = controller(user, room, gapcrate_shared=True, gapcrate_trust="machine")
    before = {name: host.written() for name, host in room.hosts.items()}
    timed("probe", ansible.probe)
    assert sorted(path.stem for path in user.home.glob("probes/*")) == list(room.hosts)
    bundle = user.build("tf-gpu 2.0 + data", "--target", "probes", "-o", "lab.tar.zst")
    publish(user, room, bundle)

    room.hosts["pc03"].fill_disk()
    room.hosts["pc12"].machine.driver("390.87", [V100], cuda=None)
    unfit = ["pc03", "pc12"]
    fit = [name for name in room.hosts if name not in unfit]
    first = timed("first run", ansible.install, f"{MIRROR}/lab.tar.zst", code=2)
    print(json.dumps(first.failures, indent=2, ensure_ascii=False))
    assert sorted(first.failures) == unfit
    assert "(unchanged): the disk is full" in first.failures["pc03"]
    assert re.search(r"\(unchanged\).*390\.87 is too old", first.failures["pc12"])
    assert "18 passed, 2 failed: pc03, pc12" in first.text
    for name in unfit:
        assert (first.changed[name], room.hosts[name].written()) == (0, before[name])
    for name in fit:
        host = room.hosts[name]
        verified = host.run(
            *AS_NOBODY, "/usr/local/bin/gapcrate-unpack", "verify", PREFIX, "--json"
        )
        assert json.loads(verified.stdout)["signer"]["trusted"]
        assert [path for path in host.written() - before[name] if "var/tmp/" in path] == []

    installed = {name: host.written() for name, host in room.hosts.items()}
    second = timed("second run", ansible.install, f"{MIRROR}/lab.tar.zst", code=2)
    assert second.changed == dict.fromkeys(room.hosts, 0)
    assert sorted(second.failures) == unfit
    assert second.text.count("TASK [gapcrate : Download the bundle]") == 1  # for pc12
    assert {name: host.written() for name, host in room.hosts.items()} == installed


def test_an_update_from_the_mirror_goes_on_past_whole_batches_that_fail(user, room):
    off, small, new, good = (room.add(name) for name in ("off", "small", "new", "good"))
    ansible = controller(user, room)
    old = build(user, 1)
    update = build(user, 2, "--since", old)
    publish(user, room, old, update)
    small.fill_disk(leaving=40 << 20)
    before = {host.name: host.written() for host in (small, new, good)}
    predicted = ansible.install(f"{MIRROR}/{old.name}", "--check", "--limit=good").changed
    assert good.written() == before["good"]
    assert ansible.install(f"{MIRROR}/{old.name}", "--limit=good").changed == predicted
    failure = ansible.install(f"{MIRROR}/{old.name}", "--limit=small", code=2).failures["small"]
    assert re.search(r"\(unchanged\).*free", failure)

    off.process.kill()
    batches = ["-e", "gapcrate_batch=1"]
    outcome = ansible.install(f"{MIRROR}/{update.name}", *batches, code=2)
    print(json.dumps(outcome.failures, indent=2, ensure_ascii=False))
    assert outcome.changed == {"off": 0, "small": 0, "new": 0, "good": 1}
    assert "(unchanged): cannot reach the host" in outcome.failures["off"]
    assert re.search(r"\(unchanged\).*update", outcome.failures["new"])
    assert [host.name for host in (small, new) if host.written() != before[host.name]] == []
    good.run("test", "-d", f"{PREFIX}/{user.site}/app-2.dist-info")

    stopped = ansible.install(f"{MIRROR}/none.tar.zst", *batches, gapcrate_max_failures=2, code=2)
    assert "404" in stopped.failures["small"]
    assert "not tried" in stopped.failures["new"]


def test_a_host_that_is_lost_during_its_test_is_not_counted_as_good(user, room):
    lost, _ = room.add("lost"), room.add("good")
    # Only `doctor` runs it, since this bundle has no GPU code. It ends the sshd of that login.
    lost.machine.smi(HANG_UP)
    outcome = controller(user, room).install(build(user, 1), "-e", "gapcrate_batch=1", code=2)
    assert list(outcome.failures) == ["lost"]
    assert "(uninstalled): cannot reach the host" in outcome.failures["lost"]


def test_private_files_stay_private_unless_they_are_shared_on_purpose(user, room):
    host = room.add("pc")
    ansible = controller(user, room)
    user.write("grades.csv", "private")
    bundle = build(user, 1, files=[{"path": "grades.csv", "to": "grades.csv"}])
    before = host.written()
    refused = ansible.install(bundle, gapcrate_shared=True, code=2).failures["pc"]
    assert ("gapcrate_share_files" in refused, host.written()) == (True, before)

    ansible.install(bundle)
    assert host.run("cat", f"{PREFIX}/grades.csv").stdout == "private"
    host.run(*AS_NOBODY, "cat", f"{PREFIX}/grades.csv", code=1, says="Permission denied")
    ansible.install(bundle, gapcrate_shared=True, gapcrate_share_files=True)
    assert host.run(*AS_NOBODY, "cat", f"{PREFIX}/grades.csv").stdout == "private"

    host.run("chmod", "o-rx", PREFIX)
    assert "in a new prefix" in ansible.install(bundle, code=2).failures["pc"]


def test_private_models_and_wheels_from_a_folder_are_private_too(user, registry, room):
    room.add("pc")
    registry.add(python(OWN_PYTHON))
    write_project(user, "project", "mine", "1")
    keys = {"python": OWN_PYTHON, "pip": ["./project", "app"], "models": ["lab/open", "lab/closed"]}
    with Hub() as hub:
        hub.add("lab/open", {"config.json": "{}"})
        hub.add("lab/closed", {"config.json": "[]"}, private=True)
        login = {"HF_ENDPOINT": hub.url, "HF_TOKEN": hub.token}
        bundle = user.build(user.recipe(**keys), env=login)
    refused = controller(user, room).install(bundle, gapcrate_shared=True, code=2).failures["pc"]
    assert "private files (mine, lab/closed)" in refused


def test_another_key_is_refused_and_an_empty_folder_stays(user, room):
    host = room.add("pc")
    ansible = controller(user, room)
    bundle = build(user, 3)
    user.gapcrate("keygen", "-s", "other.key", "-p", "other.pub")
    host.run(*user.unpacker, "trust", "add", user.key)
    host.run("install", "-d", "-m", "2770", "-g", "65534", PREFIX)
    before = host.written()
    refused = ansible.install(bundle, gapcrate_pubkey="other.pub", code=2).failures["pc"]
    assert re.search(r"\(unchanged\).*key", refused)
    assert host.written() == before

    keys = ["other.pub", user.key.read_text().splitlines()[1]]
    assert "(uninstalled)" in ansible.install(bundle, gapcrate_pubkey=keys, code=2).failures["pc"]
    assert host.run("find", PREFIX, "-printf", "%m %G").stdout == "2770 65534"


def test_an_ordinary_user_installs_at_home_and_becomes_root_for_the_machine(user, room):
    host = room.add("pc")
    host.run("useradd", "--create-home", "--password", "*", "admin")
    host.run("sh", "-c", "echo root:of-this-host | chpasswd")
    ansible = controller(user, room)
    ansible.variables["ansible_user"] = "admin"
    bundle = build(user, 1)
    ansible.install(bundle, gapcrate_prefix="~/lab")
    owners = ["stat", "-c", "%U"]
    at_home = [f"/home/admin/{path}" for path in ("lab", ".local/bin/gapcrate-unpack")]
    assert host.run(*owners, *at_home).stdout.split() == ["admin", "admin"]

    ansible.variables |= {"ansible_become": True, "ansible_become_method": "su"}
    ansible.variables |= {"ansible_become_password": "of-this-host", "gapcrate_shared": True}
    ansible.install(bundle)
    assert (
        host.run(*owners, PREFIX, "/usr/local/bin/gapcrate-unpack").stdout.split() == ["root"] * 2
    )
    assert ansible.install(bundle, "--check").changed == {"pc": 0}
    assert [path for path in host.written() if "var/tmp/" in path] == []


def test_an_update_that_undoes_itself_is_not_rolled_back_again(user, registry, room):
    host = room.add("pc")
    ansible = controller(user, room)
    for version, script in [("1", 'touch "$PREFIX/ran"'), ("2", "echo no fonts; exit 1")]:
        registry.add(conda("fonts", version, files={"bin/.fonts-post-link.sh": script}))
    host.run(*user.unpacker, "install", build(user, 1), "-p", PREFIX, "--pubkey", user.key)
    works = build(user, 2, conda=["fonts=1"])
    assert "would run as root" in ansible.install(works, code=2).failures["pc"]
    ansible.install(works, gapcrate_scripts="run")

    fails = build(user, 3, conda=["fonts=2"])
    failure = ansible.install(fails, gapcrate_scripts="run", code=2).failures["pc"]
    assert re.search(r"\(unchanged\).*no fonts", failure)
    host.run("test", "-f", f"{PREFIX}/ran")


def test_wheels_only_with_two_signers_and_a_changed_file(user, room):
    host = room.add("pc")
    user.gapcrate("keygen", "-s", "other.key", "-p", "other.pub")
    bundle = user.build("app==1", "--wheels-only", "--python", OWN_SERIES)
    keys = {"gapcrate_pubkey": [user.key, "other.pub"], "gapcrate_require_signers": 2}
    ansible = controller(user, room, gapcrate_python=sys.executable, **keys)
    assert re.search(r"\(unchanged\).*sign", ansible.install(bundle, code=2).failures["pc"])
    user.gapcrate("sign", bundle, "--key", "other.key")
    ansible.install(bundle)

    host.run("sh", "-c", 'echo edited >> "$0"', f"{PREFIX}/pyvenv.cfg")
    assert ansible.install(bundle, "--check").changed == {"pc": 1}
    assert ansible.install(bundle).changed == {"pc": 1}
    host.run("/usr/local/bin/gapcrate-unpack", "verify", PREFIX)
