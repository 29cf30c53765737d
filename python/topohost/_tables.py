"""Turning what a vectorised function gives into rows, and finding the input of each."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from topohost._api import Addressed
from topohost._declare import DEFAULT_STREAM
from topohost._frames import ROW
from topohost._steps import Steps
from topohost._values import column_items, is_a


class Part(NamedTuple):
    emits: list[bytes]
    """Encoded, with nothing for a row that stands for no tuple."""
    owners: Sequence[int] | None = None
    """The input row of each, if an index tells."""
    is_bare: bool = False
    """Each is a list of values for the default stream, and so is a step as it stands."""
    is_frame: bool = False


class Tables:
    def __init__(self, steps: Steps, is_predicate: bool, declared: dict[str, list[str]]) -> None:
        self.steps, self.is_predicate, self.declared = steps, is_predicate, declared

    def parts(self, result: Any, count: int) -> list[Part]:
        """Return the parts of a result for `count` tuples. A generator can give several."""
        parts: list[Part] = []
        rows: list[bytes] = []
        is_generator = isinstance(result, Iterator)
        for item in result if is_generator else [] if result is None else [result]:
            if not self.steps.fields and not self.is_predicate:
                continue
            if (part := self.part(item, count)) is not None:
                parts.append(part)
            elif is_generator:
                rows.append(self.steps.emit(item))
            else:
                raise TypeError(
                    f"it takes a batch as columns, so it must return columns, not {item!r:.80}. "
                    "For a call with each tuple, annotate its parameters with single values"
                )
        return [*parts, Part(rows)] if rows else parts

    def part(self, item: Any, count: int) -> Part | None:
        """Return None if `item` has no columns."""
        stream, task = DEFAULT_STREAM, 0
        if is_addressed := isinstance(item, Addressed):
            stream, task, item = (
                item.stream,
                item.task,
                item.values[0] if len(item.values) == 1 else item.values,
            )
        if self.is_predicate and not is_addressed:
            return self.passed(item, count)
        if (fields := self.steps.fields.get(stream)) is None:
            raise ValueError(
                f"it emitted on stream {stream!r}, but its streams are {list(self.steps.fields)}"
            )
        if isinstance(item, list) and (len(fields) > 1 or any(map(is_row, set(map(type, item))))):
            rows = (
                [row and Addressed(stream, (row,), task) for row in item] if is_addressed else item
            )
            return Part(list(map(self.steps.emit, rows)))
        if is_a(item, "polars", "LazyFrame"):
            item = item.collect()
        given = self.columns(item, fields, self.declared.get(stream, fields))
        lists = [column_items(column) for column in given]
        lengths = {len(items) for items in lists if items is not None}
        if not lengths:
            return None
        if len(lengths) > 1:
            raise ValueError(f"it gave columns of different lengths: {sorted(lengths)}")
        if len(given) != len(fields):
            raise ValueError(f"it gave {len(given)} column(s) for the field(s) {', '.join(fields)}")
        length = lengths.pop()
        tuples = zip(
            *(
                [one] * length if items is None else items
                for one, items in zip(given, lists, strict=True)
            ),
            strict=True,
        )
        emits: Any = (
            ({"stream": stream, "task": task, "tuple": t} for t in tuples)
            if is_addressed
            else tuples
        )
        owners = owners_of([item] if is_frame(item) else given, count)
        return Part(list(map(self.steps.encode, emits)), owners, not is_addressed, is_frame(item))

    def columns(self, item: Any, fields: list[str], declared: list[str]) -> Sequence[Any]:
        if isinstance(item, tuple):
            return item
        if (
            is_a(item, "numpy", "ndarray")
            and item.ndim == 2
            and (len(fields) > 1 or item.shape[1] == 1)
        ):
            return list(item.T)
        if is_a(item, "pandas", "DataFrame") and set(item.index.names) & (
            set(fields) - set(item.columns)
        ):
            item = item.reset_index()  # The keys of a groupby.
        if not isinstance(item, dict) and not is_frame(item):
            return [item]
        names = list(
            getattr(item, "column_names", item if isinstance(item, dict) else None)
            or getattr(item, "columns", ())
        )
        for wanted in (fields, declared):
            if len(wanted) == len(fields) and set(wanted) <= set(names):
                return [item[name] for name in wanted]
        if len(names) == len(fields) and not set(names) & set(fields):
            return [item[name] for name in names]
        raise ValueError(f"it gave the columns {names}, but its fields are {fields}")

    def passed(self, item: Any, count: int) -> Part | None:
        """Read a filter's result: a mask, or the rows of its frame that pass."""
        passes = self.steps.encode(())
        if is_a(item, "polars", "LazyFrame"):
            item = item.collect()
        if is_frame(item):
            return Part([passes] * len(item), owners_of([item], count), True, True)
        if (mask := column_items(item)) is None:
            return None
        if not all(value is None or value in (True, False) for value in mask):
            raise TypeError('with "keep" and no outputs it is a filter, so it must give a mask')
        return Part([passes if value else b"" for value in mask], owners_of([item], count))


def is_row(kind: type) -> bool:
    return issubclass(kind, tuple) or hasattr(kind, "__dataclass_fields__")


def is_frame(item: Any) -> bool:
    kinds = {"pandas": ["DataFrame"], "polars": ["DataFrame"], "pyarrow": ["Table", "RecordBatch"]}
    return any(is_a(item, module, *names) for module, names in kinds.items())


def owners_of(columns: Sequence[Any], count: int) -> Sequence[int] | None:
    """Return the input rows that the index of pandas's columns names, if it is still the input's."""
    indexes = [
        c.index for c in columns if is_a(c, "pandas", "Series", "DataFrame") and c.index.name == ROW
    ]
    if not indexes:
        return None
    if not all(index.equals(indexes[0]) for index in indexes):
        raise ValueError(
            "it gave series whose rows are not in the same order; put them in one frame"
        )
    if indexes[0].equals(sys.modules["pandas"].RangeIndex(count)):
        return range(count)
    owners: list[int] = indexes[0].tolist()
    return owners if all(type(row) is int and 0 <= row < count for row in owners) else None
