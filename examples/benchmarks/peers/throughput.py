"""Timing a side on input that is waiting: a tiny run, which is all start-up, and a full one."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from broker import Broker
from results import HEADER, Tally, result_files, results_in
from running import Failed, empty_folder, running
from side import Files, Job, Side, Topics
from workloads import Workload

TINY = 1000


@dataclass(frozen=True)
class Round:
    records_per_second: float
    includes_start_up: bool  # It does if the run had too few commits to time it between two.
    cpu_microseconds: float  # For each record.
    peak_mb: float
    first_result_seconds: float
    full_seconds: float  # Of the whole run, with start-up.
    tiny_seconds: float


@dataclass(frozen=True)
class Run:
    seconds: float
    cpu_seconds: float
    peak_mb: float
    first_result_seconds: float
    steady_rate: float | None = None


class Waiting:
    """An input that waits for each side in turn."""

    def __init__(self, load: Workload, folder: Path) -> None:
        self.load, self.folder = load, folder
        self.answers = load.answers(load.lines())

    def run(self, side: Side) -> Run:
        sink, scratch = empty_folder(self.folder / "sink"), empty_folder(self.folder / "scratch")
        first = None
        with running(side, Job(self.load.work, Files(self.load.folder, sink), scratch)) as job:
            while not job.has_ended():
                if first is None and self.load.records == TINY and has_results(sink):
                    first = job.seconds()
                job.sample_if_due()
                time.sleep(0.005)
            seconds = job.seconds()
        tally = Tally(self.answers)
        tally.add(results_in(sink))
        tally.check()
        return Run(seconds, job.cpu_seconds(), job.peak_mb, first or seconds)


class WaitingInTopic(Waiting):
    """For `state`, which has one result for each record, so that offsets show its progress."""

    def __init__(self, load: Workload, folder: Path, broker: Broker, topic: str) -> None:
        super().__init__(load, folder)
        self.broker, self.source = broker, topic
        broker.fill(topic, load.work, load.lines())

    def run(self, side: Side) -> Run:
        scratch = empty_folder(self.folder / "scratch")
        with self.broker.topic() as sink:
            ends = Topics(self.broker.address, self.source, sink)
            with running(side, Job(self.load.work, ends, scratch)) as job:
                progress = [(0.0, 0)]
                while progress[-1][1] < self.load.records:
                    job.must_run()
                    job.sample_if_due()
                    time.sleep(0.025)
                    committed = self.broker.committed(sink)
                    progress.append((job.seconds(), committed))
                job.sample()
                first = next(seconds for seconds, committed in progress if committed)
                rate = steady_rate(progress, self.load.records)
                run = Run(progress[-1][0], job.cpu_seconds(), job.peak_mb, first, rate)
                tally = Tally(self.answers)
                with self.broker.reading(sink) as reader:
                    while tally.unanswered and (results := reader.take(10)):
                        tally.add(results)
                tally.check()
        return run


@contextmanager
def inputs(load: Workload, folder: Path, broker: Broker | None) -> Iterator[list[Waiting]]:
    """Give the tiny input and the full one: in topics if there is a broker, else in files."""
    loads = load.beginning(TINY), load
    with ExitStack() as topics:
        yield [
            WaitingInTopic(each, folder, broker, topics.enter_context(broker.topic()))
            if broker
            else Waiting(each, folder)
            for each in loads
        ]


def one_round(side: Side, tiny_input: Waiting, full_input: Waiting) -> Round:
    tiny, full = tiny_input.run(side), full_input.run(side)
    records = full_input.load.records - TINY
    seconds, cpu_seconds = full.seconds - tiny.seconds, full.cpu_seconds - tiny.cpu_seconds
    if min(seconds, cpu_seconds) <= 0:
        raise Failed("its results are right, but it needs a larger --scale to be timed")
    rate = full.steady_rate if isinstance(full_input, WaitingInTopic) else records / seconds
    return Round(
        records_per_second=rate or full_input.load.records / full.seconds,
        includes_start_up=not rate,
        cpu_microseconds=cpu_seconds / records * 1e6,
        peak_mb=full.peak_mb,
        first_result_seconds=tiny.first_result_seconds,
        full_seconds=full.seconds,
        tiny_seconds=tiny.seconds,
    )


def steady_rate(progress: list[tuple[float, int]], total: int) -> float | None:
    """Return the rate from the first commit to the last that left work to do.

    The job is busy all that time, so neither start-up nor the wait for a last commit counts. A
    commit can reach the partitions one look apart, so its size is taken from the next look.
    """
    commits = [
        (seconds, after)
        for (_, before), (seconds, now), (_, after) in zip(
            progress, progress[1:], progress[2:], strict=False
        )
        if before < now and after < total
    ]
    if not commits or commits[0][1] == commits[-1][1]:
        return None
    (start, done_at_start), (end, done_at_end) = commits[0], commits[-1]
    return (done_at_end - done_at_start) / (end - start)


def has_results(sink: Path) -> bool:
    try:
        return any(path.stat().st_size > len(HEADER) + 1 for path in result_files(sink))
    except FileNotFoundError:  # A file has just been renamed.
        return False
