"""Quix Streams, which reads only Kafka, with exactly-once processing and a commit every second."""

from functools import partial
from pathlib import Path

from pypi import python_with, together
from side import Job, Side, Topics

VERSION = "3.28.1"
APPLICATION = Path(__file__).resolve().with_name("quix_job.py")


def sides(tools: Path) -> list[Side]:
    python = python_with(tools / "quix", f"quixstreams=={VERSION}", "confluent-kafka==2.12.2")
    return [Side(f"Quix Streams {VERSION}", "exactly-once", ("state",), partial(command, python))]


def command(python: Path, job: Job) -> list[str]:
    assert isinstance(job.ends, Topics)
    run: list[str | Path] = [python, APPLICATION, job.ends.broker, job.ends.source, job.ends.sink]
    # An application has one thread, so a second core takes a second member of its group.
    return together([*run, job.scratch / "first"], [*run, job.scratch / "second"])
