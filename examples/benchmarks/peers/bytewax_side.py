"""Bytewax, with recovery on and a snapshot every second."""

import socket
import subprocess
from functools import partial
from pathlib import Path

from pypi import python_with, together
from side import Files, Job, Side

VERSION = "0.21.1"
FLOWS = Path(__file__).resolve().with_name("bytewax_job.py")


def sides(tools: Path) -> list[Side]:
    python = python_with(tools / "bytewax", f"bytewax[kafka]=={VERSION}", "confluent-kafka==2.16.2")
    name, guarantee = f"Bytewax {VERSION}", "exactly-once; to Kafka, at-least-once output"
    return [Side(name, guarantee, ("alerts", "words", "state"), partial(command, python))]


def command(python: Path, job: Job) -> list[str]:
    ends = job.ends
    if isinstance(ends, Files):
        flow = f"through_files{job.work, str(ends.source), str(ends.sink)}"
    else:
        flow = f"through_topics{job.work, ends.broker, ends.source, ends.sink}"
    # One recovery partition for each process. Making them is not timed.
    subprocess.run([python, "-m", "bytewax.recovery", job.scratch, "2"], check=True)
    run = [
        *(str(python), "-m", "bytewax.run", f"{FLOWS}:{flow}"),
        f"--recovery-directory={job.scratch}",
        "--snapshot-interval=1",
        "--backup-interval=3600",  # No time goes to deleting old snapshots.
        f"--addresses={';'.join(free_addresses())}",
    ]
    # Two processes, since two workers in one would share Python's lock. The second would rest
    # for a whole second if it found the first not yet listening.
    later = ["sh", "-c", 'sleep 0.1 && exec "$@"', "sh"]
    return together([*run, "--process-id=0"], [*later, *run, "--process-id=1"])


def free_addresses() -> list[str]:
    any_port = ("127.0.0.1", 0)
    with socket.create_server(any_port) as first, socket.create_server(any_port) as second:
        return [f"127.0.0.1:{each.getsockname()[1]}" for each in (first, second)]
