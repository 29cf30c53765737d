"""topohost, with its default settings and a task for each core where Python does most."""

import json
import os
import sys
from functools import partial
from pathlib import Path
from typing import Any

from side import Files, Job, Side

from harness import JOB

HERE = Path(__file__).resolve().parent
Component = dict[str, Any]


def sides(binary: Path) -> list[Side]:
    # The functions run in this Python, which has msgpack.
    environment = {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    return [
        Side(
            name,
            guarantee,
            ("alerts", "words", "state"),
            partial(command, binary, transactions),
            environment,
            only_topics=not transactions,
        )
        for name, guarantee, transactions in (
            ("topohost", "exactly-once", True),
            ("topohost, no transactions", "exactly-once state, at-least-once output", False),
        )
    ]


def command(binary: Path, transactions: bool, job: Job) -> list[str | Path]:
    bolts = {"alerts": alerts, "words": words, "state": state}[job.work](job)
    last = list(bolts)[-1]
    if isinstance(job.ends, Files):
        source = use("files", path=f"{job.ends.source}/*.TXT")
        name = "results.tsv" if job.work == "words" else "results.txt"
        sink = use("write", last, path=str(job.ends.sink / name))
    else:
        kafka = partial(use, "kafka", brokers=job.ends.broker)
        source = kafka(topics=job.ends.source)
        sink = kafka(last, topic=job.ends.sink, transactions=transactions)
    topology = {"name": job.work, "spouts": {"logs": source}, "bolts": {**bolts, "sink": sink}}
    path = job.scratch / "topology.json"
    path.write_text(json.dumps(topology, indent=2))
    return [binary, "run", path, *(["--once"] if isinstance(job.ends, Files) else [])]


def alerts(_: Job) -> dict[str, Component]:
    bolts: dict[str, Component] = json.loads((JOB / "alerts.json").read_text())["bolts"]
    del bolts["alert"]
    bolts["parse"]["python"] = f"{HERE}/topohost_job.py:parse"
    bolts["threshold"]["python"] = f"{JOB}/{bolts['threshold']['python']}"
    result = r"MSISDN + ' ' + window[:13] + '\t' + string(COUNT)"
    return {**bolts, "spell": spell("threshold", result)}


def words(job: Job) -> dict[str, Component]:
    bolts = {
        "split": {**use("split", "logs"), "outputs": ["word"]},
        "count": use("count", "split", by=["word"]),
    }
    if isinstance(job.ends, Files):  # A TSV file has the results' form already.
        return bolts
    return {**bolts, "spell": spell("count", r"word + '\t' + string(count)")}


def state(_: Job) -> dict[str, Component]:
    inputs = [{"from": "logs", "fields": ["value"]}]
    return {
        "count": {"python": f"{HERE}/topohost_job.py:count", "parallelism": 2, "inputs": inputs}
    }


def spell(source: str, expression: str) -> Component:
    return use("map", source, set={"result": expression}, keep=["result"])


def use(name: str, source: str | None = None, **options: object) -> Component:
    return {"use": name, "with": options, **({"inputs": [source]} if source else {})}
