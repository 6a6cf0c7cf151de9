"""Real Ansible, with the shipped playbooks."""

import json
import re
import sys
from dataclasses import dataclass
from pathlib import Path

from support.user import RELEASE, ROOT

PLAYBOOK = Path(sys.executable).with_name("ansible-playbook")
SETTINGS = {
    "LC_ALL": "C.UTF-8",
    "ANSIBLE_PIPELINING": "true",
    "ANSIBLE_PYTHON_INTERPRETER": "/usr/bin/python3",
    "ANSIBLE_DISPLAY_SKIPPED_HOSTS": "false",
}


@dataclass
class Outcome:
    text: str

    def recap(self, column):
        rows = re.findall(rf"^(\S+) +: (?=ok=).*\b{column}=(\d+)", self.text, re.M)
        assert rows, self.text
        return {host: int(count) for host, count in rows}

    @property
    def changed(self):
        return self.recap("changed")

    @property
    def failures(self):
        """What the report says at the end, by host."""
        report = self.text.partition("PLAY [Name the hosts that failed]")[2]
        rows = re.findall(r"^fatal: \[(\S+)\]: FAILED! => (.*)", report, re.M)
        return {host: json.loads(result)["msg"] for host, result in rows}


class Controller:
    def __init__(self, user, hosts, inside=(), **variables):
        self.user, self.inside, self.playbooks = user, inside, ROOT / "ansible"
        self.variables = {"gapcrate_unpacker": RELEASE / "gapcrate-unpack", **variables}
        self.hosts = hosts

    def play(self, name, *options, code=0, **variables):
        """A variable given as None is left out."""
        given = {k: v for k, v in (self.variables | variables).items() if v is not None}
        inventory = {"all": {"hosts": self.hosts, "vars": given}}
        file = self.user.write("room.json", json.dumps(inventory, default=str))
        command = [*self.inside, PLAYBOOK, "-i", file, self.playbooks / name, *options]
        result = self.user.run(*command, code=code, env=SETTINGS)
        assert "[WARNING]" not in result.stderr, result.stderr
        assert "[DEPRECATION WARNING]" not in result.stderr, result.stderr
        return Outcome(result.stdout)

    def probe(self, *options, **variables):
        return self.play("gapcrate-probe.yml", *options, **variables)

    def install(self, bundle, *options, **variables):
        return self.play("gapcrate-install.yml", *options, gapcrate_bundle=bundle, **variables)
