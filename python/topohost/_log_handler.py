"""The handler that sends `logging`'s records to the host."""

from __future__ import annotations

import functools
import logging
import os
import sys
from collections.abc import Callable
from typing import Any

from topohost._api import context
from topohost._steps import printable


class HostHandler(logging.Handler):
    def __init__(self, send: Callable[[int, str], None], target: str) -> None:
        super().__init__()
        self.send, self.pid = send, os.getpid()
        self.package = target.partition(":")[0].partition(".")[0]
        self.default_level = (
            logging.DEBUG if context().config.get("topology.debug") is True else logging.INFO
        )
        self.level_is_ours = True

    def install(self) -> None:
        """Stand in for the console. With a handler on the root, basicConfig would do nothing."""
        root, configure = logging.root, logging.basicConfig
        root.addHandler(self)
        root.setLevel(self.default_level)

        @functools.wraps(configure)
        def basic_config(**options: Any) -> None:
            root.removeHandler(self)
            try:
                configure(**options)
            finally:
                root.handlers[:] = [*(h for h in root.handlers if not is_console(h)), self]
            self.level_is_ours &= options.get("level") is None

        logging.basicConfig = basic_config

    def emit(self, record: logging.LogRecord) -> None:
        if not self.is_wanted(record):
            return
        try:
            text = printable(self.format(record))
            if os.getpid() == self.pid:
                self.send(min(record.levelno // 10, 4), text)
            else:  # A forked worker must keep off the pipe.
                print(text, file=sys.stderr)
        except Exception:
            self.handleError(record)

    def is_wanted(self, record: logging.LogRecord) -> bool:
        """Leave out what is printed anyway, and the chatter of libraries that nobody asked for."""
        logger: logging.Logger | None = logging.getLogger(record.name)
        is_asked_for = not self.level_is_ours or logging.root.level != self.default_level
        while logger:
            if any(is_console(h) and h.level <= record.levelno for h in logger.handlers):
                return False
            is_asked_for |= logger is not logging.root and logger.level != logging.NOTSET
            logger = logger.parent
        source = record.name.partition(".")[0]
        is_library = "-packages" in record.pathname or source == "asyncio"
        is_own = not is_library or source in (self.package, "root")
        return record.levelno >= logging.WARNING or is_asked_for or is_own


def is_console(handler: logging.Handler) -> bool:
    return getattr(handler, "stream", None) in (sys.stdout, sys.stderr)
