"""Calling the user's function the way that the host has bound it.

The loop over a batch is generated for each input, so that a tuple costs one
direct call, as it would in a loop that the user wrote.
"""

from __future__ import annotations

import datetime
import inspect
from collections.abc import Callable
from typing import Any

from topohost._load import parameters_of

TEMPLATE = """
def call({names}):
    return {call}

def run(rows):
    for {target} in rows:
        try:
            result = {call}
            append({encode})
            continue
        except Exception as error:
            failure = error
        append(recover(failure, call, ({names})))
"""
ENCODE = "nothing if result is None else encode(result) if type(result) is tuple else step(result)"


def to_time(text: str | None) -> datetime.datetime | None:
    return None if text is None else datetime.datetime.fromisoformat(text)


def to_path(text: Any) -> Any:
    import pathlib

    return pathlib.Path(text) if isinstance(text, str) else text


# The host converts text to the other types itself, because the encodings can carry those.
BUILDERS: dict[str, Callable[[Any], Any]] = {"time": to_time, "path": to_path}


def compile_calls(
    function: Callable[..., Any], binding: dict[str, Any], scope: dict[str, Any], plain_tuples: bool
) -> dict[str, Any]:
    """Return `scope` with TEMPLATE's functions added; `run` needs the names that it uses there.

    `plain_tuples` says that a tuple result can be sent as it is.
    """
    scope = {**scope, **BUILDERS, "function": function}
    names = [f"column{i}" for i in range(len(binding["columns"]))]
    source = TEMPLATE.format(
        names="".join(f"{name}, " for name in names),
        target=", ".join(names) or "_",
        call=f"function({', '.join(arguments(function, binding, scope))})",
        encode=ENCODE if plain_tuples else "step(result)",
    )
    exec(compile(source, __file__, "exec"), scope)
    return scope


def arguments(
    function: Callable[..., Any], binding: dict[str, Any], scope: dict[str, Any]
) -> list[str]:
    """Return the source of each argument, and put the constants that they name in `scope`."""

    def constant(value: Any) -> str:
        scope[name := f"constant{len(scope)}"] = value
        return name

    given: dict[str, str] = {}
    rest: dict[str, str] = {}
    for i, column in enumerate(binding["columns"]):
        source = f"{column['type']}(column{i})" if column["type"] in BUILDERS else f"column{i}"
        (rest if column["rest"] else given)[column["name"]] = source
    for option in binding["options"]:
        build = BUILDERS.get(option["type"], lambda value: value)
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
