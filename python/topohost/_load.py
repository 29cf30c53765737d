"""Finding the user's function, and telling the host what it takes and emits."""

from __future__ import annotations

import datetime
import importlib
import inspect
import os
import sys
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

from topohost._api import DEFAULT_STREAM, declaration_of

KINDS = {
    inspect.Parameter.POSITIONAL_ONLY: "positional",
    inspect.Parameter.POSITIONAL_OR_KEYWORD: "positional",
    inspect.Parameter.KEYWORD_ONLY: "keyword",
    inspect.Parameter.VAR_POSITIONAL: "rest",
    inspect.Parameter.VAR_KEYWORD: "rest_by_name",
}
SCALARS = (str, int, float, bool)
LISTS = (list, Sequence, Iterable)
YIELDERS = (Iterator, Generator, AsyncIterator, AsyncGenerator)
TYPE_NAMES: dict[Any, str] = {int: "int", float: "float", bool: "bool", datetime.datetime: "time"}


class LoadError(Exception):
    """The component cannot run, for a reason that needs no traceback."""


def load(target: str) -> Callable[..., Any]:
    source, _, name = target.rpartition(":")
    if not source or not name:
        raise LoadError(f"{target!r} does not name a function; write FILE:FUNCTION")
    sys.path.insert(0, os.getcwd())
    found: Any = load_file(source) if source.endswith(".py") else importlib.import_module(source)
    for attribute in name.split("."):
        if not hasattr(found, attribute):
            raise LoadError(f"{source} has no function {name!r}.{suggest(attribute, found)}")
        found = getattr(found, attribute)
    if not callable(found):
        raise LoadError(f"{name} in {source} is a {type(found).__name__}, not a function")
    if isinstance(found, type) and lacks_call(found, source):
        raise LoadError(f"class {name} in {source} needs a method __call__, to be the function")
    if inspect.iscoroutinefunction(found) or inspect.isasyncgenfunction(found):
        raise LoadError(f"{name} in {source} is async; a bolt or spout is a plain function")
    function: Callable[..., Any] = found
    return function


def is_class(function: Any) -> bool:
    """Tell a class whose instance is the function from one that is called as a function is."""
    return isinstance(function, type) and any("__call__" in vars(base) for base in function.__mro__)


def lacks_call(kind: type, source: str) -> bool:
    is_value = hasattr(kind, "__dataclass_fields__") or issubclass(
        kind, (*SCALARS, tuple, list, dict)
    )
    return source.endswith(".py") and not is_class(kind) and not is_value


def callee_of(function: Any) -> Any:
    """Return what has the parameters and annotations that a tuple is given to."""
    if is_class(function):
        is_method = inspect.isfunction(inspect.getattr_static(function, "__call__"))
        return types.MethodType(function.__call__, function) if is_method else function.__call__
    if not inspect.isroutine(function) and inspect.isfunction(type(function).__call__):
        return function if hasattr(function, "__wrapped__") else function.__call__
    return function


def load_file(path: str) -> types.ModuleType:
    """Import a file as Python would run it, with its neighbours importable."""
    name = os.path.basename(path).removesuffix(".py")
    module = types.ModuleType(f"{name}_" if name in sys.stdlib_module_names else name)
    module.__file__ = os.path.abspath(path)
    sys.modules.setdefault(module.__name__, module)
    sys.path.insert(0, os.path.dirname(module.__file__))
    # Cached bytecode would miss an edit that kept the size, made within a second of the last run.
    with open(path, "rb") as source:
        code = compile(source.read(), module.__file__, "exec", dont_inherit=True)
    exec(code, module.__dict__)
    return module


def suggest(wrong: str, holder: Any) -> str:
    import difflib

    names = [
        n
        for n, value in vars(holder).items()
        if (inspect.isroutine(value) or is_class(value)) and n[0] != "_"
    ]
    hint = f" It has: {', '.join(names[:20])}." if names else ""
    nearest = difflib.get_close_matches(wrong, names, n=1)
    return f"{hint} Did you mean {nearest[0]!r}?" if nearest else hint


def parameters_of(function: Callable[..., Any]) -> list[inspect.Parameter]:
    try:
        return list(inspect.signature(function).parameters.values())
    except ValueError:  # Some functions written in C do not say.
        return [inspect.Parameter("values", inspect.Parameter.VAR_POSITIONAL)]


def describe(function: Callable[..., Any]) -> dict[str, Any]:
    declaration = declaration_of(function)
    on_timer, callee = declaration.on_timer, callee_of(function)
    streams = declaration.streams or streams_of_result(callee)
    return {
        "role": declaration.role,
        "parameters": describe_parameters(callee),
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


def constructor_of(kind: Any) -> Callable[..., Any]:
    return (
        (lambda: None)
        if kind.__init__ is object.__init__
        else types.MethodType(kind.__init__, kind)
    )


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
    return {
        "name": parameter.name,
        "kind": KINDS[parameter.kind],
        "type": type_name(annotation) or list_type_name(annotation, scope),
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
