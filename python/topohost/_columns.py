"""Calling a vectorised function with the columns of one input."""

from __future__ import annotations

import itertools
import re
from collections.abc import Callable
from typing import Any

from topohost import _frames
from topohost._call import compile_calls
from topohost._declare import declaration_of
from topohost._describe import describe, sole_type

NUMBER = re.compile(r"[-+]?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?")
KINDS = {str: "text", int: "int", float: "float", bool: "bool"}
Columns = list[list[Any]]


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
        containers = [self.container or c.get("container", "") for c in self.columns]
        self.in_tables = [c.startswith(("pandas", "polars", "pyarrow")) for c in containers]
        self.last_kinds = [
            "text" if sole_type(declaration.columns.get(name), {})[0] is str else ""
            for name in self.names
        ]

    def call(self, columns: Columns) -> Any:
        kinds = [
            c["type"].strip("[?]") or self.kind_of_nulls(at, columns[at])
            for at, c in enumerate(self.columns)
        ]
        if self.frame_name:
            return self.function(
                _frames.frame(self.container, list(zip(self.names, kinds, columns, strict=True)))
            )
        containers = [c.get("container", "") for c in self.columns]
        return self.function(*map(_frames.column, containers, kinds, columns))

    def kind_of_nulls(self, at: int, values: list[Any]) -> str:
        """A column of only nulls takes the type that it last had, or its methods would fail."""
        first = next((value for value in values if value is not None), None)
        if first is None:
            return self.last_kinds[at] if self.in_tables[at] else ""
        self.last_kinds[at] = KINDS.get(type(first), "")
        return ""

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
