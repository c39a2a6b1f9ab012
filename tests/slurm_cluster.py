"""A real one-node Slurm cluster on loopback, from Debian's slurmctld, slurmd, slurm-client and munge."""

import getpass
import ipaddress
import os
import socket
import subprocess
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.helpers import attempt, run
from tests.processes import wait_until

CONFIG = """
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser={user}
SlurmdUser={user}
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1,sched_min_interval=0
SlurmdParameters=config_overrides
KillWait=2
NodeName=node NodeHostname={host} NodeAddr=127.0.0.1 CPUs=4 RealMemory=16000
PartitionName=main Nodes=node Default=YES
PartitionName=other Nodes=node
"""


def free_ports():
    with socket.create_server(("127.0.0.1", 0)) as first, socket.create_server(("127.0.0.1", 0)) as second:
        return first.getsockname()[1], second.getsockname()[1]


@pytest.fixture(scope="session")
def slurm():
    """Start a cluster of 4 CPUs and 16 GB, and point SLURM_CONF at it. Each test process gets its own."""
    host = socket.gethostname()
    # The daemons listen on the address of the host's name, whatever NodeAddr says.
    assert ipaddress.ip_address(socket.gethostbyname(host)).is_loopback, f"map {host} to 127.0.0.1 in /etc/hosts"
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="slurm", dir="/tmp")))
        folder.chmod(0o755)  # munged wants a socket that is within everyone's reach.
        config = folder / "slurm.conf"
        config.write_text(
            CONFIG.format(host=host.split(".")[0], ports=free_ports(), user=getpass.getuser(), folder=folder)
        )
        stack.enter_context(pytest.MonkeyPatch.context()).setenv("SLURM_CONF", str(config))
        log = stack.enter_context(open(folder / "daemons.log", "w"))

        def start(*command):
            daemon = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, cwd=folder)
            stack.callback(stack.enter_context(daemon).terminate)

        def said():
            return Path(log.name).read_text()

        (folder / "munge.key").touch(0o600)
        (folder / "munge.key").write_bytes(os.urandom(128))
        files = [f"--{kind}-file={folder}/munge.{kind}" for kind in ("key", "pid", "seed")]
        start("/usr/sbin/munged", "--foreground", f"--socket={folder}/munge.socket", *files)
        wait_until((folder / "munge.socket").exists, said)
        start("/usr/sbin/slurmctld", "-D")
        wait_until(lambda: "UP" in attempt("scontrol", "ping").stdout, said)
        start("/usr/sbin/slurmd", "-D", "-N", "node")
        wait_until(lambda: attempt("sinfo", "--noheader", "--format=%t").stdout.split() == ["idle"], said)
        yield config
        run("scancel", f"--user={getpass.getuser()}")
        wait_until(lambda: not run("squeue", "--noheader"), said)
