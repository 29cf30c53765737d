import logging
import time
from collections.abc import Iterator
from pathlib import Path

import topohost

MARKUP = '<img src="/planted" onerror="alert(1)">'
BEYOND_FLOATS = 2**53 + 1


def orders() -> Iterator[tuple[str, int]]:
    """Never ends, and three in four have the same key."""
    while True:
        for customer in (MARKUP, MARKUP, MARKUP, "fig"):
            yield customer, BEYOND_FLOATS


def slow(customer: str, number: int, state: dict[str, int]) -> tuple[str, int]:
    time.sleep(0.01)
    state["last"] = number
    return customer, number


def check(line: str) -> tuple[str, int]:
    if line == "7":
        logging.warning("seen %s", MARKUP)
        topohost.counter(MARKUP).add(3)
        if not Path("mended").exists():
            raise ValueError(MARKUP)
    return line, BEYOND_FLOATS
