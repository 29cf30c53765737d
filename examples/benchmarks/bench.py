"""Measure topohost against plain Python, and check that both give the same results.

`make bench` runs this with msgpack installed. docs/performance.md explains the figures.
"""

import argparse
import json
import os
import platform
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
import venv
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import hbase_baseline
import languages
from measure import Cost, cpu_seconds_of_tree, fingerprint, seconds_to_first_line, timed

HERE = Path(__file__).resolve().parent
JOB = HERE.parent / "mobilelog"
PARTS = ("alerts", "full", "scale", "latency", "start", "idle")
PARTS_OF_OTHERS = ("pystorm", "awk", "ruby", "acker", "hbase")


class Bench:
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
        folder = self.work / f"logs-{records}"
        if not folder.exists():
            unfinished = folder.with_suffix(".part")
            subprocess.run(
                [sys.executable, JOB / "generate.py", unfinished, str(records)], check=True
            )
            unfinished.rename(folder)
        for path in folder.iterdir():  # Neither side should be the one to wait for the disk.
            path.read_bytes()
        return folder

    def command(self, topology: Path, *flags: str) -> list[str | Path]:
        shutil.rmtree(self.state, ignore_errors=True)
        return [self.topohost, "run", topology, "--state", self.state, *flags]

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

    def scan(self, table: str) -> Iterator[dict[str, Any]]:
        command: list[str | Path] = [self.topohost, "scan", table, "--state", self.state]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
            yield from map(json.loads, process.stdout or ())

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

    def race(
        self, name: str, count: int, alone: Callable[[], float], hosted: Callable[[], float]
    ) -> None:
        """Run two functions in turn, each of which returns its seconds."""
        pairs = [(alone(), hosted()) for _ in range(self.rounds)]
        theirs, ours = (round(count / median(side), -3) for side in zip(*pairs, strict=True))
        ratio = spread([baseline / seconds for baseline, seconds in pairs])
        print(f"{name}: baseline {theirs:,.0f}/s, topohost {ours:,.0f}/s, {ratio} times as fast")

    def count_hosts(self, name: str, logs: Path, serializer: str, want: dict[str, int]) -> float:
        flags = ["--once", "--set", f"LOGS={logs}", "--set", f"SERIALIZER={serializer}"]
        seconds = timed(self.command(HERE / name, *flags), self.output).seconds
        if {row["row"]: int(row["cells"]["N:count"]) for row in self.scan("hosts")} != want:
            sys.exit(f"the counts of {name} are wrong")
        return seconds

    def pystorm(self) -> None:
        count, feed = self.records // 4, self.work / "feed"
        logs = self.logs(count)
        want = languages.count_hosts(logs)
        for serializer in languages.ENCODERS:
            languages.encode_for_pystorm(logs, serializer, feed)
            alone = partial(languages.drive_pystorm, serializer, feed, count)
            hosted = partial(self.count_hosts, "pystorm.json", logs, serializer, want)
            self.race(f"pystorm, {serializer}", count, alone, hosted)

    def ruby(self) -> None:
        logs = self.logs(self.records)
        want = languages.count_hosts(logs)

        def alone() -> float:
            return timed(["ruby", HERE / "plain.rb", logs], self.output).seconds

        for serializer in languages.ENCODERS:
            hosted = partial(self.count_hosts, "ruby.json", logs, serializer, want)
            self.race(f"Ruby, {serializer}", self.records, alone, hosted)

    def awk(self) -> None:
        logs, theirs = self.logs(self.records), self.work / "awk.txt"

        def alone(awk: str) -> float:
            return timed([awk, "-f", HERE / "durations.awk", *logs.iterdir()], theirs).seconds

        def hosted(awk: str) -> float:
            flags = ["--once", "--set", f"LOGS={logs}", "--set", f"AWK={awk}"]
            seconds = timed(self.command(HERE / "awk.json", *flags), self.output).seconds
            with open(theirs) as want, open(self.output) as got:
                if fingerprint(got) != fingerprint(want):
                    sys.exit("the output differs from awk's")
            return seconds

        for awk in filter(shutil.which, ("mawk", "gawk")):
            self.race(awk, self.records, partial(alone, awk), partial(hosted, awk))

    def acker(self) -> None:
        count, program = 20 * self.records, self.work / "acker"
        subprocess.run(["go", "build", "-o", program, "./acker"], cwd=HERE, check=True)

        def run(guarantee: str) -> float:
            seconds = timed([program, self.work, str(count), guarantee], self.output).seconds
            if int(self.output.read_text()) != count * (count + 1) // 2:
                sys.exit("the sum is wrong")
            return seconds

        self.race("acker on, against off", count, lambda: run("none"), lambda: run("at-least-once"))

    def hbase(self) -> None:
        count = self.records // 2
        logs = self.logs(count)
        with hbase_baseline.Server(self.work, logs) as server:

            def hosted() -> float:
                flags = ["--once", "--set", f"LOGS={logs}", "--set", f"STORE={server.url}"]
                server.empty_table()
                seconds = timed(self.command(server.topology, *flags), self.output).seconds
                server.check(count)
                return seconds

            server.load()  # The server is slow until its code has been compiled.
            self.race("HBase, against BufferedMutator", count, server.load, hosted)


def spread(values: list[float], digits: int = 2) -> str:
    return f"{median(values):.{digits}f} ({min(values):.{digits}f} to {max(values):.{digits}f})"


def describe(costs: list[Cost], records: int) -> str:
    seconds = median(cost.seconds for cost in costs)
    cpu, peak = median(cost.cpu_seconds for cost in costs), max(cost.peak_mb for cost in costs)
    rate = round(records / seconds, -3)
    return f"{seconds:.2f} s, {rate:,.0f} records/s, {cpu:.1f} s of CPU, {peak:.0f} MB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("topohost", type=Path, help="the binary")
    parser.add_argument("work", type=Path, help="a folder for logs and state, of about 10 GB")
    parser.add_argument("--records", type=int, default=1_000_000)
    parser.add_argument("--rounds", type=int, default=5)
    parts = PARTS + PARTS_OF_OTHERS
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    args = parser.parse_args()
    args.work.mkdir(parents=True, exist_ok=True)
    print(f"{os.cpu_count()} cores, Python {platform.python_version()}, {args.records:,} records")
    bench = Bench(args.topohost.resolve(), args.work.resolve(), args.records, args.rounds)
    for part in args.only:
        getattr(bench, part)()
        sys.stdout.flush()


if __name__ == "__main__":
    main()
