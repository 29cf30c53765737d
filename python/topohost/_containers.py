"""Telling from an annotation which container a parameter takes, without importing its library."""

from __future__ import annotations

import sys
import typing
from typing import Any

FRAMES = (
    "pandas.DataFrame",
    "polars.DataFrame",
    "polars.LazyFrame",
    "pyarrow.Table",
    "pyarrow.RecordBatch",
)
SERIES = ("pandas.Series", "polars.Series", "pyarrow.Array", "pyarrow.ChunkedArray")
ALIASES = {"pd": "pandas", "pl": "polars", "pa": "pyarrow", "np": "numpy"}
# What the host is to make of text, by the start of the name of a dtype. A blank can be NaN or NaT.
ITEM_TYPES = {
    **dict.fromkeys(("float", "longdouble", "number", "inexact"), "[float?]"),
    **dict.fromkeys(("int", "uint", "long", "signedinteger", "unsignedinteger"), "[int]"),
    **dict.fromkeys(("str", "bytes", "object"), ""),
    "bool": "[bool]",
    "datetime": "[time?]",
}
NUMBERS = "[float?]"


def container_of(annotation: Any) -> tuple[str, str]:
    """Return the container's name, if it is one, and the type for the host unless it is a list."""
    if isinstance(annotation, str):
        return container_spelt(annotation)
    origin, arguments = typing.get_origin(annotation) or annotation, typing.get_args(annotation)
    if origin is list:
        is_nested = arguments and (typing.get_origin(arguments[0]) or arguments[0]) in (list, tuple)
        return "lists" if is_nested else "list", ""
    if getattr(origin, "__name__", "") == "NDArray" or is_kind(origin, "numpy.ndarray"):
        scalar = arguments[-1] if arguments else None
        return array_of(getattr((typing.get_args(scalar) or [scalar])[0], "__name__", ""))
    for name in (*FRAMES, *SERIES):
        if is_kind(origin, name):
            return name, items_of(getattr(arguments[0], "__name__", "")) or "" if arguments else ""
    return "", ""


def container_spelt(text: str) -> tuple[str, str]:
    """Read an annotation that cannot be evaluated, because it is only for type checkers."""
    name, _, item = text.strip("'\"").removesuffix("]").partition("[")
    module, _, kind = name.rpartition(".")
    name, item = f"{ALIASES.get(module, module)}.{kind}", item.rpartition(".")[2].rstrip("]")
    if name == "numpy.ndarray" or kind == "NDArray":
        return array_of(item)
    return (name, items_of(item) or "") if name in (*FRAMES, *SERIES) else ("", "")


def is_kind(annotation: Any, name: str) -> bool:
    module, _, kind = name.partition(".")
    known = getattr(sys.modules.get(module), kind, None)
    return isinstance(known, type) and isinstance(annotation, type) and known in annotation.__mro__


def items_of(dtype: str) -> str | None:
    return next((items for start, items in ITEM_TYPES.items() if dtype.startswith(start)), None)


def array_of(dtype: str) -> tuple[str, str]:
    items = items_of(dtype)
    return ("numpy", NUMBERS) if items is None else (f"numpy.{dtype}", items)
