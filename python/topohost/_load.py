"""Finding the user's function."""

from __future__ import annotations

import importlib
import inspect
import os
import sys
import types
from collections.abc import (
    Callable,
)
from typing import Any

SCALARS = (str, int, float, bool)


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


def constructor_of(kind: Any) -> Callable[..., Any]:
    return (
        (lambda: None)
        if kind.__init__ is object.__init__
        else types.MethodType(kind.__init__, kind)
    )


def is_async(function: Any) -> bool:
    callee = callee_of(function)
    return inspect.iscoroutinefunction(callee) or inspect.isasyncgenfunction(callee)
