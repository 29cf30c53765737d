"""The three works as Bytewax dataflows. It has no native components, so all of this is Python."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import bytewax.operators as op
from bytewax.connectors.files import DirSink, DirSource
from bytewax.connectors.kafka import KafkaSink, KafkaSinkMessage, KafkaSource
from bytewax.dataflow import Dataflow, Stream

# The more lines are counted together, the fewer reach the keyed step, which is the slow one.
# Neither source waits for a batch to fill.
FILE_BATCH, KAFKA_BATCH = 100_000, 10_000
LIMIT = 2


def hours(lines: list[str]) -> Iterable[tuple[str, int]]:
    rows = (line.split("|") for line in lines)
    return Counter(f"{row[29]} {row[0][:10]}T{row[0][11:13]}" for row in rows).items()


def words(lines: list[str]) -> Iterable[tuple[str, int]]:
    return Counter(" ".join(lines).split()).items()


class Total(op.StatefulBatchLogic):
    def __init__(self, resumed: int | None) -> None:
        self.total = resumed or 0

    def on_batch(self, values: list[int]) -> tuple[Iterable[int], bool]:
        self.total += sum(values)
        return (self.total,), self.RETAIN

    def snapshot(self) -> int:
        return self.total


class EveryCount(Total):
    def on_batch(self, values: list[int]) -> tuple[Iterable[int], bool]:
        first = self.total + 1
        self.total += len(values)
        return range(first, self.total + 1), self.RETAIN


def results(work: str, lines: Stream) -> Stream:
    """Each batch is counted before the keyed step, as Bytewax's own reduce_final does."""
    if work == "state":
        ones = op.flat_map_batch("key", lines, lambda batch: [(word, 1) for word in batch])
        return op.stateful_batch("count", ones, EveryCount)
    subtotals = op.flat_map_batch("key", lines, hours if work == "alerts" else words)
    totals = op.stateful_batch("count", subtotals, Total)
    if work == "words":
        return totals
    return op.flat_map_batch("limit", totals, lambda batch: [x for x in batch if x[1] > LIMIT])


def through_files(work: str, source: str, sink: str) -> Dataflow:
    flow = Dataflow(work)
    lines = op.input("read", flow, DirSource(Path(source), "*.TXT", FILE_BATCH))
    # The sink calls Python to route each item, so one item holds a whole batch of lines.
    texts = op.flat_map_batch(
        "spell",
        results(work, lines),
        lambda batch: [("", "\n".join([f"{key}\t{n}" for key, n in batch]))] if batch else [],
    )
    op.output("write", texts, DirSink(Path(sink), 1))
    return flow


def through_topics(work: str, broker: str, source: str, sink: str) -> Dataflow:
    flow = Dataflow(work)
    config = {"fetch.queue.backoff.ms": "10"}  # The default rests 1 s whenever its queue is full.
    topic = KafkaSource([broker], [source], add_config=config, batch_size=KAFKA_BATCH)
    messages = op.input("read", flow, topic)
    lines = op.flat_map_batch("decode", messages, lambda batch: [m.value.decode() for m in batch])
    spelled = op.flat_map_batch(
        "spell",
        results(work, lines),
        lambda batch: [KafkaSinkMessage(None, f"{key}\t{n}".encode()) for key, n in batch],
    )
    op.output("write", spelled, KafkaSink([broker], sink))
    return flow
