"""What the cluster's topologies do with words."""

import time
from collections.abc import Iterator

import topohost


@topohost.bolt(emits=["word"])
def split(value: str) -> Iterator[str]:
    yield from value.split()


@topohost.bolt(emits=["word", "count"])
def count(word: str, state: dict[str, int]) -> tuple[str, int]:
    n = state["n"] = state.get("n", 0) + 1
    return word, n


@topohost.bolt(emits=["word", "time"])
def wait(value: str) -> tuple[str, float]:
    """It needs no core, so hosts on one machine can stand for several machines."""
    time.sleep(0.002)
    return value, time.time()
