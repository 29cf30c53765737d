"""The main job against one plain Python script, and the host's latency, start and rest."""

import json
import os
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path
from statistics import median

from harness import HERE, JOB, Bench, spread
from measure import Cost, cpu_seconds_of_tree, fingerprint, seconds_to_first_line, timed


class MainJob(Bench):
    def host(self, name: str, logs: Path, codec: str = "msgpack") -> Cost:
        command = self.command(JOB / name, "--once", "--set", f"LOGS={logs}")
        cost = timed(command, self.output, self.environments[codec])
        if ("using JSON" in self.output.with_suffix(".log").read_text()) != (codec == "JSON"):
            sys.exit(f"the run did not use {codec}")
        return cost

    def plain(self, logs: Path, saving: bool) -> tuple[Cost, tuple[int, int]]:
        """Return the script's cost and the fingerprint of its alerts."""
        self.database.unlink(missing_ok=True)
        database = [self.database] if saving else []
        cost = timed([sys.executable, HERE / "plain.py", logs, *database], self.output)
        with open(self.output) as alerts:
            return cost, fingerprint(line.strip() for line in alerts)

    def check_alerts(self, expected: tuple[int, int]) -> None:
        rows = (
            row["row"].replace("T", " ").replace(":00:00Z", " ") + row["cells"]["STAT_INFO:COUNT"]
            for row in self.scan("t_mobilenet_threshold")
        )
        if fingerprint(rows) != expected:
            sys.exit("the alerts differ from the plain script's")

    def check_saved_rows(self) -> None:
        # scan sorts cells by name, so only their values are compared.
        ours = (
            "|".join([row["row"], *sorted(row["cells"].values())])
            for row in self.scan("t_mobilenet_log")
        )
        with closing(sqlite3.connect(self.database)) as database:
            rows = database.execute("select * from log")
            theirs = ("|".join([key, *sorted(cells)]) for key, *cells in rows)
            if fingerprint(ours) != fingerprint(theirs):
                sys.exit("the saved rows differ from the plain script's")

    def compare(self, name: str, saving: bool) -> None:
        logs = self.logs(self.records)
        costs: dict[str, list[Cost]] = {"plain": [], "msgpack": [], "JSON": []}
        for turn in range(self.rounds):
            cost, alerts = self.plain(logs, saving)
            costs["plain"].append(cost)
            for codec in self.environments:
                costs[codec].append(self.host(name, logs, codec))
                self.check_alerts(alerts)
                if saving and turn == 0:
                    self.check_saved_rows()
        print(
            f"plain script{', SQLite' if saving else ''}: {describe(costs['plain'], self.records)}"
        )
        for codec in self.environments:
            ratios = [
                p.seconds / t.seconds for p, t in zip(costs["plain"], costs[codec], strict=True)
            ]
            figures = describe(costs[codec], self.records)
            print(f"{name}, {codec}: {figures}, {spread(ratios)} times as fast")

    def alerts(self) -> None:
        self.compare("alerts.json", saving=False)

    def full(self) -> None:
        self.compare("topology.json", saving=True)

    def scale(self) -> None:
        many = 10 * self.records
        _, alerts = self.plain(self.logs(many), saving=False)
        for name in ("alerts.json", "topology.json"):
            small = median(self.host(name, self.logs(self.records)).seconds for _ in range(3))
            large = self.host(name, self.logs(many))
            self.check_alerts(alerts)
            if name == "topology.json" and sum(1 for _ in self.scan("t_mobilenet_log")) != many:
                sys.exit("some records were not saved")
            figures, ratio = describe([large], many), large.seconds / small
            print(f"{name}, {many:,} records: {figures}, {ratio:.1f} times as long")

    def latency(self) -> None:
        sdk = {**os.environ, "PYTHONPATH": str(HERE.parents[1] / "python")}
        for side, env in {"multiprocessing queues": sdk, **self.environments}.items():
            command = self.command(HERE / "latency.json", "--once")
            timed(
                [sys.executable, HERE / "latency.py"] if env is sdk else command, self.output, env
            )
            seen = json.loads(self.output.read_text())
            if seen["tuples"] != 100_000:
                sys.exit(f"{seen['tuples']} tuples arrived")
            print(
                f"latency, {side}: p50 {seen['p50'] * 1e3:.2f} ms, p99 {seen['p99'] * 1e3:.2f} ms"
            )

    def start(self) -> None:
        ours, bare = [], []
        for _ in range(3 * self.rounds):
            ours.append(1e3 * seconds_to_first_line(self.command(HERE / "startup.json", "--once")))
            bare.append(1e3 * seconds_to_first_line([sys.executable, "-c", "print()"]))
        print(f"start to first tuple: {spread(ours, 0)} ms; Python alone: {spread(bare, 0)} ms")

    def idle(self) -> None:
        seconds = 10
        command = self.command(JOB / "topology.json")
        with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
            time.sleep(3)  # The sample is read and committed well within this.
            before = cpu_seconds_of_tree(process.pid)
            time.sleep(seconds)
            used = cpu_seconds_of_tree(process.pid) - before
            process.send_signal(signal.SIGINT)
        if process.returncode or not any(self.scan("t_mobilenet_threshold")):
            sys.exit("the idle topology was not running properly")
        print(f"idle, host and children: {used / seconds:.2%} of a core")


def describe(costs: list[Cost], records: int) -> str:
    seconds = median(cost.seconds for cost in costs)
    cpu, peak = median(cost.cpu_seconds for cost in costs), max(cost.peak_mb for cost in costs)
    rate = round(records / seconds, -3)
    return f"{seconds:.2f} s, {rate:,.0f} records/s, {cpu:.1f} s of CPU, {peak:.0f} MB"
