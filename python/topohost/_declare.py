"""The decorators, and what they have said about a function."""

import types
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar, overload

F = TypeVar("F", bound=Callable[..., Any])
Emits = str | Sequence[str] | Mapping[str, str | Sequence[str]]
Columns = Sequence[str] | Mapping[str, Any]

DEFAULT_STREAM = "default"
MOST_CALLS = 10_000


class Declaration:
    """What the decorators have said about a function."""

    def __init__(self) -> None:
        self.role = ""
        self.streams: dict[str, list[str]] = {}
        self.columns: dict[str, Any] = {}
        self.batch: int | None = None
        self.concurrency: int | None = None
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
        vars(merged).update(
            {key: value for key, value in vars(part or merged).items() if value or value is False}
        )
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


def _declare(role: str, function: F | None, emits: Emits, **more: Any) -> F | Callable[[F], F]:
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
        _amend(function, role=role, streams=streams, **more)
        return function

    return decorate if function is None else decorate(function)


@overload
def bolt(function: F, /) -> F: ...
@overload
def bolt(
    *,
    emits: Emits = (),
    columns: Columns = (),
    batch: int | None = None,
    concurrency: int | None = None,
) -> Callable[[F], F]: ...
def bolt(
    function: F | None = None,
    /,
    *,
    emits: Emits = (),
    columns: Columns = (),
    batch: int | None = None,
    concurrency: int | None = None,
) -> F | Callable[[F], F]:
    """Mark a function, or a class with `__call__`, that turns tuples into others.

    emits:       A list of field names, or a dict with such a list for each stream.
    columns:     For a function that takes a frame, the fields that it has: a list, or a
                 dict with the type that each one's text is read as, like {"amount": float}.
    batch:       True if each call takes a batch as columns, or the most rows in one.
                 False if it takes one tuple. By default the annotations decide.
    concurrency: For an async function, how many calls may be under way. The default is 10.

    A class is constructed once in each process, with the options in "with", and that
    may take minutes. Its method `close`, if it has one, is called when the run ends.
    """
    if batch is not None and (not isinstance(batch, int) or batch < 0):
        raise TypeError(f"batch is True, False or a number of rows, not {batch!r}")
    if concurrency is not None and (
        type(concurrency) is not int or not 1 <= concurrency <= MOST_CALLS
    ):
        raise TypeError(f"concurrency is a number from 1 to {MOST_CALLS}, not {concurrency!r}")
    names = [columns] if isinstance(columns, str) else columns
    typed = dict(names) if isinstance(names, Mapping) else dict.fromkeys(names)
    if not all(isinstance(name, str) and name for name in typed):
        raise TypeError(f"columns takes the names of fields, not {columns!r}")
    return _declare("bolt", function, emits, columns=typed, batch=batch, concurrency=concurrency)


@overload
def spout(function: F, /) -> F: ...
@overload
def spout(*, emits: Emits = ()) -> Callable[[F], F]: ...
def spout(function: F | None = None, /, *, emits: Emits = ()) -> F | Callable[[F], F]:
    """Mark a generator that brings tuples in. It may block for as long as it likes.

    It can be async, or the `__call__` of a class, which is set up as a bolt's is.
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
