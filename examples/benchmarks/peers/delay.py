"""How long a result takes through Kafka, while records come at a fixed rate."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from statistics import quantiles

from broker import Broker, Reader
from results import Tally, parse
from running import Running, empty_folder, running
from side import Job, Side, Topics
from workloads import Workload

RATE = 2000  # Records a second.
WARM_UP_SECONDS, TIMED_SECONDS = 5, 10
PRIMER_LINES = 1000  # These wait for the job, and their first result shows that it is up.
LONGEST_SILENCE = 30


@dataclass(frozen=True)
class Latency:
    p50_ms: float
    p99_ms: float


def latency(side: Side, load: Workload, folder: Path, broker: Broker) -> Latency:
    rate = RATE / load.records_per_line
    lines = list(islice(load.lines(), PRIMER_LINES + int(rate * (WARM_UP_SECONDS + TIMED_SECONDS))))
    tally = Tally(load.answers(lines))
    with broker.topic() as source, broker.topic() as sink, broker.reading(sink) as reader:
        broker.fill(source, load.work, lines[:PRIMER_LINES])
        job = Job(load.work, Topics(broker.address, source, sink), empty_folder(folder / "scratch"))
        with running(side, job) as run, broker.writing(source, load.work, linger_ms=1) as send:
            while not (results := reader.take(0.1)):
                run.must_run()
            tally.add(results)
            start = run.seconds()
            due = [start + (n - PRIMER_LINES) / rate for n in range(len(lines))]
            schedule = deque(islice(zip(due, lines, strict=True), PRIMER_LINES, None))
            arrivals = [(start, results), *exchange(run, schedule, send, reader, tally)]
    tally.check()
    waits = delays(load, zip(due, lines, strict=True), arrivals, since=start + WARM_UP_SECONDS)
    percentiles = quantiles(waits, n=100)
    return Latency(percentiles[49] * 1000, percentiles[98] * 1000)


def exchange(
    run: Running,
    schedule: deque[tuple[float, str]],
    send: Callable[[str], None],
    reader: Reader,
    tally: Tally,
) -> list[tuple[float, list[bytes]]]:
    """Send each line when it is due, and return the results with the times at which they came."""
    arrivals = []
    heard = run.seconds()
    while tally.unanswered and run.seconds() < heard + LONGEST_SILENCE:
        run.must_run()
        while schedule and schedule[0][0] <= run.seconds():
            send(schedule.popleft()[1])
        if results := reader.take(0.001):
            arrivals.append((heard := run.seconds(), results))
            tally.add(results)
    return arrivals


def delays(
    load: Workload,
    sent: Iterable[tuple[float, str]],
    arrivals: Iterable[tuple[float, list[bytes]]],
    since: float,
) -> list[float]:
    """A key's nth record waits from when it is due until a result has a count of at least n."""
    due: defaultdict[str, list[float]] = defaultdict(list)
    for seconds, line in sent:
        for key in load.keys(line):
            due[key].append(seconds)
    answered = dict.fromkeys(due, load.least - 1)  # The records before these have no result.
    waits: list[float] = []
    for seconds, results in arrivals:
        for key, count in map(parse, results):
            waits += (seconds - at for at in due[key][answered[key] : count] if at >= since)
            answered[key] = max(answered[key], count)
    return waits
