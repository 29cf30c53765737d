"""Kafka to Kafka, against a bare loop on the same client library."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import count
from pathlib import Path

from harness import HERE, Bench, services, start_service
from measure import timed


class Streams(Bench):
    def kafka(self) -> None:
        """The broker shares the cores. Every copy is read back and checked."""
        with self.running_broker():
            for size, messages in ((100, 5 * self.records), (1000, self.records)):
                source = self.new_topic()
                self.copier("fill", source, str(messages), str(size))
                copy = partial(self.copy, source, self.copier("sum", source))
                for transactions in (None, "false", "true"):
                    copy(transactions)  # The broker is slow until its code has been compiled.
                for name, transactions in (("at-least-once", "false"), ("exactly-once", "true")):
                    title = f"Kafka to Kafka, {size} bytes, {name}"
                    self.race(title, messages, partial(copy, None), partial(copy, transactions))

    @contextmanager
    def running_broker(self) -> Iterator[None]:
        self.names = (f"topic-{n}" for n in count())
        subprocess.run(
            ["go", "build", "-o", self.work / "copier", "./copier"], cwd=HERE, check=True
        )
        try:
            self.broker = start_service(self.work, "KAFKA")
            yield
        finally:
            services(self.work, "stop")

    def copier_command(self, *args: str) -> list[str | Path]:
        return [self.work / "copier", self.broker, *args]

    def copier(self, *args: str) -> str:
        return subprocess.check_output(self.copier_command(*args), text=True)

    def new_topic(self) -> str:
        name = next(self.names)
        self.copier("create", name)
        return name

    def copy(self, source: str, expected: str, transactions: str | None) -> float:
        """Return the seconds of one copy, which with None is the bare loop's."""
        target = self.new_topic()
        if transactions is None:
            seconds = timed(self.copier_command("copy", source, target), self.output).seconds
        else:
            settings = {"KAFKA": self.broker, "FROM": source, "TO": target}
            settings["TRANSACTIONS"] = transactions
            flags = [f"--set={name}={value}" for name, value in settings.items()]
            seconds = timed(
                self.command(HERE / "kafka.json", "--once", *flags), self.output
            ).seconds
        if self.copier("sum", target) != expected:
            sys.exit("the copy differs")
        self.copier("delete", target)
        return seconds
