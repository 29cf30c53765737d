"""The one instance of a class that is a bolt or a spout, from its set-up to its end."""

from __future__ import annotations

import functools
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
        self.close = blocking(closer_of(instance) or (lambda: None))
        for enter, leave in (("__aenter__", "__aexit__"), ("__enter__", "__exit__")):
            if hasattr(kind, enter):
                blocking(getattr(instance, enter))()
                self.close = functools.partial(blocking(getattr(instance, leave)), None, None, None)
                break


def closer_of(instance: Any) -> Callable[[], Any] | None:
    hooks = declaration_of(instance)
    methods = (getattr(instance, name, None) for name in ("aclose", "close"))
    return next(
        (m for m in methods if inspect.ismethod(m) and m not in (hooks.on_tick, hooks.on_timer)),
        None,
    )
