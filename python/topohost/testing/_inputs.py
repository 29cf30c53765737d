"""From the data that a test gives to the tuples that a spout emits.

No library of frames is imported: data of its types means that it is loaded already.
"""

from __future__ import annotations

import dataclasses
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from topohost._values import column_items, is_a


class Input:
    """Rows that are either `columns` by name, or `rows` of values by position."""

    def __init__(self, spout: str, data: Any, names: Sequence[str] | None = None) -> None:
        self.spout = spout
        self.columns: dict[str, Sequence[Any]] = {}
        self.rows: Sequence[Any] = ()
        if (columns := frame_columns(data)) is not None:
            if columns and [name for name, _ in columns] == list(range(len(columns))):
                self.rows = list(zip(*dict(columns).values(), strict=True))  # Nobody named them.
            else:
                self._name(columns)
        elif isinstance(data, (str, bytes, os.PathLike)) or not isinstance(data, Iterable):
            raise TypeError(
                f"the input of {spout!r} is a {type(data).__name__}; give a list of rows or a frame"
            )
        elif isinstance(data, Mapping):
            self._take_columns(data)
        else:
            self._take_rows(sequence_values(data))
        if names and self.rows:
            self._name(zip(names, self._by_position(names), strict=True))

    def __len__(self) -> int:
        return len(next(iter(self.columns.values()), self.rows))

    def _name(self, columns: Iterable[tuple[Any, Sequence[Any]]]) -> None:
        for name, values in columns:
            if self.columns.setdefault(str(name), values) is not values:
                raise ValueError(f"the input of {self.spout!r} has two columns called {name!r}")

    def _take_columns(self, data: Mapping[Any, Any]) -> None:
        are_lists = all(
            isinstance(values, Iterable) and not isinstance(values, (str, bytes, Mapping))
            for values in data.values()
        )
        if are_lists:
            self._name((name, sequence_values(values)) for name, values in data.items())
        if not are_lists or len(set(map(len, self.columns.values()))) > 1:
            raise TypeError(
                f"the input of {self.spout!r} is a dict, but not of columns of one length; "
                "to give one row, put it in a list"
            )

    def _take_rows(self, rows: Sequence[Any]) -> None:
        readers = {kind: reader_by_name(kind) for kind in set(map(type, rows))}
        if not any(readers.values()):
            self.rows = rows
            return
        named: list[Mapping[Any, Any]] = []
        for row in rows:
            if (read := readers[type(row)]) is None:
                raise TypeError(
                    f"row {len(named) + 1} of {self.spout!r} is a {type(row).__name__}, "
                    "among rows that name their fields"
                )
            named.append(read(row))
        names = dict.fromkeys(name for row in named for name in row)
        self._name((name, [row.get(name) for row in named]) for name in names)
        if not names:
            raise ValueError(f"the rows of {self.spout!r} have no fields")

    def tuples(self, fields: Sequence[str]) -> list[tuple[Any, ...]]:
        """Return the rows with the given fields, in that order."""
        if not len(self):
            return []
        columns = self._by_name(fields) if self.columns else self._by_position(fields)
        return list(zip(*columns, strict=True))

    def _by_name(self, fields: Sequence[str]) -> list[Sequence[Any]]:
        if len(fields) == len(self.columns) == 1:
            return list(self.columns.values())
        spellings = {loosely(name): name for name in self.columns}
        names = [f if f in self.columns else spellings.get(loosely(f)) for f in fields]
        lacking = [field for field, name in zip(fields, names, strict=True) if name is None]
        if lacking and (unused := [name for name in self.columns if name not in names]):
            raise ValueError(
                f"the input of {self.spout!r} lacks {lacking} and has {unused}, which the spout "
                f"does not emit. Its fields are {list(fields)}"
            )
        return [[None] * len(self) if name is None else self.columns[name] for name in names]

    def _by_position(self, fields: Sequence[str]) -> list[Sequence[Any]]:
        several = (tuple, list) if len(fields) > 1 else tuple
        rows = [row if isinstance(row, several) else (row,) for row in self.rows]
        for number, row in enumerate(rows, 1):
            if len(row) != len(fields):
                raise ValueError(
                    f"row {number} of {self.spout!r} has {len(row)} value{'s' * (len(row) != 1)}, "
                    f"but the spout's fields are {list(fields)}"
                )
        return [[row[i] for row in rows] for i in range(len(fields))]


def loosely(name: str) -> str:
    """Spell a name as `files` does to match a column with a field."""
    return " ".join(name.replace("_", " ").split()).casefold()


def reader_by_name(kind: type) -> Callable[[Any], Mapping[Any, Any]] | None:
    if issubclass(kind, Mapping):
        return lambda row: row
    if dataclasses.is_dataclass(kind):
        names = [field.name for field in dataclasses.fields(kind)]
        return lambda row: {name: getattr(row, name) for name in names}
    if issubclass(kind, tuple) and hasattr(kind, "_asdict"):
        return kind._asdict  # type: ignore[no-any-return]
    return None


def frame_columns(data: Any) -> list[tuple[Any, Sequence[Any]]] | None:
    if is_a(data, "pandas", "DataFrame"):
        index = data.index
        named = [name for name in index.names if name is not None and name not in data.columns]
        columns = [*((name, index.get_level_values(name)) for name in named), *data.items()]
    elif (is_a(data, "pandas", "Series") or is_a(data, "polars", "Series")) and data.name:
        columns = [(data.name, data)]
    elif is_a(data, "polars", "DataFrame", "LazyFrame"):
        columns = [(series.name, series) for series in data.lazy().collect().get_columns()]
    elif is_a(data, "pyarrow", "Table", "RecordBatch"):
        columns = list(zip(data.schema.names, data.columns, strict=True))
    elif is_a(data, "numpy", "ndarray") and data.dtype.names:
        columns = [(name, data[name]) for name in data.dtype.names]
    else:
        return None
    return [(name, sequence_values(values)) for name, values in columns]


def is_coarse(times: Any) -> bool:
    """Report whether a pandas array of times has no nanoseconds, which a datetime would lose."""
    return hasattr(times, "nanosecond") and not (times.nanosecond > 0).any()


def sequence_values(values: Any) -> Sequence[Any]:
    if is_a(values, "pandas", "Series") and values.dtype.kind == "M" and is_coarse(values.array):
        return list(values.array.to_pydatetime())  # Several times as fast to spell as pandas's own.
    items = column_items(values)
    return list(values) if items is None else items
