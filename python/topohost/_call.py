"""Calling the user's function the way that the host has bound it.

The loop over a batch is generated for each input, so that a tuple costs one
direct call, as it would in a loop that the user wrote.
"""

from __future__ import annotations

import datetime
import functools
import inspect
from collections.abc import Callable
from typing import Any

from topohost._load import callee_of, constructor_of, is_async, parameters_of

CALL = """
def call({leading}{names}):
    return {call}
"""


def to_time(text: str | None) -> datetime.datetime | None:
    return None if text is None else datetime.datetime.fromisoformat(text)


def to_path(text: Any) -> Any:
    import pathlib

    return pathlib.Path(text) if isinstance(text, str) else text


def to_times(texts: Any) -> Any:
    return [to_time(text) for text in texts] if isinstance(texts, list) else texts


def to_paths(texts: Any) -> Any:
    return [to_path(text) for text in texts] if isinstance(texts, list) else texts


# The host converts text to the other types itself, because the encodings can carry those.
BUILDERS: dict[str, Callable[[Any], Any]] = {
    "time": to_time,
    "path": to_path,
    **dict.fromkeys(("[time]", "[time?]"), to_times),
    **dict.fromkeys(("[path]", "[path?]"), to_paths),
}


def builder_of(argument: dict[str, Any]) -> Callable[[Any], Any] | None:
    """Return what turns a value from the host into the argument, unless it already is that."""
    build, container = BUILDERS.get(argument["type"]), argument.get("container", "")
    if container in ("", "list", "lists"):
        return build
    from topohost._frames import contain

    return functools.partial(contain, container, argument["type"].strip("[?]"))


def blocking(function: Callable[..., Any]) -> Callable[..., Any]:
    """Return `function` or, if it is async, one that waits for it."""
    if not is_async(function):
        return function
    from topohost._loop import finish

    return lambda *values, **named: finish(function(*values, **named))


def compile_calls(
    function: Callable[..., Any],
    binding: dict[str, Any],
    scope: dict[str, Any] | None = None,
    loop: str = "",
    leading: str = "",
    awaited: bool = False,
    **parts: str,
) -> dict[str, Any]:
    """Return `scope` with what CALL and `loop` define. `parts` fills the loop's own blanks.

    `call` takes the `leading` parameters, and then a value for each column.
    It waits for an async function, unless the caller says that the result will be `awaited`.
    """
    callee = function if isinstance(function, type) else callee_of(function)
    scope = {**(scope or {}), "function": callee if awaited else blocking(callee)}
    names = [f"column{i}" for i in range(len(binding["columns"]))]
    source = (CALL + loop).format(
        leading=leading,
        names="".join(f"{name}, " for name in names),
        target=", ".join(names) or "_",
        call=f"function({', '.join(arguments(function, binding, scope))})",
        **parts,
    )
    exec(compile(source, __file__, "exec"), scope)
    return scope


def construct(kind: Any, binding: dict[str, Any]) -> Any:
    """Make the instance of a class, with its options."""
    scope = {"kind": kind}
    source = f"kind({', '.join(arguments(constructor_of(kind), binding, scope))})"
    return eval(compile(source, __file__, "eval"), scope)


def arguments(
    function: Callable[..., Any], binding: dict[str, Any], scope: dict[str, Any]
) -> list[str]:
    """Return the source of each argument, and put the constants that they name in `scope`."""

    def constant(value: Any) -> str:
        scope[name := f"constant{len(scope)}"] = value
        return name

    given = {name: name for name in binding.get("provided", ())}
    rest: dict[str, str] = {}
    for i, column in enumerate(binding["columns"]):
        builder = builder_of(column)
        source = f"{constant(builder)}(column{i})" if builder else f"column{i}"
        (rest if column["rest"] else given)[column["name"]] = source
    for option in binding["options"]:
        build = builder_of(option) or (lambda value: value)
        (rest if option["rest"] else given)[option["name"]] = constant(build(option["value"]))

    parameters = parameters_of(function)
    by_name = any(p.kind is inspect.Parameter.VAR_KEYWORD for p in parameters)
    sources = []
    for p in parameters:
        if p.kind is p.VAR_POSITIONAL:
            sources += [] if by_name else list(rest.values())
        elif p.kind is p.VAR_KEYWORD:
            sources.append("**{" + ", ".join(f"{n!r}: {s}" for n, s in rest.items()) + "}")
        elif p.kind is not p.KEYWORD_ONLY:
            sources.append(given.get(p.name) or constant(p.default))
        elif p.name in given:
            sources.append(f"{p.name}={given[p.name]}")
    return sources
