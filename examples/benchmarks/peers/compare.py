"""Give topohost and its peers the same work, check their results, and print what it cost them.

`make bench-peers` runs this. side.py defines the work. Linux only.
"""

import argparse
import json
import os
import platform
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict
from functools import cached_property
from importlib import import_module
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1]))  # For harness.py.

import topohost_side
from broker import Broker
from confluent_kafka import KafkaException
from delay import latency
from running import LOG, Failed, empty_folder
from scores import Score, report
from side import Side, Unavailable
from throughput import inputs, one_round
from workloads import RECORDS, Workload, workload

from harness import services, start_service

PEERS = ("bytewax", "quix", "storm", "flink")  # Each has a module NAME_side.


class Comparison:
    def __init__(self, args: argparse.Namespace, cleanup: ExitStack) -> None:
        self.args, self.cleanup = args, cleanup
        self.folder = empty_folder(args.work / "peers")
        self.sides: list[Side] = []
        self.unavailable: dict[str, str] = {}
        self.scores: dict[str, dict[str, Score]] = {}

    def install(self, engine: str) -> None:
        if engine == "topohost":
            self.sides += topohost_side.sides(self.args.topohost)
            return
        try:
            self.sides += import_module(f"{engine}_side").sides(self.args.tools)
        except Unavailable as cause:
            self.unavailable[engine] = str(cause)
            print(f"{engine} could not be installed: {cause}\n", flush=True)

    @cached_property
    def broker(self) -> Broker:
        self.cleanup.callback(services, self.args.work, "stop")
        return Broker(start_service(self.args.work, "KAFKA"))

    def compare(self, load: Workload) -> None:
        sides = [side for side in self.sides if load.work in side.works]
        scores = {side.name: Score(side.name, side.guarantee) for side in sides}
        self.scores[load.work] = scores
        in_topics = load.work == "state"
        racing = [side for side in sides if in_topics or not side.only_topics]
        used = dict.fromkeys(scores, 0.0)
        with inputs(load, self.folder, self.broker if in_topics else None) as (tiny, full):
            for done in range(self.args.rounds):
                for side in racing:
                    score = scores[side.name]
                    if score.failures or used[side.name] * (done + 1) > self.args.seconds * done:
                        continue
                    start = time.perf_counter()
                    with self.recording(load, score):
                        score.rounds.append(one_round(side, tiny, full))
                        print(load.work, side.name, score.rounds[-1], file=sys.stderr)
                    used[side.name] += time.perf_counter() - start
        for side in [] if self.args.no_latency else sides:
            with self.recording(load, score := scores[side.name]):
                score.latency = latency(side, load, self.folder, self.broker)
                print(load.work, side.name, score.latency, file=sys.stderr)
        shown = [each for each in scores.values() if each.rounds or each.latency or each.failures]
        print(report(load.work, load.records, shown), flush=True)

    @contextmanager
    def recording(self, load: Workload, score: Score) -> Iterator[None]:
        """Note a failure instead of ending with it, and save all that is known so far."""
        try:
            yield
        except (Failed, KafkaException) as cause:
            log = self.folder / f"{load.work} {score.side} {len(score.failures) + 1}.log"
            (self.folder / LOG).touch()
            (self.folder / LOG).rename(log)
            score.failures.append(f"{cause}. Its log is `{log}`.")
            print(load.work, score.side, "failed:", cause, file=sys.stderr)
        known = {"unavailable": self.unavailable, "scale": self.args.scale, "works": self.scores}
        (self.folder / "scores.json").write_text(json.dumps(known, indent=2, default=asdict))


def arguments() -> argparse.Namespace:
    def folder(text: str) -> Path:
        return Path(text).resolve()

    engines = ("topohost", *PEERS)
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("topohost", type=folder, help="the binary")
    parser.add_argument("tools", type=folder, help="a folder in which to install the peers")
    parser.add_argument("work", type=folder, help="a folder for inputs, and peers/scores.json")
    parser.add_argument("--works", nargs="+", choices=RECORDS, default=list(RECORDS))
    parser.add_argument("--sides", nargs="+", choices=engines, default=engines)
    parser.add_argument("--rounds", type=int, default=5, help="the most that a side gets")
    parser.add_argument(
        "--seconds", type=float, default=40, help="a side's time for a work, if one round fits"
    )
    parser.add_argument("--scale", type=float, default=1, help="a factor on each input's size")
    parser.add_argument("--no-latency", action="store_true")
    args = parser.parse_args()
    if args.scale < 0.04:
        parser.error("--scale must be at least 0.04, for the records with which latency is timed")
    return args


def main() -> None:
    args = arguments()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # Stop the job and Kafka too.
    args.tools.mkdir(parents=True, exist_ok=True)
    print(f"{os.cpu_count()} cores, Python {platform.python_version()}\n", flush=True)
    with ExitStack() as cleanup:
        comparison = Comparison(args, cleanup)
        for engine in args.sides:
            comparison.install(engine)
        for work in args.works:
            comparison.compare(workload(work, args.scale, args.work))
    scores = [score for work in comparison.scores.values() for score in work.values()]
    if failed := sorted({score.side for score in scores if score.failures}):
        sys.exit(f"these failed: {'; '.join(failed)}")


if __name__ == "__main__":
    main()
