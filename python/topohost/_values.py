"""What stands for a value that the encodings have no form for.

An encoder asks only when it meets one, so plain values cost nothing. A library is
looked for among the modules that are loaded: a value cannot come from any other.
"""

from __future__ import annotations

import datetime
import enum
import os
import sys
from typing import Any

MOST_DECIMAL_PLACES = 100  # Beyond that, a Decimal keeps its exponent.


def is_a(value: Any, module: str, *names: str) -> bool:
    loaded = sys.modules.get(module)
    return loaded is not None and isinstance(value, tuple(getattr(loaded, n, ()) for n in names))


def plain(value: Any) -> Any:
    if isinstance(value, (datetime.date, datetime.time)):
        return value.isoformat() if value == value else None  # pandas's NaT is a datetime.
    if is_a(value, "numpy", "generic", "ndarray"):
        return from_numpy(value)
    if isinstance(value, datetime.timedelta):
        return value.total_seconds()
    if is_a(value, "decimal", "Decimal"):
        return format(value, "f") if abs(value.adjusted()) < MOST_DECIMAL_PLACES else str(value)
    if hasattr(type(value), "__dataclass_fields__"):
        fields = sys.modules["dataclasses"].fields(value)
        return {field.name: getattr(value, field.name) for field in fields}
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if is_a(value, "uuid", "UUID"):
        return str(value)
    if isinstance(value, enum.Enum):
        return settled(value.value)
    if value is getattr(sys.modules.get("pandas"), "NA", NotImplemented):
        return None
    if is_a(value, "pyarrow", "Scalar"):
        return settled(value.as_py())
    if (items := column_items(value)) is not None:
        return items
    raise refusal(value)


def refusal(value: Any) -> Exception:
    if isinstance(value, (bytes, bytearray)):
        return TypeError("JSON cannot carry bytes; install msgpack, or emit text")
    if isinstance(value, int):
        return OverflowError("a tuple cannot hold a whole number beyond 64 bits")
    name = type(value).__name__
    hint = {
        "coroutine": "; await it, in a function that is itself declared with async def",
        "DataFrame": "; to emit its rows, annotate a parameter as a frame, or yield each row",
    }
    return TypeError(f"a tuple cannot hold a value of type {name}{hint.get(name, '')}")


def settled(value: Any) -> Any:
    """Return `value` in a form that an encoder takes, because it asks only once for each."""
    is_plain = value is None or isinstance(value, (str, int, float, bytes, list, tuple, dict))
    return value if is_plain else plain(value)


def from_numpy(value: Any) -> Any:
    kind = value.dtype.kind
    if kind == "M" and sys.modules["numpy"].datetime_data(value.dtype)[0] in ("ns", "ps", "fs"):
        value = value.astype("datetime64[us]")  # Finer ones would turn into whole numbers.
    elif kind == "m":
        value = value.astype("timedelta64[us]")
    elif kind == "f" and value.dtype.itemsize > 8:
        value = value.astype(float)
    return settled(value.tolist())


def column_items(column: Any) -> list[Any] | None:
    """Return the values in a list, an array or a series, or None if `column` is none of those."""
    items: list[Any] | None = None
    if isinstance(column, list):
        items = column
    elif is_a(column, "numpy", "ndarray"):
        items = from_numpy(column) if column.ndim else None
    elif is_a(column, "pandas", "Series", "Index") or is_a(
        column, "pandas.api.extensions", "ExtensionArray"
    ):
        items = column.tolist()
        for row in sys.modules["numpy"].flatnonzero(column.isna()):  # To pandas, NaN is a null.
            items[row] = None
    elif is_a(column, "polars", "Series"):
        items = column.to_list()
    elif is_a(column, "pyarrow", "Array", "ChunkedArray"):
        items = column.to_pylist()
    return items
