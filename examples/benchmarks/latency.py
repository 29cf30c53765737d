"""Tuples at a steady rate, timed from the spout through two bolts.

Run alone, it sends the same tuples through two multiprocessing queues, as a baseline.
"""

from __future__ import annotations

import json
import multiprocessing
import time
from collections.abc import Iterator

import topohost

RATE = 10_000
delays: list[float] = []


@topohost.spout(emits=["due"])
def pulse(seconds: float = 10) -> Iterator[float]:
    # A tuple carries the time it was due, so a spout that is held up cannot hide the delay.
    start = time.monotonic()
    for n in range(int(RATE * seconds)):
        due = start + n / RATE
        if (early := due - time.monotonic()) > 0:
            time.sleep(early)
        yield due


@topohost.bolt(emits=["due"])
def relay(due: float) -> float:
    return due


@topohost.bolt(emits=["tuples", "p50", "p99"])
def arrive(due: float) -> None:
    delays.append(time.monotonic() - due)


@topohost.tick(arrive, seconds=3600)  # So it is called only when the run ends.
def report() -> dict[str, float]:
    delays.sort()
    count = len(delays)
    return {"tuples": count, "p50": delays[count // 2], "p99": delays[count * 99 // 100]}


def relay_all(source: multiprocessing.Queue[float], sink: multiprocessing.Queue[float]) -> None:
    for due in iter(source.get, 0):
        sink.put(relay(due))
    sink.put(0)


def arrive_all(source: multiprocessing.Queue[float]) -> None:
    for due in iter(source.get, 0):
        arrive(due)
    print(json.dumps(report()))


if __name__ == "__main__":
    first: multiprocessing.Queue[float] = multiprocessing.Queue()
    second: multiprocessing.Queue[float] = multiprocessing.Queue()
    multiprocessing.Process(target=relay_all, args=(first, second)).start()
    multiprocessing.Process(target=arrive_all, args=(second,)).start()
    for due in pulse():
        first.put(due)
    first.put(0)
