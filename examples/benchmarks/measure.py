"""Running a command, and reading what it cost. Linux only."""

import os
import subprocess
import sys
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from hashlib import blake2b
from pathlib import Path


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    peak_mb: float  # Of the largest single process.


def timed(
    command: Sequence[str | Path], output: Path, env: Mapping[str, str] | None = None
) -> Cost:
    """Run a command to its end, with its standard output going to a file."""
    errors = output.with_suffix(".log")
    with open(output, "w") as stdout, open(errors, "w") as stderr:
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=stdout, stderr=stderr, env=env)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"{command} ended with status {process.returncode}:\n{errors.read_text()}")
    return Cost(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6)


def seconds_to_first_line(command: Sequence[str | Path]) -> float:
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        assert process.stdout is not None
        line = process.stdout.readline()
        seconds = time.perf_counter() - start
        process.stdout.read()
    if process.returncode or not line:
        sys.exit(f"{command} failed or printed nothing")
    return seconds


def cpu_seconds_of_tree(pid: int) -> float:
    """Return the CPU time so far of a running process's threads and descendants."""
    total = 0.0
    for thread in Path(f"/proc/{pid}/task").iterdir():
        total += int((thread / "schedstat").read_text().split()[0]) / 1e9
    for stat in Path("/proc").glob("[0-9]*/stat"):
        try:
            parent = int(stat.read_text().rpartition(")")[2].split()[1])
        except OSError:  # It has just ended.
            continue
        if parent == pid:
            total += cpu_seconds_of_tree(int(stat.parent.name))
    return total


def fingerprint(rows: Iterable[str]) -> tuple[int, int]:
    """Return the number of rows, and a sum of their hashes that ignores their order."""
    count = total = 0
    for row in rows:
        count += 1
        total += int.from_bytes(blake2b(row.encode(), digest_size=8).digest(), "big")
    return count, total
