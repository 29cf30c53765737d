"""The one instance of a class that is a bolt or a spout, from its set-up to its end."""

from __future__ import annotations

import contextlib
import inspect
from collections.abc import Callable
from typing import Any

from topohost._call import construct


class Instance:
    def __init__(self, kind: Any, binding: dict[str, Any]) -> None:
        instance = construct(kind, binding)
        self.endings = contextlib.ExitStack()
        if hasattr(kind, "__enter__"):
            self.endings.enter_context(instance)
        elif inspect.ismethod(close := getattr(instance, "close", None)):
            self.endings.callback(close)
        self.function: Callable[..., Any] = instance

    def close(self) -> None:
        self.endings.close()
