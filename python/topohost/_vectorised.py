"""Serving a bolt whose function takes a batch as columns."""

from __future__ import annotations

import copy
import time
from collections.abc import Callable, Sequence
from typing import Any

from topohost._api import Reject, Retry
from topohost._bolt import Attempts, BoltRunner
from topohost._columns import Columns, Input
from topohost._declare import declaration_of
from topohost._order import are_alike, mover_in
from topohost._steps import user_traceback
from topohost._tables import Part, Tables, has_columns
from topohost._values import is_a
from topohost._wire import Wire

WARN = 3
FEWEST_CHECKED = 5  # Fewer rows could be shuffled in the same way twice, by chance.
ARE_TEXT = (
    'the columns {} look like numbers, but are text. To have numbers, give the spout "types", '
    "or declare those of a frame with @topohost.bolt(columns={{{!r}: float, …}})"
)
FAILED_TOGETHER = "a batch failed, but its rows did not when tried apart, which is slow:\n{}"
UNTRACEABLE = (
    'it gave {} rows for {}, so "keep" cannot tell whose they are, and from now on it gets one '
    "row at a time, which is slow. Return a mask, keep the index of a pandas frame, "
    'or do without "keep"'
)
MOVED = (
    'its results depend on the order of its rows, perhaps through {}(), so "keep" cannot tell '
    "whose they are, and from now on it gets one row at a time, which is slow. Leave the rows in "
    'order (a Polars join needs maintain_order="left"), keep the index of a pandas frame, '
    'or emit the fields that you need without "keep"'
)


class Untraceable(Exception):
    """Kept fields are wanted, but nothing tells which input each row of the result is for."""


class VectorRunner(BoltRunner):
    def __init__(self, wire: Wire, function: Callable[..., Any], opening: dict[str, Any]) -> None:
        self.inputs = [
            Input(function, b) if b.get("vectorised") else None for b in opening["inputs"]
        ]
        super().__init__(wire, function, opening)
        self.tables = Tables(self.steps, opening["predicate"], declaration_of(function).streams)
        self.has_kept: bool = opening.get("has_kept", False)
        self.mover = mover_in(function) if self.has_kept else ""
        self.is_first, self.goes_singly = True, False
        self.unexplained: Exception | None = None
        """Why the present batch failed as a whole."""
        self.has_blamed = self.has_explained = False

    def compile(self, function: Callable[..., Any], binding: dict[str, Any]) -> Any:
        return None if binding.get("frame") else super().compile(function, binding)

    def process(self, message: dict[str, Any]) -> None:
        source, columns, start = self.inputs[message["input"]], message["columns"], 0
        if source is None:
            super().process(message)
            return
        if self.is_first and (numerals := source.numerals(columns)):
            self.wire.log(WARN, ARE_TEXT.format(numerals, numerals[0]))
        self.is_first = False
        for has_lists, length in source.runs(columns):
            rows = [column[start : start + length] for column in columns]
            if has_lists:
                super().process({**message, "columns": rows})
            else:
                self.unexplained, self.has_blamed = None, False
                self.settle(source, start, start + length, rows)
                if self.unexplained and not self.has_blamed and not self.has_explained:
                    self.has_explained = True
                    self.wire.log(WARN, FAILED_TOGETHER.format(user_traceback(self.unexplained)))
            start += length

    def settle(self, source: Input, start: int, end: int, columns: Columns | None = None) -> None:
        """Give the steps for some rows. If they fail together, each half is tried by itself."""
        attempts = Attempts(self.wire, self.attempts)
        while not self.goes_singly or end - start == 1:
            try:
                result = source.call(columns or self.fresh(start, end))
                parts = self.tables.parts(result, end - start, source.names)
                if not self.are_in_order(source, start, end, parts):
                    break
                self.answer(parts, end - start)
                return
            except Untraceable as error:
                self.wire.log(WARN, str(error))
                self.goes_singly = True
                break
            except Exception as error:
                failure, columns = error, None
            if end - start > 1 and not isinstance(failure, Retry):
                self.unexplained = self.unexplained or failure
                break
            if (pause := attempts.pause_after(failure)) is None:
                self.wire.steps.append(self.steps.failure(failure))
                self.has_blamed = True
                return
            time.sleep(pause)
        self.settle(source, start, middle := (start + end) // 2)
        self.settle(source, middle, end)

    def fresh(self, start: int, end: int) -> Columns:
        """Return rows as they arrived: a failed call may have changed its lists."""
        if self.untouched_columns is None:
            self.untouched_columns = self.wire.codec.decode(self.frame)["columns"]
        columns = [column[start:end] for column in self.untouched_columns]
        return [copy.deepcopy(c) if {list, dict} & set(map(type, c)) else c for c in columns]

    def are_in_order(self, source: Input, start: int, end: int, parts: list[Part]) -> bool:
        """Check the parts that only their order ties to the input. False means too few to tell.

        If the first row is given last, then its result must come last, and no other may change.
        """
        count, decode = end - start, self.wire.codec.decode
        unsure = [at for at, p in enumerate(parts) if p.owners is None and len(p.emits) == count]
        if not (self.mover and any(source.in_tables) and unsure) or count == 1:
            return True
        columns = self.fresh(start, end)
        if all(has_columns(parts[at].table, source.names, columns) for at in unsure):
            return True
        if count < FEWEST_CHECKED:
            return False
        result = source.call([column[1:] + column[:1] for column in columns])
        again = self.tables.parts(result, count, source.names)
        for at in unsure:
            first, second = parts[at].emits, again[at].emits if len(again) == len(parts) else []
            if len(second) != count or not all(
                a == b or (a and b and are_alike(decode(a), decode(b)))
                for a, b in zip(first[1:] + first[:1], second, strict=True)
            ):
                raise Untraceable(MOVED.format(self.mover))
        return True

    def answer(self, parts: list[Part], count: int) -> None:
        """Add the steps for `count` rows, or raise and add none."""
        wrap = self.wire.codec.wrap
        owners = [self.owners(part, count) for part in parts]
        if len(parts) == 1 and parts[0].is_bare and owners[0] == range(count):
            self.wire.steps.extend(parts[0].emits)
        elif None in owners:
            step = wrap({}, "emit", [emit for part in parts for emit in part.emits if emit])
            if len(step) > self.wire.max_message // 2:
                raise Reject(self.wire.too_large())
            self.wire.send_shared(step, count)
        else:
            by_row: list[list[bytes]] = [[] for _ in range(count)]
            for part, rows in zip(parts, owners, strict=True):
                for row, emit in zip(rows or (), part.emits, strict=True):
                    if emit:
                        by_row[row].append(emit)
            self.wire.steps.extend(
                [wrap({}, "emit", e) if e else self.steps.nothing for e in by_row]
            )

    def owners(self, part: Part, count: int) -> Sequence[int] | None:
        """Return the input of each of a part's rows, or None if that is unknown and not needed."""
        length = len(part.emits)
        if part.owners is not None:
            return part.owners
        if length == count:
            return range(count)
        if self.has_kept and is_a(part.table, "numpy", "ndarray"):
            raise ValueError(f'it gave {length} row(s) for {count}, but "keep" needs one for each')
        if count == 1 or not length:
            return [0] * length
        if self.has_kept:
            raise Untraceable(UNTRACEABLE.format(length, count))
        return None
