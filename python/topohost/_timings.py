"""Timing a bolt's calls one by one, while that costs next to nothing beside them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from time import perf_counter_ns
from typing import TypeVar

SLOW_NANOSECONDS = 20_000
FEW_ROWS = 16  # So few that the batch itself costs more than timing them.
MEMORY = 0.9

Row = TypeVar("Row")


class Timings:
    def __init__(self) -> None:
        self.took: list[int] | None = None
        """The nanoseconds of calls that the host has not heard of, if they are being timed."""
        self._rows = self._spent = 0.0
        self._began = self._count = 0

    def begin(self, rows: int) -> None:
        self.took, self._count, self._began = None, rows, perf_counter_ns()

    def end(self) -> None:
        self._rows = MEMORY * self._rows + self._count
        self._spent = MEMORY * self._spent + perf_counter_ns() - self._began

    def of(self, rows: Iterable[Row]) -> Iterable[Row]:
        """Return the rows, for a loop that makes one call for each."""
        if self._count > FEW_ROWS and self._spent < SLOW_NANOSECONDS * self._rows:
            return rows
        if self.took is None:
            self.took = []
        return timed(rows, self.took)

    def take(self) -> list[int] | None:
        """Return the times so far. The loop's thread may be adding more."""
        if (took := self.took) is None:
            return None
        taken = took[:]
        del took[: len(taken)]
        return taken


def timed(rows: Iterable[Row], took: list[int]) -> Iterator[Row]:
    began = perf_counter_ns()
    for row in rows:
        yield row
        took.append((ended := perf_counter_ns()) - began)
        began = ended
