"""Turning what a vectorised function gives into rows, and finding the input of each."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator, Sequence
from itertools import repeat
from typing import Any, NamedTuple

from topohost._api import Addressed
from topohost._declare import DEFAULT_STREAM
from topohost._frames import ROW
from topohost._steps import Steps
from topohost._values import column_items, is_a

IS_FILTER = 'with "keep" and no outputs it is a filter, so'
NAME_THEM = 'name its fields with emits=[…] or "outputs"'


class Part(NamedTuple):
    emits: list[bytes]
    """Encoded, with nothing for a row that stands for no tuple."""
    owners: Sequence[int] | None = None
    """The input row of each, if an index tells."""
    is_bare: bool = False
    """Each is a list of values for the default stream, and so is a step as it stands."""
    table: Any = None
    """What the function gave, if it was columns."""


class Tables:
    def __init__(self, steps: Steps, is_predicate: bool, declared: dict[str, list[str]]) -> None:
        self.steps, self.is_predicate, self.declared = steps, is_predicate, declared

    def parts(self, result: Any, count: int, given: Sequence[str]) -> list[Part]:
        """Return the parts of the result for `count` tuples with the `given` columns."""
        parts: list[Part] = []
        rows: list[bytes] = []
        is_generator = isinstance(result, Iterator)
        for item in result if is_generator else [result]:
            if not (self.steps.fields or self.is_predicate) or (item is None and not is_generator):
                continue
            if self.is_predicate and not isinstance(item, Addressed):
                part = self.passed(collected(item), count, given)
            else:
                part = self.part(item, count)
            if part is not None:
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
            stream, values, task = item
            item = values[0] if len(values) == 1 else values
        if (fields := self.steps.fields.get(stream)) is None:
            streams = list(self.steps.fields)
            raise ValueError(f"it emitted on stream {stream!r}, but its streams are {streams}")
        if isinstance(item, list) and (len(fields) > 1 or any(map(is_row, set(map(type, item))))):
            if is_addressed:
                item = [row and Addressed(stream, (row,), task) for row in item]
            return Part(list(map(self.steps.emit, item)))
        if is_frame(item := collected(item)) and not len(item):
            return Part([])  # A frame that is made of no rows has no columns either.
        columns = columns_of(item, fields, self.declared.get(stream, fields))
        if (rows := rows_of(columns)) is None:
            return None
        if len(columns) != len(fields):
            names = ", ".join(fields)
            raise ValueError(f"it gave {len(columns)} column(s) for the field(s) {names}")
        if is_addressed:
            rows = ({"stream": stream, "task": task, "tuple": row} for row in rows)
        owners = owners_of([item] if is_frame(item) else columns, count)
        return Part(list(map(self.steps.encode, rows)), owners, not is_addressed, item)

    def passed(self, item: Any, count: int, given: Sequence[str]) -> Part | None:
        """Read a filter's result: a mask, or the rows of its frame that pass."""
        passes = self.steps.encode(())
        if is_frame(item):
            if new := [name for name in names_of(item) if name not in (*given, ROW)]:
                raise TypeError(f"{IS_FILTER} the new columns {new} would be lost; {NAME_THEM}")
            return Part([passes] * len(item), owners_of([item], count), True, item)
        if (mask := column_items(item)) is None:
            return None
        if not all(value is None or value in (True, False) for value in mask):
            raise TypeError(f"{IS_FILTER} it must give a mask; to emit values, {NAME_THEM}")
        if len(mask) != count and not owners_of([item], count):
            raise ValueError(f"{IS_FILTER} its mask must have {count} value(s), not {len(mask)}")
        return Part([passes if value else b"" for value in mask], owners_of([item], count))


def columns_of(item: Any, fields: list[str], declared: list[str]) -> Sequence[Any]:
    """Return the columns for `fields`, which the function may know by the `declared` names."""
    if isinstance(item, tuple):
        return item
    if is_a(item, "numpy", "ndarray") and item.ndim == 2:
        return list(item.T) if len(fields) > 1 or item.shape[1] == 1 else [item]
    if not isinstance(item, dict) and not is_frame(item):
        return [item]
    absent = set(fields).difference(names_of(item))
    if is_a(item, "pandas", "DataFrame") and absent.intersection(item.index.names):
        item = item.reset_index()  # They are the keys of a groupby.
    names = [name for name in names_of(item) if name != ROW]
    for wanted in (fields, declared):
        if len(wanted) == len(fields) and set(wanted) <= set(names):
            return [item[name] for name in wanted]
    if len(names) == len(fields) and not set(names) & set(fields):
        return [item[name] for name in names]
    raise ValueError(f"it gave the columns {names}, but its fields are {fields}")


def rows_of(columns: Sequence[Any]) -> Iterable[Any] | None:
    """Return None if they are all single values. Among columns, such a value is repeated."""
    lists = [values_of(column) for column in columns]
    lengths = {len(items) for items in lists if items is not None}
    if len(lengths) > 1:
        raise ValueError(f"it gave columns of different lengths: {sorted(lengths)}")
    if not lengths:
        return None
    pairs = zip(columns, lists, strict=True)
    return zip(*(repeat(one) if items is None else items for one, items in pairs), strict=False)


def values_of(column: Any) -> list[Any] | None:
    """An array of floats gets NaN for a null, so it gives a null for NaN."""
    items = column_items(column)
    if items and is_a(column, "numpy", "ndarray") and column.ndim == 1 and column.dtype.kind == "f":
        for row in (column != column).nonzero()[0]:
            items[row] = None
    return items


def collected(item: Any) -> Any:
    return item.collect() if is_a(item, "polars", "LazyFrame") else item


def names_of(table: Any) -> list[Any]:
    if is_a(table, "pyarrow", "Table", "RecordBatch"):
        return list(table.schema.names)
    return list(table if isinstance(table, dict) else table.columns)


def is_row(kind: type) -> bool:
    return issubclass(kind, tuple) or hasattr(kind, "__dataclass_fields__")


def is_frame(item: Any) -> bool:
    kinds = {"pandas": ["DataFrame"], "polars": ["DataFrame"], "pyarrow": ["Table", "RecordBatch"]}
    return any(is_a(item, module, *names) for module, names in kinds.items())


def has_columns(item: Any, names: list[str], columns: list[list[Any]]) -> bool:
    """Report whether `item` is a frame that has these columns, with no value changed or moved."""
    return (
        is_frame(item)
        and set(names) <= set(names_of(item))
        and all(column_items(item[n]) == c for n, c in zip(names, columns, strict=True))
    )


def row_index_of(item: Any) -> Any:
    """Find the input's index, which groupby can make a level, and reset_index a column."""
    if not is_a(item, "pandas", "Series", "DataFrame"):
        return None
    if ROW in item.index.names:
        return item.index.get_level_values(ROW)
    return sys.modules["pandas"].Index(item[ROW]) if is_frame(item) and ROW in item else None


def owners_of(columns: Sequence[Any], count: int) -> Sequence[int] | None:
    """Return the input rows that pandas's index names, if it is still that of the input."""
    indexes = [index for index in map(row_index_of, columns) if index is not None]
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
