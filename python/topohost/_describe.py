"""Telling the host what a function takes and emits."""

from __future__ import annotations

import datetime
import inspect
import os
import types
import typing
from collections.abc import (
    AsyncGenerator,
    AsyncIterator,
    Callable,
    Generator,
    Iterable,
    Iterator,
    Sequence,
)
from typing import Any

from topohost._containers import FRAMES, container_of
from topohost._declare import DEFAULT_STREAM, Declaration, declaration_of
from topohost._load import (
    SCALARS,
    LoadError,
    callee_of,
    constructor_of,
    is_async,
    is_class,
    parameters_of,
)

KINDS = {
    inspect.Parameter.POSITIONAL_ONLY: "positional",
    inspect.Parameter.POSITIONAL_OR_KEYWORD: "positional",
    inspect.Parameter.KEYWORD_ONLY: "keyword",
    inspect.Parameter.VAR_POSITIONAL: "rest",
    inspect.Parameter.VAR_KEYWORD: "rest_by_name",
}
LISTS = (list, Sequence, Iterable)
YIELDERS = (Iterator, Generator, AsyncIterator, AsyncGenerator)
TYPE_NAMES: dict[Any, str] = {int: "int", float: "float", bool: "bool", datetime.datetime: "time"}


def describe(function: Callable[..., Any]) -> dict[str, Any]:
    declaration = declaration_of(function)
    on_timer, callee = declaration.on_timer, callee_of(function)
    streams = declaration.streams or streams_of_result(callee)
    return {
        "role": declaration.role,
        "parameters": allow_batches(describe_parameters(callee), declaration, scope_of(callee)),
        "vectorised": bool(declaration.batch),
        "most_rows": 0 if declaration.batch is True else int(declaration.batch or 0),
        "async": is_async(function),
        "concurrency": declaration.concurrency or 0,
        "set_up": {"parameters": describe_set_up(function)} if is_class(function) else None,
        "streams": [{"name": n, "fields": fields} for n, fields in streams.items()],
        "ticks": declaration.on_tick is not None,
        "tick_seconds": float(declaration.tick_seconds),
        "keeps": True,
        "timer": on_timer
        and {
            "name": getattr(on_timer, "__name__", "timer"),
            "parameters": describe_parameters(on_timer),
        },
    }


def allow_batches(
    parameters: list[dict[str, Any]], declaration: Declaration, scope: dict[str, Any]
) -> list[dict[str, Any]]:
    """Mark the parameters that can take a column of a batch, and the one that can take all."""
    able = [
        p for p in parameters if p["kind"] == "positional" and p["container"] and not p["optional"]
    ]
    frames = [p for p in able if p["container"] in FRAMES]
    if declaration.columns and not frames:
        raise LoadError("columns= is for a function with a parameter such as df: pd.DataFrame")
    if declaration.batch is not None and not declaration.batch:
        return parameters
    for p in able:
        p["column"] = p["container"] not in FRAMES
    for p in frames[:1]:
        p["frame"] = True
        p["columns"] = [
            describe_column(name, kind, scope) for name, kind in declaration.columns.items()
        ]
    return parameters


def describe_column(name: str, annotation: Any, scope: dict[str, Any]) -> dict[str, Any]:
    kind, optional = sole_type(annotation, scope)
    if annotation is not None and kind not in (str, object, Any) and not type_name(kind):
        raise LoadError(
            f"column {name!r} can be an int, float, bool, str or datetime, not {annotation!r}"
        )
    optional = annotation is not None and (
        optional or kind is float
    )  # A blank is a missing number.
    return {"name": name, "kind": "positional", "type": type_name(kind), "optional": optional}


def streams_of_result(function: Callable[..., Any]) -> dict[str, list[str]]:
    """Return the fields of the dataclass that a function says it returns or yields, if any."""
    scope = scope_of(function)
    result, _ = sole_type(getattr(function, "__annotations__", {}).get("return"), scope)
    if typing.get_origin(result) in YIELDERS and typing.get_args(result):
        result, _ = sole_type(typing.get_args(result)[0], scope)
    if not hasattr(result, "__dataclass_fields__"):
        return {}
    import dataclasses

    return {DEFAULT_STREAM: [field.name for field in dataclasses.fields(result)]}


def describe_set_up(kind: Any) -> list[dict[str, Any]]:
    return describe_parameters(constructor_of(kind))


def scope_of(function: Callable[..., Any]) -> dict[str, Any]:
    return getattr(inspect.unwrap(function), "__globals__", {})


def describe_parameters(function: Callable[..., Any]) -> list[dict[str, Any]]:
    scope = scope_of(function)
    return [describe_parameter(p, scope) for p in parameters_of(function)]


def describe_parameter(parameter: inspect.Parameter, scope: dict[str, Any]) -> dict[str, Any]:
    annotation, optional = sole_type(parameter.annotation, scope)
    has_default = parameter.default is not parameter.empty
    unannotated = parameter.annotation is parameter.empty
    container, items = container_of(annotation or parameter.annotation)
    return {
        "name": parameter.name,
        "kind": KINDS[parameter.kind],
        "type": type_name(annotation) or list_type_name(annotation, scope) or items,
        "container": container,
        "optional": optional,
        "scalar": annotation in SCALARS or type(parameter.default) in SCALARS,
        "has_default": has_default,
        "default_type": type_name(type(parameter.default)) if has_default and unannotated else "",
    }


def sole_type(annotation: Any, scope: dict[str, Any]) -> tuple[Any, bool]:
    """Return the one type besides None that is allowed, if there is one, and whether None is."""
    choices = annotated_types(annotation, scope)
    others = [choice for choice in choices if choice is not type(None)]
    return others[0] if len(others) == 1 else None, len(others) < len(choices)


def list_type_name(annotation: Any, scope: dict[str, Any]) -> str:
    if typing.get_origin(annotation) not in LISTS or not typing.get_args(annotation):
        return ""
    item, optional = sole_type(typing.get_args(annotation)[0], scope)
    name = type_name(item) + "?" * optional
    return name and f"[{name}]"


def annotated_types(annotation: Any, scope: dict[str, Any]) -> list[Any]:
    if isinstance(annotation, str):
        try:
            annotation = eval(annotation, scope)
        except Exception:  # It names something imported only for type checkers.
            return []
    origin = typing.get_origin(annotation)
    if origin is typing.Annotated:
        return annotated_types(typing.get_args(annotation)[0], scope)
    if origin in (typing.Union, types.UnionType):
        return list(typing.get_args(annotation))
    return [annotation]


def type_name(annotation: Any) -> str:
    if not isinstance(annotation, type) or typing.get_origin(annotation):
        return ""
    return "path" if issubclass(annotation, os.PathLike) else TYPE_NAMES.get(annotation, "")
