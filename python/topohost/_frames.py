"""Making arrays, series and frames of the host's lists. Only the library in use is imported."""

from __future__ import annotations

import datetime
import importlib
import pathlib
from typing import Any

from topohost._containers import FRAMES

ROW = "topohost_row"
"""The name of a pandas index that tells which input each row is. It outlasts filters and sorts."""
NULL = type(None)


def contain(container: str, kind: str, values: Any) -> Any:
    """Return one tuple's list, or an option's, in a container. A frame takes a list of dicts."""
    if container in FRAMES and values is not None and not isinstance(values, list):
        raise TypeError(
            "a frame takes the field of its name, which is not a list of rows; "
            "for a batch with all the fields, give the parameter another name"
        )
    if not isinstance(values, list):
        return values
    if container not in FRAMES:
        return column(container, kind, values, is_batch=False)
    names = dict.fromkeys(name for row in values for name in row)
    columns = [(name, "", [row.get(name) for row in values]) for name in names]
    return frame(container, columns, is_batch=False)


def column(container: str, kind: str, values: list[Any], is_batch: bool = True) -> Any:
    """Return `values`, which the host has converted to `kind`, in a container."""
    library, _, name = container.partition(".")
    if kind in ("time", "path"):
        values = [value and revive(kind, value, library) for value in values]
    if library in ("", "list", "lists"):
        return values
    module: Any = importlib.import_module(library)
    if library == "numpy":
        return numpy_array(module, name, kind, values)
    if library == "polars":
        return polars_series(module, kind, values)
    if library == "pandas":
        return module.Series(
            pandas_values(module, kind, values), row_index(module, values, is_batch)
        )
    types = {"int": "int64", "float": "float64", "bool": "bool", "text": "string"}
    array = module.array(values, types.get(kind) if is_blank(values) else None)
    if kind in ("float", "time"):
        array = array.cast("float64" if kind == "float" else module.timestamp("us", "UTC"))
    return module.chunked_array([array]) if name == "ChunkedArray" else array


def frame(container: str, columns: list[tuple[str, str, list[Any]]], is_batch: bool = True) -> Any:
    """Return a frame of columns, each of which is a name, a kind and values."""
    library, _, name = container.partition(".")
    module: Any = importlib.import_module(library)
    if library == "pandas":
        data = {
            field: pandas_values(module, kind, column("", kind, values))
            for field, kind, values in columns
        }
        index = row_index(module, columns[0][2], is_batch) if columns else None
        return module.DataFrame(data, index, copy=False)
    data = {field: column(f"{library}.", kind, values) for field, kind, values in columns}
    make = getattr(module, name)
    return make(data) if library == "polars" else make.from_pydict(data)


def revive(kind: str, text: str, library: str) -> Any:
    if kind == "path":
        return pathlib.Path(text)
    time = datetime.datetime.fromisoformat(text)
    if library in ("", "list", "lists"):
        return time
    time = time.astimezone(datetime.timezone.utc)  # A column has one zone, or in NumPy none.
    return time.replace(tzinfo=None) if library == "numpy" else time


def is_blank(values: list[Any]) -> bool:
    return all(value is None for value in values)


def row_index(pandas: Any, values: list[Any], is_batch: bool) -> Any:
    return pandas.RangeIndex(len(values), name=ROW if is_batch else None)


def numpy_array(numpy: Any, dtype: str, kind: str, values: list[Any]) -> Any:
    if kind == "time":
        return numpy.array(values, "datetime64[us]")
    exact = numpy.sctypeDict.get(dtype)
    if dtype and kind == "float":
        return numpy.array(values, exact or float)
    array = numpy.array(values, object if dtype.startswith("object") else None)
    if not dtype and array.dtype == object:
        return numpy.array(values, float)  # A null is NaN.
    if kind in ("int", "bool") and values:
        typed = array.astype(exact or array.dtype) if array.dtype != object else None
        if typed is None or (typed != array).any():
            raise ValueError(
                f"an array of {dtype} cannot hold {values[0] if len(values) == 1 else 'them'}"
            )
        return typed
    return array


def pandas_values(pandas: Any, kind: str, values: list[Any]) -> Any:
    if kind == "float":
        return importlib.import_module("numpy").array(values, float)
    if kind == "time":
        return pandas.to_datetime(values, utc=True).array
    if None not in values:
        return values
    if kind == "text":
        return pandas.Series(["", *values]).array[1:]  # Its type for text depends on its version.
    # Left to itself, pandas would make floats of whole numbers because one is missing.
    kinds: set[Any] = set(map(type, values)) - {NULL} or {{"int": int, "bool": bool}.get(kind)}
    return (
        pandas.array(values, "Int64" if int in kinds else "boolean")
        if kinds in ({int}, {bool})
        else values
    )


def count_texts(value: Any) -> int:
    if isinstance(value, (list, dict)):
        return sum(map(count_texts, value.values() if isinstance(value, dict) else value))
    return isinstance(value, str)


def polars_series(polars: Any, kind: str, values: list[Any]) -> Any:
    kinds = set(map(type, values)) - {NULL}
    if kind == "float" or kinds == {int, float}:
        return polars.Series(values=values, dtype=polars.Float64)
    if kinds in ({list}, {dict}):  # If strict, it would cut later rows to the type of the first.
        series = polars.Series(values=values, strict=False)
        if "String" in str(series.dtype) and count_texts(series.to_list()) != count_texts(values):
            raise TypeError("a Polars column cannot hold both text and other values in one place")
        return series
    types = {"int": polars.Int64, "bool": polars.Boolean, "text": polars.String}
    types["time"] = polars.Datetime("us", "UTC")
    return polars.Series(values=values, dtype=types.get(kind) if is_blank(values) else None)
