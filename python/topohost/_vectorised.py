"""Serving a bolt whose function takes a batch as columns."""

from __future__ import annotations

import copy
import itertools
import re
import time
from collections.abc import Callable, Sequence
from typing import Any

from topohost import _frames
from topohost._api import Reject, Retry
from topohost._bolt import Attempts, BoltRunner
from topohost._call import compile_calls
from topohost._declare import declaration_of
from topohost._describe import describe
from topohost._steps import user_traceback
from topohost._tables import Part, Tables
from topohost._wire import Wire

WARN = 3
NUMBER = re.compile(r"[-+]?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?")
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
Columns = list[list[Any]]


class Untraceable(Exception):
    """Kept fields are wanted, but nothing tells which input each row of the result is for."""


class Input:
    """How the function is called with the batches of one input."""

    def __init__(self, function: Callable[..., Any], binding: dict[str, Any]) -> None:
        self.columns, declaration = binding["columns"], declaration_of(function)
        self.names: list[str] = [column["name"] for column in self.columns]
        self.frame_name: str = binding.get("frame", "")
        self.container = frame_container(function, self.frame_name) if self.frame_name else ""
        self.is_certain = bool(self.frame_name or declaration.batch)
        self.is_typed = bool(declaration.columns)
        taken = [{"name": self.frame_name, "rest": False}] if self.frame_name else self.columns
        built = [{"name": c["name"], "rest": c["rest"], "type": ""} for c in taken]
        self.function = compile_calls(function, {**binding, "columns": built})["call"]
        self.last_had_lists: bool | None = None

    def call(self, columns: Columns) -> Any:
        kinds = [c["type"].strip("[?]") for c in self.columns]
        if self.frame_name:
            return self.function(
                _frames.frame(self.container, list(zip(self.names, kinds, columns, strict=True)))
            )
        containers = [c.get("container", "") for c in self.columns]
        return self.function(*map(_frames.column, containers, kinds, columns))

    def runs(self, columns: Columns) -> list[tuple[bool, int]]:
        """Return the lengths of the runs of tuples that have lists of their own, or have not."""
        kinds = set().union(*(map(type, column) for column in ([] if self.is_certain else columns)))
        if list not in kinds and (
            self.is_certain or (kinds != {type(None)} and not self.last_had_lists)
        ):
            self.last_had_lists = False
            return [(False, len(columns[0]))]
        verdicts = [self.has_lists(row) for row in zip(*columns, strict=True)]
        if self.last_had_lists is None:
            allows_null = all("?" in c["type"] for c in self.columns)
            self.last_had_lists = next((v for v in verdicts if v is not None), not allows_null)
        for row, verdict in enumerate(verdicts):
            verdicts[row] = self.last_had_lists = (
                self.last_had_lists if verdict is None else verdict
            )
        return [(bool(verdict), len(list(rows))) for verdict, rows in itertools.groupby(verdicts)]

    def has_lists(self, row: tuple[Any, ...]) -> bool | None:
        """Return None for a tuple that could be either, such as one of nulls."""
        verdict = None
        for value, column in zip(row, self.columns, strict=True):
            if column.get("container") == "lists" and isinstance(value, list):
                value = next((item for item in value if item is not None), None)
            if isinstance(value, list):
                return True
            verdict = verdict if value is None else False
        return verdict

    def numerals(self, columns: Columns) -> list[str]:
        """Return the columns of a frame or a series that look like numbers, but are text."""
        return [
            c["name"]
            for c, (first, *_) in zip(self.columns, columns, strict=True)
            if not c["type"]
            and not self.is_typed
            and (self.frame_name or "." in c.get("container", ""))
            if isinstance(first, str)
            and NUMBER.fullmatch(first)
            and "numpy" not in c.get("container", "")
        ]


def frame_container(function: Callable[..., Any], name: str) -> str:
    return str(next(p["container"] for p in describe(function)["parameters"] if p["name"] == name))


class VectorRunner(BoltRunner):
    def __init__(self, wire: Wire, function: Callable[..., Any], opening: dict[str, Any]) -> None:
        self.inputs = [
            Input(function, b) if b.get("vectorised") else None for b in opening["inputs"]
        ]
        super().__init__(wire, function, opening)
        self.tables = Tables(self.steps, opening["predicate"], declaration_of(function).streams)
        self.has_kept: bool = opening.get("has_kept", False)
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
                self.answer(source.call(columns or self.fresh(start, end)), end - start, source)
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

    def answer(self, result: Any, count: int, source: Input) -> None:
        """Add the steps for `count` rows, or raise and add none."""
        parts, wrap = self.tables.parts(result, count, source.names), self.wire.codec.wrap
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
        if self.has_kept and not part.is_frame:
            raise ValueError(f'it gave {length} row(s) for {count}, but "keep" needs one for each')
        if count == 1 or not length:
            return [0] * length
        if self.has_kept:
            raise Untraceable(UNTRACEABLE.format(length, count))
        return None
