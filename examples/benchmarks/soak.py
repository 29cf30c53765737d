"""Run the main job for a long time, with files arriving and children being killed. Linux only.

It fails if a table is wrong at the end, or if anything in GAUGES has not stayed flat. The run has
six periods. The first two are for settling, the third is the baseline, and the median of each later
one must be within a gauge's allowance of the baseline's.

A cache that is still filling looks like a leak, so both are filled before the first period: that of
state is made small and given a backlog, and that of the store's blocks is filled by a scan. The
store's first merges empty that again, which is why settling takes two periods.
"""

import argparse
import json
import os
import random
import re
import runpy
import shutil
import signal
import subprocess
import sys
import time
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from statistics import median
from typing import Any, TypeVar
from urllib.request import urlopen

from harness import JOB, Bench
from measure import fingerprint
from plain import LIMIT, MSISDN, START_TIME, keep

PERIODS, SETTLING = 6, 2
KILL_SECONDS = 3
BACKLOG_FILES, BACKLOG_FILE_RECORDS = 6, 50_000  # 70 MB of rows; the store caches 48 MiB.
STATE_CACHE_BYTES = 1 << 20  # The backlog has more keys than fit, in the shortest run too.
KEPT_FILES = 60  # Older ones are deleted once they are committed, as logs are.
SPARED = ("parse", 0)  # One child lives through the whole run, so that a leak in it would show.
MB = 1e6

Sample = dict[str, float]
Source = TypeVar("Source")
Value = TypeVar("Value")


@dataclass(frozen=True)
class Gauge:
    """A figure that may rise over its baseline by `share` of it and `amount`."""

    name: str
    share: float = 0
    amount: float = 0
    of_period: Callable[[list[float]], float] = median

    def limit(self, baseline: float) -> float:
        return baseline * (1 + self.share) + self.amount


GAUGES = (
    Gauge("host's resident MB", share=0.15),
    Gauge("host's live heap MB", share=0.10),
    Gauge("largest child's MB", share=0.10),
    Gauge("child processes"),
    Gauge("goroutines", amount=3),
    Gauge("descriptors but table files", amount=3),
    Gauge("open deleted files"),
    # These pile up until Pebble merges them. It caches 320, and a merge holds its own beside those.
    Gauge("most open table files", share=0.25, of_period=max),
    Gauge("table files' bytes a record", share=0.10),
    Gauge("rest of the state folder MB", amount=10),  # Pebble keeps a few logs of 9 MB for reuse.
)


class Feed:
    """Writes the logs, and works out from them what the two tables must hold."""

    def __init__(self, folder: Path, most_records: int) -> None:
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        self.folder = folder
        generator = runpy.run_path(str(JOB / "generate.py"))
        self.lines: Iterator[str] = generator["records"](most_records, seed=1)
        self.written = self.row_hashes = 0
        self.requests: Counter[str] = Counter()  # By row key of the alerts.
        self.files: deque[tuple[Path, int]] = deque()  # Each with the records up to its end.

    def write(self, records: int) -> None:
        lines = list(islice(self.lines, records))
        rows = [keep(line[:-1].split("|")) for line in lines]
        count, hashes = fingerprint(spell_row(row[MSISDN] + row[START_TIME], row) for row in rows)
        self.requests.update(
            f"{row[MSISDN]}{row[START_TIME][:10]}T{row[START_TIME][11:13]}:00:00Z" for row in rows
        )
        path = self.folder / f"access-{self.written:010}.TXT"
        path.write_text("".join(lines), encoding="utf-8")
        self.written += count
        self.row_hashes += hashes
        self.files.append((path, self.written))

    def delete_old(self, committed: int) -> None:
        while len(self.files) > KEPT_FILES and self.files[0][1] <= committed:
            self.files.popleft()[0].unlink()

    def tables(self) -> dict[str, tuple[int, int]]:
        alerts = (spell_row(key, [str(n)]) for key, n in self.requests.items() if n > LIMIT)
        return {
            "t_mobilenet_log": (self.written, self.row_hashes),
            "t_mobilenet_threshold": fingerprint(alerts),
        }


@dataclass(frozen=True)
class Host:
    """A running topohost, as its API, its log and /proc show it."""

    pid: int
    url: str
    state: Path
    log: Path

    def get(self, route: str) -> str:
        with urlopen(self.url + route, timeout=60) as answer:
            return str(answer.read().decode())

    def components(self) -> dict[str, Any]:
        return {c["name"]: c for c in json.loads(self.get("/api/status"))["components"]}

    def committed(self) -> int:
        return int(self.components()["logs"]["acked"])

    def kill_a_child(self, rng: random.Random) -> bool:
        """Return whether there was one: all may be waiting to be restarted."""
        children = descendants(self.pid)
        victims = [
            pid
            for name, component in self.components().items()
            for task in component["tasks"]
            if (name, task["index"]) != SPARED
            and (pid := task.get("child", {}).get("pid")) in children
        ]
        if victims:
            os.kill(rng.choice(victims), signal.SIGKILL)
        return bool(victims)

    def sample(self) -> Sample:
        goroutines = re.findall(r"^go_goroutines (\d+)", self.get("/metrics"), re.MULTILINE)[0]
        # /metrics has no live heap. In Go's trace of a collection it is the last of three sizes.
        live_mib = re.findall(r"\d+->\d+->(\d+) MB", self.log.read_text())[-1]
        children = descendants(self.pid)
        opened = read_each(Path(f"/proc/{self.pid}/fd").iterdir(), os.readlink)
        open_tables = sum(target.endswith(".sst") for target in opened.values())
        disk = read_each(self.state.rglob("*"), lambda path: path.stat().st_blocks * 512)
        table_bytes = sum(size for path, size in disk.items() if path.suffix == ".sst")
        committed = self.committed()
        return {
            "records stored": committed,
            "host's resident MB": resident_bytes(self.pid) / MB,
            "host's live heap MB": (int(live_mib) << 20) / MB,
            "largest child's MB": max(read_each(children, resident_bytes).values()) / MB,
            "child processes": len(children),
            "goroutines": int(goroutines),
            "descriptors but table files": len(opened) - open_tables,
            "open deleted files": sum(target.endswith(" (deleted)") for target in opened.values()),
            "most open table files": open_tables,
            "table files' bytes a record": table_bytes / committed,
            "rest of the state folder MB": (sum(disk.values()) - table_bytes) / MB,
        }

    def wait_for(self, records: int) -> None:
        deadline = time.monotonic() + 120
        while (committed := self.committed()) < records:
            if time.monotonic() > deadline:
                sys.exit(f"the host is behind: {committed:,} of {records:,} records are committed")
            time.sleep(0.2)


class Soak(Bench):
    def run(self, seconds: int, rate: int) -> list[str]:
        """Print the figures, and return what is wrong."""
        feed = Feed(self.work / "arriving", self.records)
        for _ in range(BACKLOG_FILES):
            feed.write(BACKLOG_FILE_RECORDS)
        command = self.command(self.topology(), "--set", f"LOGS={feed.folder}", "--ui", "0")
        traced = ["env", "GODEBUG=gctrace=1", *command]
        with self.serving(traced, r"(http://[\d.]+:\d+).*running ") as (pid, url):
            host = Host(pid, url, self.state, self.output.with_suffix(".log"))
            self.fill_caches(host, feed)
            periods, kills = torment(host, feed, seconds, rate)
            host.wait_for(feed.written)
            restarts = sum(component["restarts"] for component in host.components().values())
        print(f"{feed.written:,} records, {kills} children killed, {restarts} restarts")
        faults = judge(periods)
        if restarts < seconds / KILL_SECONDS / 2:
            faults.append("too few children were killed and restarted")
        for table, expected in feed.tables().items():
            found = fingerprint(spell_row(r["row"], r["cells"].values()) for r in self.scan(table))
            print(f"{table}: {found[0]:,} rows, {'exact' if found == expected else 'wrong'}")
            if found != expected:
                faults.append(f"{table} differs from the {expected[0]:,} rows that the logs give")
        return faults

    def topology(self) -> Path:
        """Copy the main job, and change only the size of its cache."""
        topology = json.loads((JOB / "topology.json").read_text())
        topology["config"] = {"topohost.state.cache.bytes": STATE_CACHE_BYTES}
        shutil.copy(JOB / "mobilelog.py", self.work)
        path = self.work / "topology.json"
        path.write_text(json.dumps(topology))
        return path

    def fill_caches(self, host: Host, feed: Feed) -> None:
        host.wait_for(feed.written)
        scan: list[str | Path] = [self.topohost, "scan", "t_mobilenet_log", "--state", self.state]
        subprocess.run(scan, stdout=subprocess.DEVNULL, check=True)


def torment(host: Host, feed: Feed, seconds: int, rate: int) -> tuple[list[list[Sample]], int]:
    """Write a file a second and kill children. Return each period's samples, and the kills."""
    rng = random.Random(1)
    periods: list[list[Sample]] = [[] for _ in range(PERIODS)]
    kills, start = 0, time.monotonic()
    for second in range(seconds):
        time.sleep(max(0, start + second - time.monotonic()))
        # Small and large checkpoints reach the disk in different ways, so the sizes vary.
        feed.write(rng.randint(rate // 2, rate * 3 // 2))
        if second % KILL_SECONDS == 0:
            time.sleep(rng.uniform(0, 0.05))  # The kill is to land while the file is on its way.
            kills += host.kill_a_child(rng)
        elif second % KILL_SECONDS == KILL_SECONDS - 1:  # The last victim has been replaced by now.
            sample = host.sample()
            periods[second * PERIODS // seconds].append(sample)
            feed.delete_old(int(sample["records stored"]))
    return periods, kills


def judge(periods: list[list[Sample]]) -> list[str]:
    """Print each period's figures, and return the gauges that went over their limits."""

    def by_period(gauge: Gauge) -> list[float]:
        return [gauge.of_period([sample[gauge.name] for sample in period]) for period in periods]

    def show(name: str, cells: list[float], digits: int) -> None:
        print(f"{name:28}" + "".join(f"{cell:11,.{digits}f}" for cell in cells))

    titles = [*map(str, range(1, PERIODS + 1)), "limit"]
    print(f"{'period':28}" + "".join(f"{title:>11}" for title in titles))
    show("records stored", by_period(Gauge("records stored")), 0)
    faults = []
    for gauge in GAUGES:
        figures = by_period(gauge)
        limit, worst = gauge.limit(figures[SETTLING]), max(figures[SETTLING + 1 :])
        show(gauge.name, [*figures, limit], 1)
        if worst > limit:
            faults.append(f"{gauge.name}: {worst:,.1f} is over the limit of {limit:,.1f}")
    return faults


def spell_row(key: str, values: Iterable[str]) -> str:
    return "|".join([key, *sorted(values)])  # scan has its own order of cells.


def read_each(sources: Iterable[Source], read: Callable[[Source], Value]) -> dict[Source, Value]:
    """Read the files or processes that are still there when their turn comes."""
    values = {}
    for source in sources:
        with suppress(FileNotFoundError, ProcessLookupError):
            values[source] = read(source)
    return values


def descendants(pid: int) -> list[int]:
    """Return the processes under one, zombies included."""
    stats = read_each(Path("/proc").glob("[0-9]*"), lambda folder: (folder / "stat").read_text())
    parents = {int(p.name): int(stat.rpartition(")")[2].split()[1]) for p, stat in stats.items()}
    family = [pid]
    for member in family:
        family.extend(child for child, parent in parents.items() if parent == member)
    return family[1:]


def resident_bytes(pid: int) -> int:
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("topohost", type=Path, help="the binary")
    parser.add_argument("work", type=Path, help="a folder for logs and state, of about 2 GB")
    parser.add_argument("--minutes", type=int, default=30)
    parser.add_argument("--rate", type=int, default=3000, help="records a second")
    args = parser.parse_args()
    if args.minutes < 1 or args.rate < 2:
        parser.error("--minutes is at least 1, and --rate at least 2")
    args.work.mkdir(parents=True, exist_ok=True)
    seconds = 60 * args.minutes
    most_records = BACKLOG_FILES * BACKLOG_FILE_RECORDS + seconds * args.rate * 3 // 2
    soak = Soak(args.topohost.resolve(), args.work.resolve(), most_records, rounds=1)
    if faults := soak.run(seconds, args.rate):
        sys.exit("\n".join(faults))
    print("everything stayed flat")


if __name__ == "__main__":
    main()
