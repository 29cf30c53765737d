import itertools
import os
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import topohost


def nap(line: str) -> Iterator[Any]:
    if line == "bad":
        raise topohost.Reject("a bad line")
    time.sleep(0.2 if line == "slow" else 0.005)
    topohost.counter('naps "taken"\\').add()
    topohost.counter("long" * 100).add(2)
    topohost.gauge("depth").set(3)
    yield line
    yield line
    if line == "slow":
        yield topohost.to("rare", line)


def pause(line: str) -> None:
    time.sleep(0.005)


def burn_and_die_once(line: str) -> None:
    if not Path("died").exists():
        Path("died").touch()
        enough = time.process_time() + 0.2
        while time.process_time() < enough:
            pass
        os._exit(3)


def endless() -> Iterator[str]:
    return (f"line {n}" for n in itertools.count())
