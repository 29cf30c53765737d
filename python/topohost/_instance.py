"""The one instance of a class that is a bolt or a spout, from its set-up to its end."""

from __future__ import annotations

import contextlib
import inspect
from collections.abc import Callable
from typing import Any

from topohost._call import blocking, construct
from topohost._declare import declaration_of
from topohost._load import is_async


class Instance:
    def __init__(self, kind: Any, binding: dict[str, Any]) -> None:
        async def construct_in_loop() -> Any:  # Clients such as aiohttp's must be made there.
            return construct(kind, binding)

        instance = blocking(construct_in_loop)() if is_async(kind) else construct(kind, binding)
        self.function: Callable[..., Any] = instance
        self.endings = contextlib.ExitStack()
        if hasattr(kind, "__aenter__"):
            blocking(instance.__aenter__)()
            self.endings.callback(blocking(instance.__aexit__), None, None, None)
        elif hasattr(kind, "__enter__"):
            self.endings.enter_context(instance)
        elif close := closer_of(instance):
            self.endings.callback(blocking(close))

    def close(self) -> None:
        self.endings.close()


def closer_of(instance: Any) -> Callable[[], Any] | None:
    hooks = declaration_of(instance)
    methods = (getattr(instance, name, None) for name in ("aclose", "close"))
    return next(
        (m for m in methods if inspect.ismethod(m) and m not in (hooks.on_tick, hooks.on_timer)),
        None,
    )
