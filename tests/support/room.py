"""A room of workstations, for root only. Each has its own network namespace, disk and sshd.

The namespaces are joined to the controller's by a bridge, and to nothing else. A host sees this
machine's files, but what it writes to the folders in OWN_FOLDERS goes to its disk.
"""

import contextlib
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

from support.driver import Machine
from support.user import User

CONTROLLER = "192.0.2.254"
OWN_FOLDERS = ["etc", "home", "opt", "usr/local", "var"]
# For `sh -e`, so that nothing is written unless the overlays are there. Its arguments are the
# host's folder, the disk's size, and OWN_FOLDERS. Root gets an empty home.
BOOT = """
    folder=$1 size=$2; shift 2
    mount -t tmpfs -o "size=$size" disk "$folder/disk"
    for own; do
        mkdir -p "$folder/disk/files/$own" "$folder/disk/work/$own"
        mount -t overlay -o "lowerdir=/$own,upperdir=$folder/disk/files/$own" \\
            -o "workdir=$folder/disk/work/$own" overlay "/$own"
    done
    mkdir -p /home/root
    sed -i '/^root:/s|:/root:|:/home/root:|' /etc/passwd
    cp "$folder/../key.pub" /etc/room.pub
    touch /var/tmp /var/log
    mount -t tmpfs run /run
    mkdir /run/sshd
    chmod 755 /run /run/sshd
    ip link set lo up
    echo ready
    read -r _
    exec /usr/sbin/sshd -D -e -f "$folder/sshd_config" 2>&1
"""


@dataclass
class Host:
    user: User
    name: str
    address: str
    folder: Path
    machine: Machine
    process: subprocess.Popen

    def run(self, *command, **options):
        inside = ["nsenter", "--target", self.process.pid, "--net", "--mount"]
        inside.append(f"--pid=/proc/{self.process.pid}/ns/pid_for_children")
        env = {"HOME": "/home/root", "GAPCRATE_SYSTEM_ROOT": self.machine.root}
        return self.user.run(*inside, *command, env=env, **options)

    def written(self):
        """Each path that the host has written, with a file's size and time, but for its logs."""
        kinds = ["-type", "d", "-printf", "%P\\n", "-o", "-printf", "%P %s %T@\\n"]
        listed = self.run("find", self.folder / "disk/files", *kinds).stdout.splitlines()
        return {line for line in listed if not line.startswith("var/log/")}

    def fill_disk(self, leaving=0):
        free = int(self.run("df", "-B1", "--output=avail", self.folder / "disk").stdout.split()[1])
        self.run("fallocate", "-l", free - leaving, self.folder / "disk/filler")


class Room(contextlib.ExitStack):
    def __init__(self, user):
        super().__init__()
        self.user, self.hosts, self.folder = user, {}, user.home / "room"
        self.folder.mkdir()
        self.public_key(self.folder / "key")
        script = f"""ip link set lo up && ip link add room up type bridge &&
            ip address add {CONTROLLER}/24 dev room && echo ready && exec cat"""
        self.inside = ["nsenter", "--target", self.start("--net", "sh", "-c", script).pid, "--net"]

    def start(self, *arguments):
        """In a PID namespace, so that all that it starts ends with it."""
        namespaces = ["unshare", "--pid", "--kill-child"]
        process = self.user.start(*namespaces, *arguments, stdin=subprocess.PIPE)
        self.enter_context(process)
        self.callback(process.kill)
        assert process.stdout.readline() == "ready\n", process.stderr.read()
        return process

    def public_key(self, file):
        self.user.run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "", "-f", file)
        return file.with_suffix(".pub").read_text()

    def add(self, name, disk="256M", **variables):
        """`variables` are set for whoever logs in."""
        folder, number = self.folder / name, len(self.hosts) + 1
        (folder / "disk").mkdir(parents=True)
        address = f"192.0.2.{number}"
        with (self.folder / "known_hosts").open("a") as known:
            known.write(f"{address} {self.public_key(folder / 'key')}")
        variables["GAPCRATE_SYSTEM_ROOT"] = folder / "machine"
        variables["PATH"] = self.user.env["PATH"]
        settings = [
            f"ListenAddress {address}",
            f"HostKey {folder}/key",
            "AuthorizedKeysFile /etc/room.pub",
            "AuthenticationMethods publickey",
            "PrintLastLog no",
            "PidFile none",
            "Subsystem sftp internal-sftp",
            "SetEnv " + " ".join(f'"{name}={value}"' for name, value in variables.items()),
        ]
        (folder / "sshd_config").write_text("\n".join(settings) + "\n")
        process = self.start(
            "--net", "--mount-proc", "sh", "-ec", BOOT, "sh", folder, disk, *OWN_FOLDERS
        )
        host = Host(self.user, name, address, folder, Machine(User(folder, variables)), process)
        peer = ["peer", "name", "eth0", "netns", process.pid]
        link = ["ip", "link", "add", f"to{number}", "up", "master", "room", "type", "veth", *peer]
        self.user.run(*self.inside, *link)
        host.run("sh", "-ec", f"ip address add {address}/24 dev eth0; ip link set eth0 up")
        process.stdin.write("\n")
        process.stdin.flush()
        assert "listening" in process.stdout.readline()
        self.hosts[name] = host
        return host

    def inventory(self):
        return {name: {"ansible_host": host.address} for name, host in self.hosts.items()}

    def connection(self):
        """Ansible's variables. ssh reads none of this machine's settings or keys."""
        options = [
            f"UserKnownHostsFile={self.folder}/known_hosts",
            "StrictHostKeyChecking=yes",
            "IdentitiesOnly=yes",
        ]
        return {
            "ansible_user": "root",
            "ansible_private_key_file": self.folder / "key",
            "ansible_ssh_common_args": " -o ".join([f"-F {os.devnull}", *options]),
        }
