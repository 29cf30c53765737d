"""The decorators, and what they have said about a function."""

from __future__ import annotations

import types
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar, overload

F = TypeVar("F", bound=Callable[..., Any])
Emits = str | Sequence[str] | Mapping[str, str | Sequence[str]]

DEFAULT_STREAM = "default"


class Declaration:
    """What the decorators have said about a function."""

    def __init__(self) -> None:
        self.role = ""
        self.streams: dict[str, list[str]] = {}
        self.on_tick: Callable[[], Any] | None = None
        self.tick_seconds = 0.0
        self.on_timer: Callable[..., Any] | None = None


def declaration_of(function: Any) -> Declaration:
    """Return what is declared of a function, a class or an instance."""
    declaration = getattr(function, "_topohost", None) or Declaration()
    if isinstance(function, types.FunctionType):
        return declaration
    if isinstance(function, types.MethodType) and function.__name__ == "__call__":
        function = function.__self__
    kind = function if isinstance(function, type) else type(function)
    members = {name: value for base in reversed(kind.__mro__) for name, value in vars(base).items()}
    merged = Declaration()
    for part in (
        declaration,
        *(getattr(of, "_topohost", None) for of in (members.get("__call__"), function)),
    ):
        vars(merged).update({key: value for key, value in vars(part or merged).items() if value})
    for name, member in members.items():
        if isinstance(member, types.FunctionType):
            vars(merged).update(getattr(member, "_topohost_method", {}))
        for hook in ("on_tick", "on_timer"):
            if member is not None and getattr(merged, hook) is member:
                # A class's method is bound to the class, which gives it the right signature.
                bound = (
                    types.MethodType(member, kind) if function is kind else getattr(function, name)
                )
                setattr(merged, hook, bound)
    return merged


def _amend(bolt: Any, **declared: Any) -> None:
    """Add to `bolt`'s declaration, and not to that of a class that it inherits from."""
    declaration = Declaration()
    vars(declaration).update(vars(getattr(bolt, "_topohost", declaration)), **declared)
    if isinstance(bolt, type):
        type.__setattr__(bolt, "_topohost", declaration)
    else:
        bolt.__dict__["_topohost"] = declaration


def _is_hook_method(function: Any) -> bool:
    code = function.__code__ if isinstance(function, types.FunctionType) else None
    return code is not None and code.co_varnames[:1] == ("self",) and code.co_name != "__call__"


def _hook(bolt: Callable[..., Any] | None, hook: str, **declared: Any) -> Callable[[F], F]:
    if bolt is not None and not hasattr(bolt, "_topohost") and _is_hook_method(bolt):
        name = hook.removeprefix("on_")
        raise TypeError(f"on a method, write the decorator with brackets: @topohost.{name}()")

    def decorate(function: F) -> F:
        if bolt is None:
            function.__dict__["_topohost_method"] = {hook: function, **declared}
        else:
            _amend(bolt, **{hook: function}, **declared)
        return function

    return decorate


def _declare(role: str, function: F | None, emits: Emits) -> F | Callable[[F], F]:
    if function is not None and not callable(function):
        raise TypeError(f"name the fields with a keyword: @topohost.{role}(emits={function!r})")
    by_stream = emits if isinstance(emits, Mapping) else {DEFAULT_STREAM: emits}
    streams = {
        stream: [fields] if isinstance(fields, str) else list(fields)
        for stream, fields in by_stream.items()
        if fields
    }
    for name in (name for stream, fields in streams.items() for name in (stream, *fields)):
        if not isinstance(name, str) or not name:
            raise TypeError(f"emits takes the names of streams and fields, not {name!r}")

    def decorate(function: F) -> F:
        _amend(function, role=role, streams=streams)
        return function

    return decorate if function is None else decorate(function)


@overload
def bolt(function: F, /) -> F: ...
@overload
def bolt(*, emits: Emits = ()) -> Callable[[F], F]: ...
def bolt(function: F | None = None, /, *, emits: Emits = ()) -> F | Callable[[F], F]:
    """Mark a function that is called for each tuple.

    `emits` is a list of field names, or a dict with such a list for each stream.
    """
    return _declare("bolt", function, emits)


@overload
def spout(function: F, /) -> F: ...
@overload
def spout(*, emits: Emits = ()) -> Callable[[F], F]: ...
def spout(function: F | None = None, /, *, emits: Emits = ()) -> F | Callable[[F], F]:
    """Mark a generator that brings tuples in. It may block for as long as it likes.

    `emits` is as for `bolt`. The generator starts afresh whenever its process does,
    unless it has a parameter named `position`; see `position`.
    """
    return _declare("spout", function, emits)


def tick(bolt: Callable[..., Any] | None = None, /, *, seconds: float = 0) -> Callable[[F], F]:
    """Mark a function without parameters to be called between `bolt`'s tuples.

    It is called every `seconds`, and once more when the run ends, and it emits on
    the bolt's streams. The config key topology.tick.tuple.freq.secs overrides `seconds`.

        @topohost.tick(words, seconds=5)
        def report(): ...

    On a method of a bolt that is a class, leave out `bolt`: `@topohost.tick(seconds=5)`.
    """
    return _hook(bolt, "on_tick", tick_seconds=seconds)


def timer(bolt: Callable[..., Any] | None = None, /) -> Callable[[F], F]:
    """Mark the function to be called when the timer of one of `bolt`'s keys goes off.

    It can take the key's fields, `state`, `timer` and options, and it emits on the
    bolt's streams. The bolt sets the timer through its own parameter `timer`; see `Timer`.

        @topohost.timer(sessions)
        def close(user, state): ...

    On a method of a bolt that is a class, leave out `bolt`: `@topohost.timer()`.
    """
    return _hook(bolt, "on_timer")
