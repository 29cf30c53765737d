"""Routing `logging` to the host, without the cost of importing it for code that does not."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any


def route(send: Callable[[int, str], None], target: str) -> None:
    """Have `send` called with each record's level, as Storm numbers them, and its text."""

    def install() -> None:
        from topohost._log_handler import HostHandler

        HostHandler(send, target).install()

    if "logging" in sys.modules:
        install()
    else:
        sys.meta_path.insert(0, AfterLogging(install))


class AfterLogging:
    """A finder that finds nothing itself, but acts once `logging` has been imported."""

    def __init__(self, action: Callable[[], None]) -> None:
        self.action = action

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        if name != "logging":
            return None
        from importlib.machinery import PathFinder

        spec: Any = PathFinder.find_spec(name, path)
        if spec is None:
            return None
        execute = spec.loader.exec_module

        def exec_module(module: Any) -> None:
            execute(module)
            if hasattr(module, "basicConfig"):  # It is not a user's own logging.py.
                self.action()

        spec.loader.exec_module = exec_module
        return spec
