"""PyFlink on its local cluster, with a checkpoint every second."""

from functools import partial
from pathlib import Path

from maven import jars_of
from pypi import python_with
from side import Job, Side, Topics, Work

VERSION = "2.2.1"  # The newest that has a Kafka connector, whose version is in pom.xml.
SOURCES = Path(__file__).resolve().with_name("flink")
# The parallel collector does the least work beside the job, which needs both cores.
JVM = "-XX:+UseParallelGC -Xmx512m"


def sides(tools: Path) -> list[Side]:
    connectors = jars_of(SOURCES / "pom.xml", tools / "flink/jars")
    python = python_with(tools / "flink/venv", f"apache-flink=={VERSION}")
    [packages] = python.parents[1].glob("lib/python*/site-packages")
    environment = {
        "CONNECTORS": str(connectors),
        "JVM_ARGS": f"{JVM} -Djava.io.tmpdir=.",  # A job runs in its scratch folder.
        "FLINK_LOG_DIR": ".",
        "PYTHONPATH": str(packages),  # The Python inside the JVM knows of no virtual environment.
    }
    name = f"PyFlink {VERSION}"
    works: tuple[Work, ...] = ("alerts", "words", "state")
    return [Side(name, "exactly-once", works, partial(command, python), environment)]


def command(python: Path, job: Job) -> list[str | Path]:
    broker = [job.ends.broker] if isinstance(job.ends, Topics) else []
    return [python, SOURCES / "flink_job.py", job.work, job.ends.source, job.ends.sink, *broker]
