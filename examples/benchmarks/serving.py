"""DRPC through one Python bolt, against the same function as a bare Go handler."""

import json
import subprocess
from collections.abc import Sequence
from pathlib import Path

from harness import HERE, Bench, spread
from measure import cpu_seconds_of_tree

EXCLAMATION = HERE.parent / "exclamation" / "topology.json"
CONNECTIONS = 64

Figures = dict[str, float]


class Serving(Bench):
    def drpc(self) -> None:
        """The callers share the cores with the server, and check every answer."""
        callers, seconds = self.work / "callers", max(0.2, 4 * self.records / 1_000_000)
        subprocess.run(["go", "build", "-o", callers, "."], cwd=HERE / "callers", check=True)
        loaded: dict[str, list[Figures]] = {}
        lone: dict[str, list[Figures]] = {}
        for _ in range(self.rounds):
            servers: dict[str, Sequence[str | Path]] = {
                "a bare Go handler": [callers, "serve"],
                "DRPC through Python": self.command(EXCLAMATION, "--drpc", "0"),
            }
            for name, command in servers.items():
                ready = r"serving DRPC at (\S+)\n" + ("" if command[0] == callers else ".*running ")
                with self.serving(command, ready) as (pid, address):
                    url = address + "/drpc/exclamation"
                    call(callers, pid, url, CONNECTIONS, seconds / 8)  # To warm up.
                    loaded.setdefault(name, []).append(
                        call(callers, pid, url, CONNECTIONS, seconds)
                    )
                    lone.setdefault(name, []).append(call(callers, pid, url, 1, seconds / 2))
        for name, rounds in loaded.items():
            rate = spread([r["requests"] / r["seconds"] for r in rounds], 0)
            cost = spread([1e6 * r["cpu"] / r["requests"] for r in rounds], 0)
            print(f"{name}, {CONNECTIONS} connections: {rate} requests/s, {delays(rounds)}")
            print(f"  the server's CPU time for each: {cost} µs")
            print(f"  a lone request: {delays(lone[name])}")


def call(callers: Path, server: int, url: str, connections: int, seconds: float) -> Figures:
    before = cpu_seconds_of_tree(server)
    output = subprocess.check_output([callers, url, str(connections), f"{seconds}s"])
    return {**json.loads(output), "cpu": cpu_seconds_of_tree(server) - before}


def delays(rounds: list[Figures]) -> str:
    p50, p99 = (spread([1000 * r[key] for r in rounds]) for key in ("p50", "p99"))
    return f"median {p50} ms, 99th percentile {p99} ms"
