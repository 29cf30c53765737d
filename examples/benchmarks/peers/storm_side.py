"""Apache Storm in local mode, with acking."""

import sys
from functools import partial
from pathlib import Path

from maven import jars_of, run_tool
from side import Job, Side, Topics

SOURCES = Path(__file__).resolve().with_name("storm")
GUARANTEE = "at-least-once; a crash loses the counts"
# The parallel collector does the least work beside the job, which needs both cores.
JVM = ("-XX:+UseParallelGC", "-Xmx256m")


def sides(tools: Path) -> list[Side]:
    jars, classes = jars_of(SOURCES / "pom.xml", tools / "storm/jars"), tools / "storm/classes"
    run_tool("javac", "-proc:none", "-cp", jars / "*", "-d", classes, *SOURCES.glob("*.java"))
    classpath = f"{classes}:{SOURCES}:{jars}/*"
    [adapter] = jars.glob("multilang-python-*.jar")
    version = adapter.stem.rpartition("-")[2]
    # Unbuffered, storm.py would make several writes for each message.
    environment = {"PYTHONPATH": f"{SOURCES}:{adapter}/resources", "PYTHONUNBUFFERED": ""}
    return [
        Side(
            f"Storm {version}, multilang",
            GUARANTEE,
            ("alerts", "state"),
            partial(command, classpath, sys.executable),
            environment,
        ),
        Side(
            f"Storm {version}, Java",
            GUARANTEE,
            ("alerts", "words"),
            partial(command, classpath, "java"),
        ),
    ]


def command(classpath: str, language: str, job: Job) -> list[str | Path]:
    java = ["java", *JVM, f"-Djava.io.tmpdir={job.scratch}", "-cp", classpath, "Topologies"]
    broker = [job.ends.broker] if isinstance(job.ends, Topics) else []
    return [*java, language, job.work, job.ends.source, job.ends.sink, *broker]
