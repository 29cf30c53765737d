"""What every part of the benchmark needs: its input, its command, and a fair race."""

import json
import os
import re
import shutil
import subprocess
import sys
import time
import venv
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from typing import Any

HERE = Path(__file__).resolve().parent
JOB = HERE.parent / "mobilelog"


class Bench:
    profile = False  # Whether the parts that can do so write CPU profiles.

    def __init__(self, topohost: Path, work: Path, records: int, rounds: int) -> None:
        self.topohost, self.work, self.records, self.rounds = topohost, work, records, rounds
        self.state, self.output = work / "state", work / "output.txt"
        self.database = work / "plain.db"
        venv.create(work / "bare", symlinks=True)  # The same Python without msgpack.
        self.environments = {
            "msgpack": dict(os.environ),
            "JSON": {**os.environ, "PATH": f"{work / 'bare/bin'}:{os.environ['PATH']}"},
        }

    def logs(self, records: int) -> Path:
        return logs(self.work, records)

    def command(self, topology: Path, *flags: str) -> list[str | Path]:
        shutil.rmtree(self.state, ignore_errors=True)
        return [self.topohost, "run", topology, "--state", self.state, *flags]

    def scan(self, table: str) -> Iterator[dict[str, Any]]:
        command: list[str | Path] = [self.topohost, "scan", table, "--state", self.state]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
            yield from map(json.loads, process.stdout or ())

    @contextmanager
    def serving(self, command: Sequence[str | Path], ready: str) -> Iterator[tuple[int, str]]:
        """Run a server, and give its process and the group of `ready` once its log has that."""
        log = self.output.with_suffix(".log")
        with open(log, "w") as stderr, subprocess.Popen(command, stderr=stderr) as server:
            try:
                while not (found := re.search(ready, log.read_text(), re.DOTALL)):
                    if server.poll() is not None:
                        sys.exit(f"{command} has ended:\n{log.read_text()}")
                    time.sleep(0.02)
                yield server.pid, found[1]
            finally:
                server.terminate()

    def race(
        self, name: str, count: int, alone: Callable[[], float], hosted: Callable[[], float]
    ) -> None:
        """Run two functions in turn, each of which returns its seconds."""
        pairs = [(alone(), hosted()) for _ in range(self.rounds)]
        theirs, ours = (round(count / median(side), -3) for side in zip(*pairs, strict=True))
        ratio = spread([baseline / seconds for baseline, seconds in pairs])
        print(f"{name}: baseline {theirs:,.0f}/s, topohost {ours:,.0f}/s, {ratio} times as fast")


def input_folder(folder: Path, fill: Callable[[Path], object]) -> Path:
    """Return the folder, which `fill` makes unless an earlier run has."""
    if not folder.exists():
        unfinished = folder.with_suffix(".part")
        fill(unfinished)
        unfinished.rename(folder)
    for path in folder.iterdir():  # No side should be the one to wait for the disk.
        path.read_bytes()
    return folder


def logs(work: Path, records: int) -> Path:
    def generate(folder: Path) -> None:
        subprocess.run([sys.executable, JOB / "generate.py", folder, str(records)], check=True)

    return input_folder(work / f"logs-{records}", generate)


def services(work: Path, verb: str, *args: str) -> str:
    command: list[str | Path] = ["go", "run", "./cmd/services", verb, work, *args]
    return subprocess.check_output(command, cwd=HERE.parents[1], text=True)


def start_service(work: Path, name: str) -> str:
    """Return its address."""
    return services(work, "start", name).strip().partition("=")[2]


def spread(values: list[float], digits: int = 2) -> str:
    return f"{median(values):,.{digits}f} ({min(values):,.{digits}f} to {max(values):,.{digits}f})"
