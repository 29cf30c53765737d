"""The driver's own use of Kafka."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import count

from confluent_kafka import (
    OFFSET_BEGINNING,
    Consumer,
    IsolationLevel,
    KafkaException,
    Producer,
    TopicPartition,
)
from confluent_kafka.admin import AdminClient, NewTopic, OffsetSpec
from running import Failed
from side import Work

PARTITIONS = 2
MOST_UNSENT = 50_000
WARM_UP_SECONDS = 10


class Broker:
    def __init__(self, address: str) -> None:
        self.address = address
        self.client = {"bootstrap.servers": address, "log_level": 3}
        self.admin = AdminClient(self.client)
        self.names = (f"topic-{n}" for n in count())
        # Kafka makes its internal topics on first use, which no side should have to wait for.
        Producer({**self.client, "transactional.id": "driver"}).init_transactions()
        self.admin.describe_consumer_groups(["driver"])["driver"].exception()
        self.warm_up()

    def warm_up(self) -> None:
        """The broker is slow until its code has been compiled."""
        end = time.monotonic() + WARM_UP_SECONDS
        with (
            self.topic() as topic,
            self.reading(topic) as reader,
            self.writing(topic, "words", linger_ms=0) as send,
        ):
            while time.monotonic() < end:
                send("warm")
                reader.take(0.1)

    @contextmanager
    def topic(self) -> Iterator[str]:
        name = next(self.names)
        self.admin.create_topics([NewTopic(name, PARTITIONS)])[name].result()
        try:
            self.await_leaders(name)
            yield name
        finally:
            self.admin.delete_topics([name])[name].result()

    def await_leaders(self, topic: str) -> None:
        """A new topic answers a moment after it is made."""
        for _ in range(600):
            # A client that asks for a topic too early remembers for long that it is missing.
            if topic in self.admin.list_topics().topics:
                with suppress(KafkaException):
                    self.committed(topic)
                    return
            time.sleep(0.05)
        raise Failed(f"Kafka does not answer for the new topic {topic}")

    @contextmanager
    def writing(self, topic: str, work: Work, linger_ms: int) -> Iterator[Callable[[str], None]]:
        settings = {
            "partitioner": "murmur2_random",  # As in Java.
            "linger.ms": linger_ms,
            "max.in.flight": 1,  # A busy broker gets larger batches, not a queue of tiny ones.
        }
        producer = Producer({**self.client, **settings})
        producer.list_topics(topic)  # The first message should not wait for a connection.

        def send(line: str) -> None:
            if len(producer) >= MOST_UNSENT:
                producer.flush()
            producer.produce(topic, line, line if work == "state" else None)

        yield send
        producer.flush()

    def fill(self, topic: str, work: Work, lines: Iterable[str]) -> None:
        with self.writing(topic, work, linger_ms=100) as send:
            for line in lines:
                send(line)

    def committed(self, topic: str) -> int:
        """Return how many messages can be read, without reading them. A commit counts as one."""
        ends = self.admin.list_offsets(
            {TopicPartition(topic, n): OffsetSpec.latest() for n in range(PARTITIONS)},
            isolation_level=IsolationLevel.READ_COMMITTED,
        )
        return sum(end.result().offset for end in ends.values())

    @contextmanager
    def reading(self, topic: str) -> Iterator["Reader"]:
        settings = {
            "group.id": "driver",
            "enable.auto.commit": False,
            "isolation.level": "read_committed",
            "fetch.queue.backoff.ms": 10,
        }
        consumer = Consumer({**self.client, **settings})
        consumer.assign([TopicPartition(topic, n, OFFSET_BEGINNING) for n in range(PARTITIONS)])
        try:
            yield Reader(consumer)
        finally:
            consumer.close()


class Reader:
    def __init__(self, consumer: Consumer) -> None:
        self.consumer = consumer

    def take(self, seconds: float) -> list[bytes]:
        """Return the values that are there, after waiting at most that long for the first."""
        first = self.consumer.poll(seconds)
        messages = [] if first is None else [first, *self.consumer.consume(10_000, 0)]
        for message in messages:
            if message.error():
                raise Failed(f"its results cannot be read: {message.error()}")
        return [message.value() for message in messages]
