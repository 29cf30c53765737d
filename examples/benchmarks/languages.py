"""The baselines of components that are not Python functions: each program with no host."""

import json
import os
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import msgpack

HERE = Path(__file__).resolve().parent

ENCODERS: dict[str, Callable[[Any], bytes]] = {
    "json": lambda message: json.dumps(message).encode() + b"\nend\n",
    "msgpack": msgpack.packb,
}


def records(logs: Path) -> Iterator[str]:
    for path in sorted(logs.iterdir()):
        yield from path.read_text(encoding="utf-8").splitlines()


def count_hosts(logs: Path) -> dict[str, int]:
    return Counter(record.split("|")[31] for record in records(logs))


def encode_for_pystorm(logs: Path, serializer: str, feed: Path) -> None:
    """Write all that a host would send, so that the driver has only to copy it."""
    encode = ENCODERS[serializer]
    context = {"source->stream->fields": {"logs": {"default": ["line"]}}}
    sender = {"comp": "logs", "stream": "default", "task": 1}
    with open(feed, "wb") as out:
        out.write(encode({"conf": {}, "context": context, "pidDir": str(feed.parent)}))
        for number, record in enumerate(records(logs)):
            out.write(encode({"id": str(number), **sender, "tuple": [record]}))


def drive_pystorm(serializer: str, feed: Path, tuples: int) -> float:
    """Return the seconds that the bolt takes between two pipes that are only filled and drained."""
    start, output = time.perf_counter(), bytearray()
    command: list[str | Path] = [sys.executable, HERE / "host_bolt.py", serializer]
    with (
        subprocess.Popen(["cat", feed], stdout=subprocess.PIPE) as source,
        subprocess.Popen(command, stdin=source.stdout, stdout=subprocess.PIPE) as bolt,
    ):
        assert bolt.stdout is not None
        while piece := os.read(bolt.stdout.fileno(), 1 << 20):
            output += piece
            time.sleep(0.001)  # The bolt is faster when a write seldom has to wake its reader.
    seconds = time.perf_counter() - start
    (feed.parent / str(bolt.pid)).unlink()
    if output.count(b'"ack"' if serializer == "json" else b"\xa3ack") != tuples:
        sys.exit("the bolt did not ack every tuple")
    return seconds
